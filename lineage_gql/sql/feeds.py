"""How one table feeds another, and how two feeds chain through a table that is no asset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from lineage_gql.model.entities import ANY_COLUMN, UNUSED, ColumnMapping, distinct_mappings, strictest
from lineage_gql.model.kinds import Binding
from lineage_gql.model.names import TableName


@dataclass
class Feed:
    """How one table feeds another."""

    mappings: list[ColumnMapping] = field(default_factory=list)
    is_complete: bool = True


Feeds = dict[TableName, Feed]


class _LaterMappings:
    """The mappings out of a table, by the column that each reads."""

    def __init__(self, mappings: Sequence[ColumnMapping]) -> None:
        self.all = mappings
        self._places: dict[str | None, list[int]] = {}  # wildcards are under None
        for place, mapping in enumerate(mappings):
            self._places.setdefault(None if mapping.is_wildcard else mapping.source_column.lower(), []).append(place)

    def reading(self, column: str) -> list[ColumnMapping]:
        """Return those that read a column, by name or by wildcard, in their order."""
        places = [*self._places.get(column.lower(), ()), *self._places.get(None, ())]
        return [self.all[place] for place in sorted(places)]


def add_feeds(feeds: Feeds, more: Iterable[tuple[TableName, Feed]]) -> None:
    """Add each feed to what its source already gives."""
    for source, feed in more:
        known = feeds.setdefault(source, Feed())
        known.mappings = _without_needless_mentions(distinct_mappings([*known.mappings, *feed.mappings]))
        known.is_complete &= feed.is_complete


def through(sources: Feeds, feed: Feed) -> Iterator[tuple[TableName, Feed]]:
    """Restate a feed out of a table as feeds out of that table's own sources."""
    later = _LaterMappings(feed.mappings)
    for origin, earlier in sources.items():
        mappings = [mapping for first in earlier.mappings for mapping in _chained(first, later)]
        yield origin, Feed(mappings, feed.is_complete and earlier.is_complete)


def _without_needless_mentions(mappings: Sequence[ColumnMapping]) -> list[ColumnMapping]:
    """Drop an UNUSED mapping where a use of the same column binds it as strictly."""
    used: dict[str, Binding] = {}
    for mapping in mappings:
        if not mapping.is_unused:
            used[mapping.source_column] = strictest(mapping.binding, used.get(mapping.source_column, mapping.binding))
    return [
        mapping
        for mapping in mappings
        if not mapping.is_unused
        or mapping.source_column not in used
        or strictest(mapping.binding, used[mapping.source_column]) != used[mapping.source_column]
    ]


def _chained(first: ColumnMapping, later: _LaterMappings) -> Iterator[ColumnMapping]:
    if first.destination_column is None:
        yield first
        return
    if first.binding in (Binding.NAMED, Binding.FIXED_STAR):  # its statement fails, whatever is read later
        yield ColumnMapping.of(first.source_column, None, UNUSED, first.binding)
    for then in later.all if _keeps_any_name(first) else later.reading(first.destination_column):
        source = then.source_column if _keeps_any_name(first) else first.source_column
        destination = first.destination_column if _keeps_any_name(then) else then.destination_column
        yield ColumnMapping.of(source, destination, _transformation(first, then), _binding(first, then))


def _keeps_any_name(mapping: ColumnMapping) -> bool:
    return mapping.is_wildcard and mapping.destination_column == ANY_COLUMN


def _binding(first: ColumnMapping, then: ColumnMapping) -> str:
    return then.binding if first.passes_loss_on else first.binding


def _transformation(first: ColumnMapping, then: ColumnMapping) -> str | None:
    if then.destination_column is None:
        return then.transformation
    return "EXPRESSION" if "EXPRESSION" in (first.transformation, then.transformation) else None
