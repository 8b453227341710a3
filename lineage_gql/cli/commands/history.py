"""`lineage-gql changes` and `why`."""

from typing import Annotated

import typer

from lineage_gql.cli import options
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.history import changes_report, why_report
from lineage_gql.client import Where, fields
from lineage_gql.client.fields import moment
from lineage_gql.errors import BadInput
from lineage_gql.model.kinds import Direction


@options.takes_where
def changes(
    where: Where,
    since: options.Since,
    asset: Annotated[str | None, typer.Argument(help=f"{options.ASSET} Default: the whole graph.")] = None,
    upstream: Annotated[bool, typer.Option("--upstream", help="Add what fed it then, or does now.")] = False,
    downstream: Annotated[bool, typer.Option("--downstream", help="Add what it fed then, or does now.")] = False,
    columns: Annotated[list[str] | None, typer.Option("--column", help="Only what has to do with this column.")] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="Stop at this moment. Default: now.")] = None,
    producer: Annotated[str | None, typer.Option(help="Only changes to this producer's claims.")] = None,
    limit: options.Limit = None,
    output: options.Output = Format.TEXT,
) -> None:
    """List what came, went, lapsed or changed, the latest first."""
    if upstream and downstream:
        raise BadInput("give --upstream or --downstream, not both")
    variables = {
        "asset": asset,
        "direction": Direction.UPSTREAM if upstream else Direction.DOWNSTREAM if downstream else None,
        "column": _only_one(columns),
        "since": moment(since, "--since"),
        "until": moment(until, "--until"),
        "producer": producer,
    }
    answer = where.ask(fields.FULL_CHANGES, limit=limit, **variables)
    changes_report(answer).print(output)


@options.takes_where
def why(
    where: Where,
    asset: options.Asset,
    since: options.Since,
    columns: Annotated[list[str] | None, typer.Option("--column", help="Only what can reach this column.")] = None,
    limit: options.Limit = None,
    output: options.Output = Format.TEXT,
) -> None:
    """List the failed runs and the changes upstream of an asset, the likeliest cause of its trouble first."""
    column = _only_one(columns)
    answer = where.ask(fields.FULL_WHY, limit=limit, asset=asset, column=column, since=moment(since, "--since"))
    why_report(answer, column).print(output)


def _only_one(columns: list[str] | None) -> str | None:
    if columns and len(columns) > 1:
        raise BadInput("may be given only once", "--column")
    return columns[0] if columns else None
