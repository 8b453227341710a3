"""A check's verdict in each format."""

from lineage_gql.cli.reports import Format, Report
from lineage_gql.cli.reports.verdicts.data import verdict_json
from lineage_gql.cli.terminal import counted, table_lines
from lineage_gql.review.verdict import Verdict


def print_verdict(verdict: Verdict, output: Format) -> None:
    header = ("severity", "asset", "reason")
    rows = [(asset.severity.name, asset.name, asset.reason) for asset in verdict.assets]
    rows += [("BREAKING", test.name, test.reason) for test in verdict.tests]
    changes = [f"{change.name} {change.kind} {change.column or ''} {change.detail or ''}" for change in verdict.changes]
    title = counted(len(changes), "change")
    text = [*changes, *table_lines(header, rows), title]
    Report(verdict_json(verdict), title, text, header, rows, {}, [], verdict.warnings).print(output)
