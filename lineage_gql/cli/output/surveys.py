"""The reports on the whole graph, and a search, as tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from lineage_gql.cli.output import TableReport, label
from lineage_gql.cli.terminal import counted, table_lines
from lineage_gql.client import answers
from lineage_gql.model.kinds import EvidenceGap

Rows = Sequence[Sequence[str]]

_RANKS = ("asset", "type", "dashboards below", "owners below", "assets below")
_COVERAGE = ("resource", "schema", "tables", "complete column lineage", "owner", "description")
_GAPS_IN_WORDS = {
    EvidenceGap.NO_USAGE_DATA: "no usage data",
    EvidenceGap.STALE_USAGE_DATA: "usage data is old",
    EvidenceGap.RENAMED_USAGE_DATA: "its usage may be stored under another name",
    EvidenceGap.INCOMPLETE_READER: "a reader's column lineage is incomplete",
    EvidenceGap.INCOMPLETE_TEST: "a test's columns are not all known",
    EvidenceGap.INCOMPLETE_QUERY: "a logged query's columns are not all known",
    EvidenceGap.LAPSED_READER: "a reader's lineage has expired",
    EvidenceGap.BLOCKED_READER: "a rule hides a reader",
}


def flows_report(answer: answers.Flows, tag: str) -> TableReport:
    rows, arrows = [], []
    for flow in answer["flows"]:
        node, origin = flow["node"], _column(flow["origin"])
        rows.append([flow["kind"].lower(), label(node), flow["column"] or "", node["objectType"], origin])
        arrows.append((origin, _column(flow)))
    for hop in answer["untraced"]:
        source, reader = label(hop["source"]), hop["destination"]
        rows.append(["untraced", label(reader), "", reader["objectType"], source])
        arrows.append((source, f"{label(reader)} (untraced)"))
    rows += [["beyond", label(node), "", node["objectType"], ""] for node in answer["beyond"]]
    title = f"{counted(len(answer['tagged']), 'column')} tagged {tag}, reaching {counted(answer['total'], 'place')}"
    report = _table(answer, title, ("how", "asset", "column", "type", "from"), rows)
    return replace(report, labels={end: end for arrow in arrows for end in arrow}, arrows=arrows)


def unused_report(answer: answers.Unused) -> TableReport:
    rows = []
    for asset in answer["assets"]:
        lacking = "; ".join(_GAPS_IN_WORDS[EvidenceGap(gap)] for gap in asset["evidenceLacking"]) or "none known"
        rows.append([label(asset["node"]), ", ".join(asset["columns"]) or "(the whole table)", lacking])
    title = f"{counted(answer['total'], 'table')} with something that nothing recorded uses"
    return _table(answer, title, ("asset", "unused", "evidence lacking"), rows)


def critical_report(answer: answers.Critical) -> TableReport:
    return _table(answer, f"{counted(answer['total'], 'asset')} with others below", _RANKS, _ranks(answer["assets"]))


def coverage_report(answer: answers.Coverage, lists_gaps: bool) -> TableReport:
    """Show both tables as text. The other formats hold one."""
    rows = [
        [
            schema["resource"],
            ".".join(filter(None, [schema["database"], schema["schema"]])),
            str(schema["tables"]),
            f"{schema['withCompleteLineage']} of {schema['derived']}",
            f"{schema['withOwner']} of {schema['tables']}",
            f"{schema['withDescription']} of {schema['tables']}",
        ]
        for schema in answer["schemas"]
    ]
    gaps = _table(answer, f"{counted(answer['total'], 'asset')} with an untraced input", _RANKS, _ranks(answer["gaps"]))
    schemas = _table(answer, "Coverage", _COVERAGE, rows)
    return gaps if lists_gaps else replace(schemas, text=[*schemas.text, "", *gaps.text])


def search_report(answer: answers.Found) -> TableReport:
    rows = [
        [label(one["node"]), one["node"]["objectType"], one["matchedBy"].lower(), ", ".join(one["matches"])]
        for one in answer["assets"]
    ]
    return _table(answer, f"Found {counted(len(rows), 'asset')}", ("asset", "type", "by", "matches"), rows)


def list_report(answer: answers.Listed) -> TableReport:
    rows = [[label(a), a["objectType"], a["resourceName"] or "", ", ".join(a["owners"])] for a in answer["assets"]]
    return _table(answer, counted(answer["total"], "asset"), ("asset", "type", "resource", "owners"), rows)


def _column(place: answers.TaggedColumn) -> str:
    return ".".join(filter(None, [label(place["node"]), place["column"]]))


def _ranks(assets: Sequence[answers.RankedAsset]) -> Rows:
    counts = itemgetter("dashboardsBelow", "ownersBelow", "assetsBelow")
    return [[label(asset["node"]), asset["node"]["objectType"], *map(str, counts(asset))] for asset in assets]


def _table(answer: Mapping[str, Any], title: str, header: Sequence[str], rows: Rows) -> TableReport:
    warnings = [*answer.get("warnings", ()), *(["there are more; raise --limit"] if answer["hasNextPage"] else [])]
    text = [title, *(table_lines([heading.upper() for heading in header], rows) if rows else ())]
    return TableReport(
        answer, title, text, header, rows, {n: " ".join(row[:2]) for n, row in enumerate(rows)}, [], warnings
    )
