"""`lineage-gql changes` and `why`."""

from typing import Annotated

import typer

from lineage_gql.cli.options import AccountOption, DatabaseOption, FormatOption, SinceOption, UrlOption, moment
from lineage_gql.cli.output import NAMED, Format
from lineage_gql.cli.output.history import changes_report, why_report
from lineage_gql.client import Where, ask_for_page
from lineage_gql.errors import BadInput
from lineage_gql.model.kinds import Direction

_ASSET = "A table's name, an objectId, a dbt unique_id or an MCON."
_CHANGE = f"kind at summary source {{ {NAMED} }} edgeType column before after diff producer key label"
_CHANGES = f"""query (
  $asset: String, $direction: LineageDirection, $column: String, $since: DateTime, $until: DateTime, $producer: String,
  $limit: Int!
) {{
  lineageChanges(
    asset: $asset, direction: $direction, column: $column, since: $since, until: $until, producer: $producer,
    limit: $limit
  ) {{ since changes {{ node {{ {NAMED} }} {_CHANGE} }} totalChanges hasNextPage warnings }} }}"""
_WHY = f"""query ($asset: String!, $column: String, $since: DateTime!, $limit: Int!) {{
  why(asset: $asset, column: $column, since: $since, limit: $limit) {{
    root {{ {NAMED} }} since totalSuspects hasNextPage untracedNodes {{ {NAMED} }} warnings
    suspects {{
      node {{ {NAMED} }} at summary depth owners pathNodes {{ {NAMED} }} untracedNode {{ {NAMED} }}
      change {{ {_CHANGE} }} run {{ runId kind name state startedAt endedAt error url producer }} }} }} }}"""

Limit = Annotated[int | None, typer.Option(min=1, help="The most to list. Default: the largest page.")]


def changes(
    since: SinceOption,
    asset: Annotated[str | None, typer.Argument(help=f"{_ASSET} Default: the whole graph.")] = None,
    upstream: Annotated[bool, typer.Option("--upstream", help="Add what fed it then, or does now.")] = False,
    downstream: Annotated[bool, typer.Option("--downstream", help="Add what it fed then, or does now.")] = False,
    columns: Annotated[list[str] | None, typer.Option("--column", help="Only what has to do with this column.")] = None,
    until: Annotated[str | None, typer.Option(metavar="WHEN", help="Stop at this moment. Default: now.")] = None,
    producer: Annotated[str | None, typer.Option(help="Only changes to this producer's claims.")] = None,
    limit: Limit = None,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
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
    answer = Where(database, url, account).run(lambda target: ask_for_page(target, _CHANGES, limit, **variables))
    changes_report(answer).print(output)


def why(
    asset: Annotated[str, typer.Argument(help=_ASSET)],
    since: SinceOption,
    columns: Annotated[list[str] | None, typer.Option("--column", help="Only what can reach this column.")] = None,
    limit: Limit = None,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """List the failed runs and the changes upstream of an asset, the likeliest cause of its trouble first."""
    column = _only_one(columns)
    variables = {"asset": asset, "column": column, "since": moment(since, "--since")}
    answer = Where(database, url, account).run(lambda target: ask_for_page(target, _WHY, limit, **variables))
    why_report(answer, column).print(output)


def _only_one(columns: list[str] | None) -> str | None:
    if columns and len(columns) > 1:
        raise BadInput("may be given only once", "--column")
    return columns[0] if columns else None
