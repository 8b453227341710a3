"""How `impact` and `check` end: the owners are told, and --fail-on decides the exit status."""

import sys
from collections.abc import Collection, Iterable
from typing import Literal

import typer

from lineage_gql.check.acceptance import at_the_gate
from lineage_gql.check.verdict import Verdict
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.verdicts import VerdictReport
from lineage_gql.cli.terminal import counted, offer
from lineage_gql.errors import LineageError
from lineage_gql.model.kinds import Severity
from lineage_gql.notify.messages import Message, about_verdict
from lineage_gql.notify.webhook import post_messages

FailOn = Literal["breaking", "affected", "possible"]

_THRESHOLD_EXIT = 1


def conclude(
    verdict: Verdict,
    output: Format,
    fail_on: FailOn | None,
    webhook: str | None,
    max_length: int | None,
    accept: Iterable[str] | None = None,
) -> None:
    """Print a check's verdict, tell the owners, and exit as --fail-on and --accept ask."""
    verdict = at_the_gate(verdict, threshold(fail_on), accept or ())
    VerdictReport(verdict).print(output, max_length)
    why_unjudged = None
    if verdict.truncated:
        why_unjudged = cut_short("see the warnings")
    elif unjudged := verdict.open_unjudged:
        why_unjudged = not_judged(
            len(unjudged), "see the warnings" + (", or use --accept" if verdict.to_accept else "")
        )
    notify_and_exit(verdict.severities, fail_on, why_unjudged, webhook, about_verdict(verdict))


def threshold(fail_on: FailOn | None) -> Severity | None:
    return Severity[fail_on.upper()] if fail_on else None


def cut_short(advice: str) -> str:
    return f"the answer is cut short, so --fail-on cannot pass it; {advice}"


def not_judged(count: int, advice: str) -> str:
    return f"{counted(count, 'risk')} could not be judged, so --fail-on cannot pass the change; {advice}"


def notify_and_exit(
    found: Collection[Severity],
    fail_on: FailOn | None,
    why_unjudged: str | None,
    webhook: str | None,
    messages: Iterable[Message],
) -> None:
    """Post the messages, then exit 1 if `fail_on` is reached. Else what was not judged is an error, and so exits 2."""
    problems = []
    if webhook:
        try:
            post_messages(webhook, messages)
        except LineageError as failure:
            problems.append(str(failure))
    if fail_on and any(severity <= Severity[fail_on.upper()] for severity in found):
        offer("".join(f"lineage-gql: {problem}\n" for problem in problems), sys.stderr)
        raise typer.Exit(_THRESHOLD_EXIT)
    if fail_on and why_unjudged:
        problems.append(why_unjudged)
    if problems:
        raise LineageError("; ".join(problems))
