"""What the rating rules need to know of a copy: its loader, what the stored DDL says, and what found no match."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lineage_gql.errors import some_of
from lineage_gql.graph.columns import ColumnGraph, Move
from lineage_gql.impact.rules import CopiedColumn
from lineage_gql.model.copies import Copy
from lineage_gql.model.entities import ANY_COLUMN, Edge, StoredSql, name_of
from lineage_gql.model.kinds import EdgeType, LoaderKind
from lineage_gql.model.loaders import LOADERS, Loader, loader_among
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.copies import Copies as StoredCopies
from lineage_gql.repository.reading.copies import possible_copies
from lineage_gql.threads import in_thread

if TYPE_CHECKING:
    from lineage_gql.sql.binding.stored_script import Constraints


class Copies:
    """Loads each copy's edge and DDL once, when a loss first comes to it."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._edges: dict[tuple[int, int], Edge] = {}
        self._constraints: dict[int, Constraints] = {}

    async def load(self, moves: Iterable[Move]) -> None:
        pairs = {(move.near.node, move.far.node) for move in moves if move.mapping.is_loaded}
        if not pairs:
            return
        await self.load_edges(pairs)
        tables = {key for pair in pairs for key in pair} - self._constraints.keys()
        for key, parts in (await self._repository.nodes.stored_sql(tables)).items():
            self._constraints[key] = await in_thread(_constraints, parts)
            await self._repository.view.pace(1)

    async def load_edges(self, pairs: set[tuple[int, int]]) -> None:
        if new := [(*pair, EdgeType.IS_DOWNSTREAM) for pair in pairs - self._edges.keys()]:
            edges = await self._repository.edges.load(new)
            self._edges |= {(source, copy): edge for (source, copy, _), edge in edges.items()}

    def loader(self, source: int, copy: int) -> Loader:
        return loader_among(self._edges[source, copy].producers) or LOADERS[LoaderKind.PLAIN]

    def column(self, move: Move) -> CopiedColumn:
        """Describe the far end of a move that was loaded."""
        edge = self._edges[move.near.node, move.far.node]
        source, copy = self._constraints[move.near.node], self._constraints[move.far.node]
        old, new = move.source_column.lower(), (move.far.column or "").lower()
        loader = self.loader(move.near.node, move.far.node)
        is_required = copy.is_required.get(new)
        if loader.kind is LoaderKind.DLT and not is_required:  # it holds each row to the source's NOT NULL
            is_required = source.is_not_null.get(old, is_required)
        return CopiedColumn(
            name=f"{name_of(edge.destination)}.{move.far.column}",
            loader=loader,
            is_required=is_required,
            is_key=old in source.primary_key or new in copy.primary_key,
        )


def _constraints(parts: Sequence[StoredSql]) -> "Constraints":
    # sqlglot is slow to load, and most impacts meet no copy.
    from lineage_gql.sql.binding.stored_script import StoredScript

    return StoredScript(parts).constraints()


class Doubt(NamedTuple):
    """A table or a column that finds no match in a copy, and may be there all the same."""

    node: int
    column: str | None
    reason: str  # it follows the name


async def doubts_of_copies(repository: Repository, graph: ColumnGraph, keys: Collection[int]) -> AsyncIterator[Doubt]:
    """Yield the doubts about these tables that no edge shows."""
    view = repository.view
    copies = [rule.terms.copy for rule in (await view.rules()).rules if rule.terms.copy] if keys else []
    if not copies:
        return
    stored = StoredCopies(view, view.account, view.now, view.visible)
    tables = await stored.names_of(keys)
    for copy in copies:
        if not (sources := [table for table in tables if copy.source.holds(table.resource_id, table.object_id)]):
            continue
        if not (matching := await stored.linked(copy, sources)):
            matching = await stored.matching(copy)
            for doubt in await _doubts_of_tables(repository, stored, copy, keys):
                yield doubt
        pairs = [(source, copied) for source, copied in matching.pairs if source.key in keys and copied.is_live]
        columns = await stored.columns({table.key for pair in pairs for table in pair})
        for source, copied in pairs:
            match = copy.match_columns(source.name.table, columns[source.key], columns[copied.key])
            if match.unmatched and not match.unexplained and await _may_have_more_columns(graph, copied.key):
                reason = (
                    f"has no match in its copy {copied.name.dotted}, whose readers may use columns that it is not "
                    "known to have; import it again, or say with --column in the copy rule that this is not copied"
                )
                for column in match.unmatched:
                    yield Doubt(source.key, column, reason)


async def _doubts_of_tables(
    repository: Repository, stored: StoredCopies, copy: Copy, keys: Collection[int]
) -> list[Doubt]:
    if not (unmatched := sorted({table.key for table in await stored.unmatched(copy)}.intersection(keys))):
        return []
    if not any(table.is_live and not table.is_hidden for table in (await stored.matching(copy)).copies):
        reason = f"is copied to {copy.destination.name}, which has no table in the graph; import it, or mend the rule"
        return [Doubt(key, None, reason) for key in unmatched]
    possible = await possible_copies(repository.view, stored, copy)
    advice = "give its name there with --table in the copy rule, or an empty one if it is not copied"
    return [
        Doubt(key, None, f"has no match in its schema's copy, where nothing explains {some_of(names)}; {advice}")
        for key in unmatched
        if (names := sorted(name for other, name in possible.items() if other != key))
    ]


async def _may_have_more_columns(graph: ColumnGraph, table: int) -> bool:
    """A table that was imported before its readers may have gained columns since."""
    read, known = await graph.mapped_columns(table), await graph.vocabulary(table)
    is_unknown = (name != ANY_COLUMN and not known.declares(name) and not known.implies(name) for name in read)
    return bool(graph.untraced(table)) or any(is_unknown)
