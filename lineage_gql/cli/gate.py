"""How `impact` and `check` end: the owners are told, and --fail-on decides the exit status."""

import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

import typer

from lineage_gql.check.acceptance import at_the_gate
from lineage_gql.check.verdict import Verdict
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.verdicts import VerdictReport
from lineage_gql.cli.output.verdicts.wording import is_empty
from lineage_gql.cli.terminal import counted, json_pieces, offer
from lineage_gql.client import Where, fields
from lineage_gql.errors import LineageError, some_of
from lineage_gql.model.kinds import Severity
from lineage_gql.model.text import plain
from lineage_gql.notify.messages import Message, about_verdict
from lineage_gql.notify.webhook import post_messages

FailOn = Literal["breaking", "affected", "possible"]

_THRESHOLD_EXIT = 1


class Gate(NamedTuple):
    """The options that every check has."""

    fail_on: FailOn | None
    fail_on_tag: Sequence[str] | None
    accept: Sequence[str] | None
    webhook: str | None
    notify: bool
    publish: bool | None
    output: Format
    max_length: int | None

    @property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(tag.strip().lower() for tag in self.fail_on_tag or ()))

    def conclude(self, where: Where, verdict: Verdict) -> None:
        """Print a check's verdict, tell the owners, and exit as the options ask."""
        verdict, problems = at_the_gate(verdict, threshold(self.fail_on), self.accept or ()), []
        try:
            verdict.url = self._publish(where, verdict)
        except LineageError as error:
            if self.notify or self.publish:
                problems.append(f"the answer was not {'sent to subscribers' if self.notify else 'published'}: {error}")
            else:  # nobody asked for the link, so it is no reason to stop a pull request
                offer(f"lineage-gql: the comment has no link to the explorer: {plain(str(error))}\n", sys.stderr)
        VerdictReport(verdict).print(self.output, self.max_length)
        why_unjudged = None
        if verdict.truncated:
            why_unjudged = cut_short("see the warnings")
        elif unjudged := verdict.open_unjudged:
            advice = "see the warnings" + (", or use --accept" if verdict.to_accept else "")
            why_unjudged = not_judged(len(unjudged), advice)
        is_failed = is_reached(verdict.severities, self.fail_on) or bool(verdict.tag_breaches)
        is_gate = bool(self.fail_on or self.tags)
        notify_and_exit(is_failed, why_unjudged if is_gate else None, self.webhook, about_verdict(verdict), problems)

    def _publish(self, where: Where, verdict: Verdict) -> str | None:
        is_comment = self.output is Format.MARKDOWN and not is_empty(verdict) and bool(where.server_url())
        if not (self.notify or (is_comment if self.publish is None else self.publish)):
            return None
        answer = "".join(json_pieces(VerdictReport(verdict).as_json()))
        published = where.ask(fields.PUBLISH_CHECK, answer=answer, notify=self.notify)
        if self.notify:
            offer(f"lineage-gql: told {plain(some_of(published['notified'])) or 'no subscriber'}\n", sys.stderr)
        return str(published["check"]["url"])


def threshold(fail_on: FailOn | None) -> Severity | None:
    return Severity[fail_on.upper()] if fail_on else None


def cut_short(advice: str) -> str:
    return f"the answer is cut short, so --fail-on cannot pass it; {advice}"


def not_judged(count: int, advice: str) -> str:
    return f"{counted(count, 'risk')} could not be judged, so --fail-on cannot pass the change; {advice}"


def is_reached(found: Collection[Severity], fail_on: FailOn | None) -> bool:
    return fail_on is not None and any(severity <= Severity[fail_on.upper()] for severity in found)


def notify_and_exit(
    is_failed: bool,
    why_unjudged: str | None,
    webhook: str | None,
    messages: Iterable[Message],
    problems: Sequence[str] = (),
) -> None:
    """Post the messages, then exit 1 if the gate is failed. Else what was not judged is an error, and so exits 2."""
    problems = list(problems)
    if webhook:
        try:
            post_messages(webhook, messages)
        except LineageError as failure:
            problems.append(str(failure))
    if is_failed:
        offer("".join(f"lineage-gql: {plain(problem)}\n" for problem in problems), sys.stderr)
        raise typer.Exit(_THRESHOLD_EXIT)
    if why_unjudged:
        problems.append(why_unjudged)
    if problems:
        raise LineageError("; ".join(problems))
