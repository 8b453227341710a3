"""`lineage-gql downstream` and `upstream`."""

from collections.abc import Callable
from typing import Annotated

import typer

from lineage_gql.cli import options
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.walks import trace_report, walk_report
from lineage_gql.client import Where, fields
from lineage_gql.client.fields import moment
from lineage_gql.errors import BadInput
from lineage_gql.model.kinds import Direction


def _command(direction: Direction, description: str) -> Callable[..., None]:
    @options.takes_where
    def walk(
        where: Where,
        asset: options.Asset,
        columns: Annotated[list[str] | None, typer.Option("--column", help="Trace this one column of it.")] = None,
        values_only: Annotated[
            bool, typer.Option("--values-only", help="With --column, leave out filters, joins and mere mentions.")
        ] = False,
        depth: options.Depth = None,
        limit: options.Limit = None,
        as_of: options.AsOf = None,
        output: options.Output = Format.TREE,
    ) -> None:
        if columns and len(columns) > 1:
            raise BadInput("may be given only once; `impact` takes several", "--column")
        if values_only and not columns:
            raise BadInput("needs --column", "--values-only")
        scope = {"asset": asset, "maxDepth": depth, "limit": limit, "asOf": moment(as_of, "--as-of")}
        if columns:
            answer = where.ask(fields.FULL_TRACE[direction.lower()], column=columns[0], valuesOnly=values_only, **scope)
            trace_report(answer, direction).print(output)
        else:
            walk_report(where.ask(fields.FULL_WALK[direction.lower()], **scope), direction).print(output)

    walk.__doc__ = description
    return walk


downstream = _command(Direction.DOWNSTREAM, "Show what an asset feeds.")
upstream = _command(Direction.UPSTREAM, "Show what feeds an asset.")
