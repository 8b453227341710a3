"""The names of one node's columns, and of the fields nested in them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lineage_gql.model.names import structs_around

_MOST_SCANS = 8  # together they cost about as much as an index
_JOINT = "\0"  # which no name can hold


def overlap(first: str, second: str) -> bool:
    """Say whether two names are one column, or one is a field nested in the other, in any letter case."""
    shorter, longer = sorted((f"{first.lower()}.", f"{second.lower()}."), key=len)
    return longer.startswith(shorter)


class NameIndex:
    """Finds names in any letter case, and by the structs that they are nested in."""

    def __init__(self, names: Iterable[str]) -> None:
        self._spellings: dict[str, list[str]] = defaultdict(list)
        self._fields: dict[str, list[str]] = defaultdict(list)
        for name in names:
            self._spellings[name.lower()].append(name)
            for struct in structs_around(name.lower()) if "." in name else ():
                self._fields[struct].append(name)

    def spellings(self, name: str) -> Sequence[str]:
        return self._spellings.get(name.lower(), ())

    def fields_of(self, struct: str) -> Sequence[str]:
        return self._fields.get(struct.lower(), ())

    def overlapping(self, name: str) -> Iterator[str]:
        """Yield the names of this column, of the structs around it and of the fields in it."""
        for around in (name, *structs_around(name.lower())):
            yield from self.spellings(around)
        yield from self.fields_of(name)


class Names:
    """Some names, packed into one string. A walk keeps those of every table, and asks most of them one question."""

    __slots__ = ("_count", "_index", "_packed", "_scans")

    def __init__(self, names: Sequence[str] = ()) -> None:
        self._packed = f"{_JOINT}{_JOINT.join(names)}{_JOINT}"
        self._count = len(names)
        self._scans = 0
        self._index: NameIndex | None = None

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self._packed[1:-1].split(_JOINT)) if self._count else ())  # each once

    @property
    def index(self) -> NameIndex:
        self._index = self._index or NameIndex(self)
        return self._index

    def spellings(self, name: str) -> Sequence[str]:
        """Return those that are this name in any letter case."""
        if not self._count:
            return ()
        self._scans += 1
        if self._scans > _MOST_SCANS:
            return self.index.spellings(name)
        all_lower, wanted = self._packed.lower(), f"{_JOINT}{name.lower()}{_JOINT}"
        first = all_lower.find(wanted)
        if first < 0:
            return ()
        if first == all_lower.rfind(wanted) and f"{_JOINT}{name}{_JOINT}" in self._packed:
            return [name]
        return [own for own in self if own.lower() == name.lower()]


NO_NAMES = Names()


class Vocabulary:
    """One node's column names. A name matches exactly first, then in any letter case.

    A column that is not declared keeps the first spelling that was met.
    """

    __slots__ = ("_spellings", "declared", "mapped")

    def __init__(self, declared: Names) -> None:
        self.declared = declared
        self.mapped = NO_NAMES  # as the mappings at this end of its edges spell them, once those are loaded
        self._spellings: dict[str, Sequence[str]] = {}

    def meanings(self, name: str) -> Sequence[str]:
        """Return the columns that a name may mean. `Col` beside a declared `col` and `COL` may mean both."""
        lower = name.lower()
        if lower not in self._spellings:
            self._spellings[lower] = self.declared.spellings(name) or self.mapped.spellings(name)[:1] or [name]
        spellings = self._spellings[lower]
        return [name] if name in spellings else spellings

    def declares(self, name: str) -> bool:
        return bool(self.declared.spellings(self.meanings(name)[0]))

    def implies(self, name: str) -> bool:
        """Say whether a name is a struct of declared fields, or a field of a struct whose fields are not declared."""
        holders = [struct for struct in structs_around(name) if self.declares(struct)]
        if holders:
            return not self.declared.index.fields_of(holders[-1])
        return bool(self.declared.index.fields_of(name))
