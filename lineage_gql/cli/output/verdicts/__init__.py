"""A check's verdict in each format."""

from collections.abc import Iterator, Sequence
from typing import Any

from lineage_gql.check.verdict import Verdict, verdict_json
from lineage_gql.cli.output import Report
from lineage_gql.cli.output.diagrams import Graph
from lineage_gql.cli.output.markdown import LONGEST_COMMENT
from lineage_gql.cli.output.verdicts.comment import verdict_comment
from lineage_gql.cli.output.verdicts.graph import whole_graph
from lineage_gql.cli.output.verdicts.text import verdict_text
from lineage_gql.cli.output.verdicts.wording import describe
from lineage_gql.model.kinds import Severity


class VerdictReport(Report):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.warnings = verdict.all_warnings

    def as_text(self) -> str:
        return verdict_text(self.verdict)

    def as_json(self) -> Any:
        return verdict_json(self.verdict)

    def as_markdown(self, max_length: int | None) -> str:
        return verdict_comment(self.verdict, max_length or LONGEST_COMMENT)

    def as_graph(self) -> Graph:
        return whole_graph(self.verdict)

    def as_csv(self) -> Iterator[Sequence[str]]:
        """Yield a row for each change, asset and test. Scripts read them, so new fields go last."""
        yield "severity", "asset", "type", "columns", "owners", "reason", "file", "id"
        for change in self.verdict.changes:
            column, file = change.column or "", change.file or ""
            yield "changed", change.name, change.kind, column, "", describe(change), file, change.asset
        for hit in self.verdict.assets:
            columns, owners, file = ", ".join(hit.columns), ", ".join(hit.owners), hit.file or ""
            yield hit.severity.name, hit.name, hit.object_type, columns, owners, hit.reason, file, hit.object_id
        for test in self.verdict.tests:
            kind, owners, file = f"{test.kind.lower()} test", ", ".join(test.owners), test.file or ""
            yield Severity.BREAKING.name, test.name, kind, "", owners, test.reason, file, test.unique_id
