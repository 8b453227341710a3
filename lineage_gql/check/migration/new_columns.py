"""What a new column may do to the readers of which the graph has only the lineage, such as dbt models."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Any

from lineage_gql.check.stored_graph import StoredGraph
from lineage_gql.check.verdict import Change, ChangeKind, Obstacle
from lineage_gql.model.names import common_name

_READERS = """query ($asset: String!, $limit: Int!, $offset: Int!) {
  downstream(asset: $asset, maxDepth: 1, limit: $limit, offset: $offset) { hasNextPage edges {
    source edge { columns { destinationColumn isStarred needsSameColumns }
      destination { mcon objectId objectType displayName tableType } } } } }"""
_INPUTS = """query ($asset: String!, $limit: Int!, $offset: Int!) {
  upstream(asset: $asset, maxDepth: 1, limit: $limit, offset: $offset) { hasNextPage edges {
    source destination edge { columns { sourceColumn destinationColumn isStarred } } } } }"""


async def doubts_of_readers(
    graph: StoredGraph, table: str, gained: Mapping[str, Sequence[Change]], judged: Collection[str], views_adapt: bool
) -> AsyncIterator[Obstacle]:
    """Follow a table's new names to its readers that are not `judged`, and on through each * that copies them.

    `views_adapt`: the engine does not mind when a view's * comes to mean more columns.
    """
    added = [change for changes in gained.values() for change in changes if change.kind is ChangeKind.COLUMN_ADDED]
    pending, seen = [table], {table}
    while pending:
        walk = await graph.ask_for_all(_READERS, ["edges"], asset=(source := pending.pop()))
        for edge in (link["edge"] for link in walk["edges"] if link["source"] == source):
            reader, stars = edge["destination"], [mapping for mapping in edge["columns"] if mapping["isStarred"]]
            if reader["mcon"] == source or (source == table and reader["mcon"] in judged):
                continue
            name = common_name(reader["objectType"], reader["objectId"], reader["displayName"])
            is_rigid = not views_adapt and (reader["tableType"] or reader["objectType"]).lower() == "view"
            if added and any(is_rigid or mapping["needsSameColumns"] for mapping in stars):
                reason = f"{name} fills a fixed shape through a *, as a UNION does, which a new column may overflow"
                yield Obstacle(reason, added, added[0].file)
            for column in sorted(gained.keys() & await _names_in_use(graph, reader["mcon"], source, bool(stars))):
                reason = f"{name} already has a {column} from elsewhere, which the new one may make ambiguous"
                yield Obstacle(reason, list(gained[column]), gained[column][0].file)
            if any(mapping["destinationColumn"] for mapping in stars) and reader["mcon"] not in seen:
                seen.add(reader["mcon"])
                pending.append(reader["mcon"])


async def _names_in_use(graph: StoredGraph, reader: str, source: str, has_star: bool) -> set[str]:
    """Return the names that a reader takes from its other sources and, beside a *, those that it gives."""
    walk = await graph.ask_for_all(_INPUTS, ["edges"], asset=reader)
    mappings: list[tuple[bool, dict[str, Any]]] = [
        (link["source"] == source, mapping)
        for link in walk["edges"]
        if link["destination"] == reader
        for mapping in link["edge"]["columns"]
    ]
    taken = [mapping["sourceColumn"] for is_own, mapping in mappings if not (is_own or mapping["isStarred"])]
    given = [
        mapping["destinationColumn"]
        for is_own, mapping in mappings
        if has_star and not (is_own and mapping["isStarred"])
    ]
    return {name.lower() for name in [*taken, *given] if name}
