"""Find the readers outside the project that a new column, or a new order of columns, may break."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from lineage_gql.check.dbt.effects import all_causes
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.check.stored_graph import StoredGraph
from lineage_gql.check.verdict import Change, ChangeKind, Obstacle, Verdict
from lineage_gql.model.names import common_name

_READERS = """query ($asset: String!, $limit: Int!, $offset: Int!) {
  downstream(asset: $asset, maxDepth: 1, limit: $limit, offset: $offset) {
    hasNextPage edges { source edge { columns { destinationColumn isStarred needsSameColumns }
      destination { mcon objectId objectType displayName storedSql { sql } } } } } }"""
_PLAIN_VIEW = re.compile(r"(?is)\s*create\b[^(]*?\bview\b[^(]*?\bas\b")  # with no list of columns
_SET_OPERATOR = re.compile(r"(?i)\b(union|intersect|except|minus)\s+(all\s+|distinct\s+)?[\s(]*(select|values|from)\b")


async def doubt_outside_readers(
    graph: StoredGraph, pr: PullRequest, mcons: Mapping[str, str], settled: Collection[str], verdict: Verdict
) -> None:
    """Follow each table that gains columns or reorders them, and each * that passes them on."""
    for key, effects in pr.effects.items():
        old = pr.in_base(pr.entry(key))
        reorderings = {change for change in effects.reshaped if change.kind is ChangeKind.COLUMNS_REORDERED}
        causes = all_causes(effects.gained) | reorderings
        pending = [mcons[old.unique_id]] if causes and old and old.unique_id in mcons else []
        seen = set(pending)
        while pending:
            walk = await graph.ask_for_all(_READERS, ["edges"], asset=(table := pending.pop()))
            for edge in (link["edge"] for link in walk["edges"] if link["source"] == table):
                reader = edge["destination"]
                if reader["mcon"] in settled:
                    continue
                name = common_name(reader["objectType"], reader["objectId"], reader["displayName"])
                for reason, changes in _doubts(pr, edge, key, causes):
                    listed = pr.as_listed(changes)
                    verdict.changes += [change for change in listed if change not in verdict.changes]
                    verdict.unjudged.append(Obstacle(f"{name} {reason}", listed))
                copies = any(mapping["isStarred"] and mapping["destinationColumn"] for mapping in edge["columns"])
                if copies and reader["mcon"] not in seen:
                    seen.add(reader["mcon"])
                    pending.append(reader["mcon"])


def _doubts(
    pr: PullRequest, edge: Mapping[str, Any], key: str, causes: set[Change]
) -> Iterator[tuple[str, set[Change]]]:
    table, reader = pr.entry(key).name, edge["destination"]
    sql = re.sub(r"'[^']*'|--[^\n]*", " ", " ".join(stored["sql"] for stored in reader["storedSql"]))
    # Only Snowflake refuses a view whose * has come to mean more columns.
    is_plain_view = _PLAIN_VIEW.match(sql) and not _SET_OPERATOR.search(sql)
    adapts = is_plain_view and pr.artifacts.manifest.metadata.adapter_type != "snowflake"
    if any(mapping["needsSameColumns"] for mapping in edge["columns"]) and not adapts:
        yield f"fills a fixed shape through a *, and the columns of {table} change", causes
    query = re.sub(r"(?is)^.*?(?=\bselect\b)|\bas\s+\w+", " ", sql)
    if re.search(r"(?is)\bjoin\b|\bfrom\b[^(),]*,", query):
        for column, changes in pr.effects[key].gained.items():
            if re.search(rf"""(?i)(?<![\w.])(?<!\.["`]){re.escape(column)}(?![\w.(])""", query):
                yield f"has a bare {column} in a join, which may now also mean {table}.{column}", changes
