"""A long list of named tuples, kept as one list for each field."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, islice
from typing import Any, TypeVar, overload

T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])

# Keys or rows in one statement: enough to hide its cost, few enough not to hold up other requests.
CHUNK = 20_000


def chunks(items: Iterable[T], size: int = CHUNK) -> Iterable[list[T]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, size)), [])


def from_columns(row_type: type[Row], *columns: Iterable[object]) -> Iterator[Row]:
    """With no Python call for each row."""
    return map(partial(tuple.__new__, row_type), zip(*columns, strict=True))


def from_rows(row_type: type[Row], rows: Sequence[Sequence[object]]) -> list[Row]:
    """Name the fields of some whole rows, with no Python call for each."""
    if set(map(len, rows)) - {len(row_type.__annotations__)}:
        raise ValueError(f"a row does not have the fields of {row_type.__name__}")
    return list(map(partial(tuple.__new__, row_type), rows))


class Mapped(Sequence[Any]):
    """A column that is worked out from another as it is read, so one that nobody reads costs nothing."""

    def __init__(self, read: Callable[[Any], Any], source: Sequence[Any]) -> None:
        self._read = read
        self._source = source

    def __len__(self) -> int:
        return len(self._source)

    def __iter__(self) -> Iterator[Any]:
        return map(self._read, self._source)

    def __getitem__(self, index: int | slice) -> Any:
        return Mapped(self._read, self._source[index]) if isinstance(index, slice) else self._read(self._source[index])


class Columnar(Sequence[Row]):
    """A reader that wants whole columns, as the GraphQL executor does, never pays for the rows."""

    def __init__(self, row_type: type[Row], *columns: Sequence[Any]) -> None:
        self._row_type = row_type
        self.columns = dict(zip(row_type._fields, columns, strict=True))  # type: ignore[attr-defined]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __iter__(self) -> Iterator[Row]:
        return from_columns(self._row_type, *self.columns.values())

    @overload
    def __getitem__(self, index: int) -> Row: ...

    @overload
    def __getitem__(self, index: slice) -> "Columnar[Row]": ...

    def __getitem__(self, index: int | slice) -> "Row | Columnar[Row]":
        parts = [column[index] for column in self.columns.values()]
        return Columnar(self._row_type, *parts) if isinstance(index, slice) else self._row_type(*parts)


class Groups(Sequence[Sequence[Row]]):
    """Many lists of rows, kept end to end as one."""

    def __init__(self, rows: Columnar[Row], lengths: Iterable[int]) -> None:
        self.rows = rows
        self.boundaries = list(accumulate(lengths, initial=0))

    def __len__(self) -> int:
        return len(self.boundaries) - 1

    def __getitem__(self, index: Any) -> Any:
        return self.rows[self.boundaries[index] : self.boundaries[index + 1]]
