"""`lineage-gql downstream` and `upstream`."""

from collections.abc import Callable
from typing import Annotated

import typer

from lineage_gql.cli.options import (
    AccountOption,
    AsOfOption,
    DatabaseOption,
    DepthOption,
    FormatOption,
    LimitOption,
    UrlOption,
    moment,
)
from lineage_gql.cli.output import NAMED, Format
from lineage_gql.cli.output.walks import trace_report, walk_report
from lineage_gql.client import Where, ask_for_page
from lineage_gql.errors import BadInput
from lineage_gql.model.kinds import Direction


def _command(direction: Direction, description: str) -> Callable[..., None]:
    walk_query = f"""query ($asset: String!, $depth: Int, $limit: Int!, $asOf: DateTime) {{
      {direction.lower()}(asset: $asset, maxDepth: $depth, limit: $limit, asOf: $asOf) {{
        root {{ {NAMED} }} nodes {{ {NAMED} depth }} edges {{ source destination edgeType }}
        totalNodes warnings truncated }} }}"""
    trace_query = f"""query (
      $asset: String!, $column: String!, $depth: Int, $limit: Int!, $values: Boolean!, $asOf: DateTime
    ) {{
      {direction.lower()}Columns(
        asset: $asset, column: $column, maxDepth: $depth, limit: $limit, valuesOnly: $values, asOf: $asOf
      ) {{
        root {{ {NAMED} }} rootColumn nodes {{ mcon objectId columnName depth transformation role node {{ {NAMED} }} }}
        edges {{ source sourceColumn destination destinationColumn transformation role }}
        untraced untracedNodes {{ {NAMED} }} warnings truncated }} }}"""

    def walk(
        asset: Annotated[str, typer.Argument(help="A table's name, an objectId, a dbt unique_id or an MCON.")],
        columns: Annotated[list[str] | None, typer.Option("--column", help="Trace this one column of it.")] = None,
        values_only: Annotated[
            bool, typer.Option("--values-only", help="With --column, leave out filters, joins and mere mentions.")
        ] = False,
        depth: DepthOption = None,
        limit: LimitOption = None,
        as_of: AsOfOption = None,
        output: FormatOption = Format.TREE,
        database: DatabaseOption = None,
        url: UrlOption = None,
        account: AccountOption = None,
    ) -> None:
        if columns and len(columns) > 1:
            raise BadInput("may be given only once; `impact` takes several", "--column")
        if values_only and not columns:
            raise BadInput("needs --column", "--values-only")
        column = columns[0] if columns else None
        query, report = (walk_query, walk_report) if column is None else (trace_query, trace_report)
        variables = {
            "asset": asset,
            "column": column,
            "depth": depth,
            "values": values_only,
            "asOf": moment(as_of, "--as-of"),
        }
        answer = Where(database, url, account).run(lambda target: ask_for_page(target, query, limit, **variables))
        report(answer, direction).print(output)

    walk.__doc__ = description
    return walk


downstream = _command(Direction.DOWNSTREAM, "Show what an asset feeds.")
upstream = _command(Direction.UPSTREAM, "Show what feeds an asset.")
