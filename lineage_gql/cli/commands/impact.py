from typing import Annotated

import typer

from lineage_gql.check.stored_graph import counts_against
from lineage_gql.cli import options
from lineage_gql.cli.gate import cut_short, is_reached, not_judged, notify_and_exit
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.impacts import changed_subject, impact_report
from lineage_gql.client import Where, fields
from lineage_gql.client.fields import moment
from lineage_gql.model.kinds import ChangeType, Severity
from lineage_gql.notify.messages import about_impact


@options.takes_where
def impact(
    where: Where,
    assets: Annotated[list[str], typer.Argument(metavar="ASSET...", help="What changes.")],
    column: Annotated[list[str] | None, typer.Option(help="A column that changes. May be repeated.")] = None,
    change: Annotated[ChangeType, typer.Option(case_sensitive=False, help="How.")] = ChangeType.SCHEMA_CHANGE,
    fail_on: options.FailOn = None,
    webhook: options.Webhook = None,
    unaffected: Annotated[
        bool, typer.Option("--unaffected", help="Also list what is downstream, but does not use the columns.")
    ] = False,
    depth: options.Depth = None,
    limit: options.Limit = None,
    as_of: options.AsOf = None,
    output: options.Output = Format.TEXT,
    max_length: options.MaxLength = None,
) -> None:
    """Say what a change breaks and whose it is. With --fail-on, exits 1 if it is reached, or 2 if in doubt."""
    field = fields.IMPACT_AND_UNAFFECTED if unaffected else fields.FULL_IMPACT
    scope = {"maxDepth": depth, "limit": limit, "asOf": moment(as_of, "--as-of")}
    answer = where.ask(field, assets=assets, changeType=change, columns=column or None, **scope)
    impact_report(answer, column or ()).print(output, max_length)
    found = {severity for severity in Severity if answer[f"{severity.name.lower()}Count"]}
    if answer["collapsedSeverity"]:
        found.add(Severity[answer["collapsedSeverity"]])
    if any(all(counts_against(test, root["mcon"], column) for root in answer["roots"]) for test in answer["tests"]):
        found.add(Severity.BREAKING)
    why_unjudged = cut_short("drop --depth or raise --limit") if answer["truncated"] else None
    if answer["unjudged"]:
        why_unjudged = not_judged(len(answer["unjudged"]), "see the warnings")
    messages = about_impact(answer, changed_subject(answer, column or ()))
    notify_and_exit(is_reached(found, fail_on), why_unjudged if fail_on else None, webhook, messages)
