"""Finding the tables that hold on to something by no edge, as by a foreign key, a policy, an index or a type."""

import re
from collections.abc import Iterable, Iterator

from lineage_gql.check.stored_graph import StoredGraph, resource_uuids
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import MOST_SQL_WORDS
from lineage_gql.model.names import TableName
from lineage_gql.sql import operations
from lineage_gql.sql.operations import Operation, Statement
from lineage_gql.sql.syntax import table_name

_HOLDING = """query ($words: [String], $resources: [String], $limit: Int!, $offset: Int!) {
  search(storedSqlWords: $words, objectTypes: ["table", "view", "function", "procedure"], resourceIds: $resources,
    offset: $offset, limit: $limit) { results { objectId objectType resourceId } } }"""
_SQL = "query ($nodes: [NodeInput!]!) { lineageNodes(nodes: $nodes) { objectId storedSql { sql } } }"
_PAGE = 200


async def holders(
    graph: StoredGraph, statements: Iterable[Statement[Operation]], resource: str | None
) -> list[TableName]:
    """Return the stored tables and routines whose SQL may hold on to what the statements drop or change."""
    wanted = dict(_wanted(statements))
    if not wanted:
        return []
    pattern = re.compile("|".join(wanted), re.IGNORECASE)
    resources, found = await resource_uuids(graph, resource) if resource else None, []
    for words in chunks(sorted(set(map(_plain_part, wanted.values()))), MOST_SQL_WORDS):
        async for page in graph.pages(_HOLDING, page_size=_PAGE, words=list(words), resources=resources):
            for node in filter(None, await graph.ask(_SQL, nodes=page["results"])):
                if any(pattern.search(part["sql"]) for part in node["storedSql"]):
                    found.append(TableName.parse(node["objectId"]))
    return found


def _wanted(statements: Iterable[Statement[Operation]]) -> Iterator[tuple[str, TableName]]:
    """Yield a pattern for the SQL that each statement may meet, with the name that is in it."""
    for statement in statements:
        match statement.operation:
            case operations.DropObject(kind="index" | "type" | "sequence" | "function", name=name):
                yield _word(name), name
            case operations.ChangeEnum(name=name, value=value) if value:
                yield _word(name), name
            case operations.ChangeEnum(name=name) | operations.DefineObject(kind="type", name=name):
                yield rf"\bCREATE TYPE \S{{0,200}}?{_word(name)}", name
            case (
                operations.Drop(table=name)
                | operations.DropColumn(table=name)
                | operations.DropKey(table=name)
                | operations.RetypeColumn(table=name)
                | operations.ChangeRows(table=name, verb="TRUNCATE")
            ):
                yield _referring_to(name), name
            case operations.Write(target=target, verb="DELETE"):
                yield _referring_to(table_name(target)), table_name(target)


def _referring_to(name: TableName) -> str:
    return rf"\b(?:REFERENCES \S{{0,200}}?|CREATE POLICY [^;]*?){_word(name)}"


def _word(name: TableName) -> str:
    return rf"(?<!\w){re.escape(name.table)}(?!\w)"


def _plain_part(name: TableName) -> str:
    """Return the longest part of a name that neither quoting nor a database's idea of letter case can change."""
    return max(re.split(r"\W", name.table, flags=re.ASCII), key=len)
