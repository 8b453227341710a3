"""How `impact` and `check` end: the owners are told, and --fail-on decides the exit status."""

import sys
from collections.abc import Collection, Iterable
from typing import Literal

import typer

from lineage_gql.cli.terminal import offer
from lineage_gql.errors import LineageError
from lineage_gql.model.kinds import Severity
from lineage_gql.notify.messages import Message
from lineage_gql.notify.webhook import post_messages

FailOn = Literal["breaking", "affected", "possible"]

_THRESHOLD_EXIT = 1


def notify_and_exit(
    found: Collection[Severity],
    fail_on: FailOn | None,
    why_incomplete: str | None,
    webhook: str | None,
    messages: Iterable[Message],
) -> None:
    """Post the messages, then exit 1 if `fail_on` is reached. Only a gate that passes can end in an error."""
    problems = []
    if webhook:
        try:
            post_messages(webhook, messages)
        except LineageError as failure:
            problems.append(str(failure))
    if fail_on and any(severity <= Severity[fail_on.upper()] for severity in found):
        offer("".join(f"lineage-gql: {problem}\n" for problem in problems), sys.stderr)
        raise typer.Exit(_THRESHOLD_EXIT)
    if fail_on and why_incomplete:
        problems.append(f"the answer is cut short, so --fail-on cannot pass it; {why_incomplete}")
    if problems:
        raise LineageError("; ".join(problems))
