"""The column mappings of an edge as they are stored: JSON text, of which a walk keeps only what it follows."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain, starmap
from typing import NamedTuple

import orjson

from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping, distinct_mappings
from lineage_gql.model.kinds import Binding, Direction
from lineage_gql.model.names import structs_around

# These loops meet every mapping on a walk, so they read the stored rows by position.
_NEAR_COLUMN = {Direction.DOWNSTREAM: 0, Direction.UPSTREAM: 1}


def mappings_json(mappings: Iterable[ColumnMapping]) -> str:
    """Encode mappings to store. The usual binding is left out, as it is in those that 0.1 stored."""
    usual = Binding.NAMED  # every write meets this loop, so it slices where names would be slower
    return orjson.dumps([mapping[:3] if mapping.binding == usual else tuple(mapping) for mapping in mappings]).decode()


def mapping_lines(stored: str | None) -> list[str]:
    """Return the JSON list of a row's mappings, and those of any rows of `output_columns` on the lines after it."""
    if not stored or "\n" not in stored:
        return [stored] if stored else []
    own, *by_output = stored.split("\n")
    return [own, *sorted(by_output)] if own else sorted(by_output)


def parse_mappings(stored: str | None) -> list[ColumnMapping]:
    lines = mapping_lines(stored)
    mappings = starmap(ColumnMapping, chain.from_iterable(map(orjson.loads, lines)))
    return distinct_mappings(mappings) if len(lines) > 1 else list(mappings)


def as_one_list(stored: str | None) -> str:
    """Return what `parse_mappings` reads as one JSON list, which most claims' mappings already are."""
    return stored if stored and "\n" not in stored else mappings_json(parse_mappings(stored))


class Wanted(NamedTuple):
    """Names of columns in lower case: some whole, and the beginnings of others."""

    names: frozenset[str]
    beginnings: tuple[str, ...] = ()

    @classmethod
    def around(cls, columns: Collection[str]) -> "Wanted":
        """Name some columns, the structs around them, the fields in them and the wildcard."""
        structs = [struct for column in columns if "." in column for struct in structs_around(column)]
        return cls(frozenset([*columns, *structs, ANY_COLUMN]), tuple([f"{column}." for column in columns]))


_WILDCARDS = Wanted(frozenset([ANY_COLUMN]))


class StoredMappings:
    """An edge's mappings as `parse_mappings` reads them, which takes a fifth of the room that they do."""

    __slots__ = ("_stored",)

    def __init__(self, stored: str | None) -> None:
        self._stored = stored or ""

    def __iter__(self) -> Iterator[ColumnMapping]:
        return iter(parse_mappings(self._stored))

    @property
    def has_fields(self) -> bool:
        """Say whether a mapping may make a field of a BI dataset, without decoding any."""
        return f'"{Binding.FIELD}"]' in self._stored

    def near_names(self, direction: Direction) -> list[str]:
        """Return the column that each mapping names at the near end. A wildcard names none."""
        near = _NEAR_COLUMN[direction]
        rows = (row for line in mapping_lines(self._stored) for row in orjson.loads(line) if row[near] is not None)
        return [row[near] for row in rows if row[near] != ANY_COLUMN or not ColumnMapping(*row).is_wildcard]

    def wildcards(self) -> list[ColumnMapping]:
        starred = self.starting_at(_WILDCARDS, Direction.DOWNSTREAM) if f'["{ANY_COLUMN}"' in self._stored else ()
        return [mapping for mapping in starred if mapping.is_wildcard]

    def starting_at(self, wanted: Wanted, direction: Direction) -> list[ColumnMapping]:
        """Return the mappings whose column at the near end is wanted, in any letter case, or is None."""
        near, (names, beginnings), lines = _NEAR_COLUMN[direction], wanted, mapping_lines(self._stored)
        found = [
            ColumnMapping(*row)
            for line in lines
            for row in orjson.loads(line)
            if row[near] is None or (name := row[near].lower()) in names or name.startswith(beginnings)
        ]
        return distinct_mappings(found) if len(lines) > 1 else found
