from collections.abc import Iterable
from typing import Annotated, Any, Literal

import typer

from lineage_gql.cli.options import AccountOption, DatabaseOption, DepthOption, FormatOption, LimitOption, UrlOption
from lineage_gql.cli.reports import NAMED, Format
from lineage_gql.cli.reports.impacts import impact_report, owner_messages
from lineage_gql.client import Where, ask_for_page
from lineage_gql.client.urls import check_url
from lineage_gql.errors import LineageError
from lineage_gql.model.kinds import ChangeType, Severity

_THRESHOLD_EXIT = 1
_QUERY = f"""query (
  $assets: [String!]!, $change: ChangeType!, $columns: [String!], $depth: Int, $limit: Int!, $unaffected: Boolean!
) {{
  impact(assets: $assets, changeType: $change, columns: $columns, maxDepth: $depth, limit: $limit) {{
    roots {{ {NAMED} }} changeType assets {{ {NAMED} depth severity reason columns owners path }}
    unaffected @include(if: $unaffected) {{ {NAMED} depth }}
    tests {{ uniqueId name kind file reason columns mcon owners }}
    owners {{ owner severity mcons email slack }} breakingCount affectedCount possibleCount unaffectedCount
    warnings hasNextPage truncated }} }}"""


def impact(
    assets: Annotated[list[str], typer.Argument(metavar="ASSET...", help="What changes.")],
    column: Annotated[list[str] | None, typer.Option(help="A column that changes. May be repeated.")] = None,
    change: Annotated[ChangeType, typer.Option(case_sensitive=False, help="How.")] = ChangeType.SCHEMA_CHANGE,
    fail_on: Annotated[
        Literal["breaking", "affected", "possible"] | None,
        typer.Option(
            case_sensitive=False, help="Exit 1 when an asset is hit this badly or worse, or --column breaks a test."
        ),
    ] = None,
    webhook: Annotated[str | None, typer.Option(metavar="URL", help="Post a Slack message for each owner.")] = None,
    unaffected: Annotated[
        bool, typer.Option("--unaffected", help="Also list what is downstream, but does not use the columns.")
    ] = False,
    depth: DepthOption = None,
    limit: LimitOption = None,
    output: FormatOption = Format.TEXT,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Say what a change breaks and whose it is. Exits 0, 1 when --fail-on is reached, or 2 for an error."""
    if webhook is not None:
        check_url(webhook, "--webhook")
    variables = {
        "assets": assets,
        "change": change,
        "columns": column or None,
        "depth": depth,
        "unaffected": unaffected,
    }
    answer = Where(database, url, account).run(lambda target: ask_for_page(target, _QUERY, limit, **variables))
    impact_report(answer, column or ()).print(output)
    if webhook:
        _post(webhook, owner_messages(answer, column or ()))
    if fail_on:
        counted = (severity for severity in Severity if severity <= Severity[fail_on.upper()])
        # Without --column, a model's own tests would fail every change to it.
        if any(answer[f"{severity.name.lower()}Count"] for severity in counted) or (column and answer["tests"]):
            raise typer.Exit(_THRESHOLD_EXIT)
        if answer["truncated"]:
            raise LineageError("the answer is cut short, so --fail-on cannot pass it; drop --depth or raise --limit")


def _post(url: str, messages: Iterable[dict[str, Any]]) -> None:
    import httpx

    # A webhook's URL is its secret, so no error repeats it.
    try:
        with httpx.Client(timeout=30) as http:
            statuses = [http.post(url, json=message).status_code for message in messages]
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise LineageError(f"the webhook could not be reached ({type(error).__name__})") from None
    if refused := [status for status in statuses if status >= httpx.codes.MULTIPLE_CHOICES]:
        raise LineageError(f"the webhook refused {len(refused)} of {len(statuses)} messages with status {refused[0]}")
