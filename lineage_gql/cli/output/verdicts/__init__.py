"""A check's verdict in each format."""

from collections.abc import Iterator, Sequence
from typing import Any

from lineage_gql.check.verdict import Change, FailingTest, HitAsset, NewFlow, Obstacle, Verdict, verdict_json
from lineage_gql.cli.output import Report
from lineage_gql.cli.output.diagrams import Graph
from lineage_gql.cli.output.markdown import LONGEST_COMMENT
from lineage_gql.cli.output.verdicts.comment import verdict_comment
from lineage_gql.cli.output.verdicts.graph import whole_graph
from lineage_gql.cli.output.verdicts.text import verdict_text
from lineage_gql.cli.output.verdicts.wording import describe, headline
from lineage_gql.model.kinds import Severity
from lineage_gql.model.text import web_link

_CSV_HEADER = "severity", "asset", "type", "columns", "owners", "reason", "file", "id", "accepted", "url", "dashboards"


class VerdictReport(Report):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.warnings = verdict.all_warnings

    def as_text(self) -> str:
        return verdict_text(self.verdict)

    def as_json(self) -> Any:
        answer = verdict_json(self.verdict)
        for listed, change in zip(answer["changes"], self.verdict.changes, strict=True):
            listed["summary"] = describe(change)
        return {"headline": headline(self.verdict), **answer, "url": self.verdict.url}

    def as_markdown(self, max_length: int | None) -> str:
        return verdict_comment(self.verdict, max_length or LONGEST_COMMENT)

    def as_graph(self) -> Graph:
        return whole_graph(self.verdict)

    def as_csv(self) -> Iterator[Sequence[str]]:
        """Yield a row for each finding. Scripts read them, so new fields go last."""
        yield _CSV_HEADER
        yield from ((*row, *[""] * (len(_CSV_HEADER) - len(row))) for row in self._findings())

    def _findings(self) -> Iterator[Sequence[str]]:
        verdict = self.verdict
        names = {asset.key: asset.name for asset in verdict.assets}

        def accepted(found: Change | HitAsset | FailingTest | Obstacle | NewFlow) -> str:
            return verdict.mark(found).strip(" ()")

        for change in verdict.changes:
            column, file = change.column or "", change.file or ""
            yield (
                "changed",
                change.name,
                change.kind,
                column,
                "",
                describe(change),
                file,
                change.asset,
                accepted(change),
            )
        for hit in verdict.assets:
            details = ", ".join(hit.columns), ", ".join(hit.owners), hit.reason, hit.file or ""
            shown_at = web_link(hit.url) or "", ", ".join(names.get(key, key) for key in hit.dashboards)
            yield hit.severity.name, hit.name, hit.object_type, *details, hit.object_id, accepted(hit), *shown_at
        for test in verdict.tests:
            details = "", ", ".join(test.owners), test.reason, test.file or ""
            yield (
                Severity.BREAKING.name,
                test.name,
                f"{test.kind.lower()} test",
                *details,
                test.unique_id,
                accepted(test),
            )
        for flow in verdict.flows:
            details = flow.column or "", ", ".join(flow.owners), flow.summary, flow.file or ""
            yield "TAGGED", flow.name, flow.kind, *details, flow.asset, accepted(flow)
        yield from (_obstacle_row("REFUSED", entry, "") for entry in verdict.refusals)
        yield from (_obstacle_row("UNJUDGED", entry, accepted(entry)) for entry in verdict.all_unjudged)
        yield from (
            ("accept", name, "", "", "", "give this to --accept if it is meant", "", "", "")
            for name in verdict.to_accept
        )


def _obstacle_row(tag: str, entry: Obstacle, accepted: str) -> Sequence[str]:
    names = ", ".join(dict.fromkeys(change.name for change in entry.changes))
    columns = ", ".join(dict.fromkeys(change.column for change in entry.changes if change.column))
    return tag, names, "", columns, "", entry.reason, entry.file or "", "", accepted
