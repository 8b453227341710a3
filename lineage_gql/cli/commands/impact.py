from typing import Annotated

import typer

from lineage_gql.cli.gate import notify_and_exit
from lineage_gql.cli.options import (
    AccountOption,
    AsOfOption,
    DatabaseOption,
    DepthOption,
    FailOnOption,
    FormatOption,
    LimitOption,
    MaxLengthOption,
    UrlOption,
    WebhookOption,
    moment,
)
from lineage_gql.cli.output import NAMED, Format
from lineage_gql.cli.output.impacts import impact_report, owner_messages
from lineage_gql.client import Where, ask_for_page
from lineage_gql.model.kinds import ChangeType, Severity

_QUERY = f"""query (
  $assets: [String!]!, $change: ChangeType!, $columns: [String!], $depth: Int, $limit: Int!, $unaffected: Boolean!,
  $asOf: DateTime
) {{
  impact(assets: $assets, changeType: $change, columns: $columns, maxDepth: $depth, limit: $limit, asOf: $asOf) {{
    roots {{ {NAMED} }} changeType assets {{ {NAMED} depth severity reason columns owners lastStep }}
    steps {{ mcon previous }}
    unaffected @include(if: $unaffected) {{ {NAMED} depth }}
    tests {{ uniqueId name kind file reason columns mcon owners }}
    owners {{ owner severity mcons email slack }} breakingCount affectedCount possibleCount unaffectedCount
    collapsedSeverity warnings hasNextPage truncated }} }}"""


def impact(
    assets: Annotated[list[str], typer.Argument(metavar="ASSET...", help="What changes.")],
    column: Annotated[list[str] | None, typer.Option(help="A column that changes. May be repeated.")] = None,
    change: Annotated[ChangeType, typer.Option(case_sensitive=False, help="How.")] = ChangeType.SCHEMA_CHANGE,
    fail_on: FailOnOption = None,
    webhook: WebhookOption = None,
    unaffected: Annotated[
        bool, typer.Option("--unaffected", help="Also list what is downstream, but does not use the columns.")
    ] = False,
    depth: DepthOption = None,
    limit: LimitOption = None,
    as_of: AsOfOption = None,
    output: FormatOption = Format.TEXT,
    max_length: MaxLengthOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Say what a change breaks and whose it is. Exits 0, 1 when --fail-on is reached, or 2 for an error."""
    variables = {
        "assets": assets,
        "change": change,
        "columns": column or None,
        "depth": depth,
        "unaffected": unaffected,
        "asOf": moment(as_of, "--as-of"),
    }
    answer = Where(database, url, account).run(lambda target: ask_for_page(target, _QUERY, limit, **variables))
    impact_report(answer, column or ()).print(output, max_length)
    found = {severity for severity in Severity if answer[f"{severity.name.lower()}Count"]}
    if answer["collapsedSeverity"]:
        found.add(Severity[answer["collapsedSeverity"]])
    if column and answer["tests"]:  # without --column, a model's own tests would fail every change to it
        found.add(Severity.BREAKING)
    why_incomplete = "drop --depth or raise --limit" if answer["truncated"] else None
    notify_and_exit(found, fail_on, why_incomplete, webhook, owner_messages(answer, column or ()))
