"""A verdict as one comment on a pull request."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple, TypeVar

from lineage_gql.check.verdict import (
    FLOW_PHRASES,
    Change,
    FailingTest,
    HitAsset,
    NewFlow,
    Obstacle,
    Verdict,
    rebuild_command,
)
from lineage_gql.cli.output.dashboards import UNDER
from lineage_gql.cli.output.diagrams import as_mermaid
from lineage_gql.cli.output.markdown import (
    Section,
    code,
    document,
    escaped,
    fit,
    left_out,
    linked,
    paragraphs,
    shortened,
    table,
)
from lineage_gql.cli.output.verdicts.graph import small_graph
from lineage_gql.cli.output.verdicts.wording import (
    REFUSAL_ADVICE,
    UNJUDGED_ADVICE,
    accept_lines,
    accept_options,
    by_dashboard,
    describe,
    headline,
    summary,
)
from lineage_gql.cli.terminal import counted
from lineage_gql.model.kinds import Severity
from lineage_gql.model.text import plain
from lineage_gql.notify.messages import NO_OWNER

_MOST_UNFOLDED = 15  # items of a section
_MOST_DRAWN = 12  # assets
_LONGEST_LABEL = 60
_LONGEST_NAME = 200
_LONGEST_PROSE = 1_000

Item = TypeVar("Item")
Hit = HitAsset | FailingTest


class _OnDashboard(NamedTuple):
    dashboard: HitAsset
    hit: HitAsset  # one of its charts, or itself


def verdict_comment(verdict: Verdict, max_length: int) -> str:
    """Write a comment that fits a length, and whose first lines count everything however much is cut."""
    groups = list(by_dashboard([asset for asset in verdict.assets if asset.severity is Severity.BREAKING]))
    broken: list[Hit] = [asset for asset, charts in groups if not charts]
    boards = sorted((group for group in groups if group.charts), key=lambda group: verdict.accepts(group.asset))
    on_dashboards = [_OnDashboard(board, hit) for board, charts in boards for hit in (board, *charts)]
    unbroken = [asset for asset in verdict.assets if asset.severity is not Severity.BREAKING]
    link = f" {linked('Open it in the explorer', verdict.url)}." if verdict.url else ""
    top = paragraphs(f"### {headline(verdict, _name)}", f"{summary(verdict)}.{link}")
    hits = sorted([*broken, *verdict.tests], key=verdict.accepts)  # what is accepted is the first to be cut
    most_important_first = [
        _listing("What would be refused", "refusal", verdict.refusals, _refusal_list),
        _listing("What breaks", "breaking item", hits, partial(_breaking_table, verdict)),
        _listing("Dashboards that break", "dashboard row", on_dashboards, partial(_dashboard_table, verdict)),
        _listing("Where tagged data newly goes", "flow", verdict.flows, partial(_flow_table, verdict)),
        _listing(
            "Not judged",
            "unjudged item",
            sorted(verdict.all_unjudged, key=verdict.accepts),
            partial(_unjudged_list, verdict),
        ),
        _accept_section(verdict),
        _listing("Warnings", "warning", verdict.warnings, _warning_list),
        _listing("Changes", "change", verdict.changes, partial(_change_table, verdict)),
        _rebuild_section(rebuild_command(verdict)),
        _unbroken_section(verdict, unbroken),
        _graph_section(verdict),
    ]
    written = fit(most_important_first, max_length - len(f"{top}\n\n"))
    refused, breaks, dashboards, flows, unjudged, accept, warnings, changes, rebuild, rest, graph = written
    return document(
        [top, changes, refused, breaks, dashboards, flows, unjudged, rest, warnings, accept, graph, rebuild]
    )


def _listing(title: str, noun: str, items: Sequence[Item], lay_out: Callable[[Sequence[Item]], str]) -> Section:
    """Show the first few items under a title, and fold the others away."""

    def write(shown: int) -> str:
        first, more = items[: min(shown, _MOST_UNFOLDED)], items[_MOST_UNFOLDED:shown]
        folded = _folded(f"{len(more):,} more", lay_out(more))
        return paragraphs(f"#### {title}", lay_out(first), folded, left_out(len(items) - shown, noun)) if items else ""

    return Section(len(items), write)


def _folded(caption: str, body: str) -> str:
    return paragraphs(f"<details><summary>{caption}</summary>", body, "</details>") if body else ""


def _change_table(verdict: Verdict, changes: Sequence[Change]) -> str:
    rows = [(_name(c.name), describe(c, _name, _prose) + verdict.mark(c), _name(c.file)) for c in changes]
    return table(("Asset", "Change", "File"), rows)


def _flow_table(verdict: Verdict, flows: Sequence[NewFlow]) -> str:
    rows = [
        (_name(f.tag), _name(f.place), f"{FLOW_PHRASES[f.kind]} {_name(f.origin)}{verdict.mark(f)}", _name(f.file))
        for f in flows
    ]
    return table(("Tag", "Place", "How", "File"), rows)


def _refusal_list(entries: Sequence[Obstacle]) -> str:
    lines = "\n".join(f"- ❌ {_obstacle(entry)}" for entry in entries)
    return lines and paragraphs(lines, REFUSAL_ADVICE)


def _unjudged_list(verdict: Verdict, entries: Sequence[Obstacle]) -> str:
    lines = "\n".join(f"- ❓ {_obstacle(entry)}{verdict.mark(entry)}" for entry in entries)
    return lines if all(map(verdict.accepts, entries)) else paragraphs(lines, UNJUDGED_ADVICE)


def _obstacle(entry: Obstacle) -> str:
    return _prose(entry.reason) + (f" ({_name(entry.file)})" if entry.file and entry.file not in entry.reason else "")


def _accept_section(verdict: Verdict) -> Section:
    lines, options = accept_lines(verdict), accept_options(verdict)

    def write(shown: int) -> str:
        how = paragraphs(
            "#### If this is meant",
            "Add to the pull request's description, with your reason:",
            "\n".join(["```text", *lines[:shown], "```"]),
            f"On the command line: {code(' '.join(options[:shown]))}",
        )
        return paragraphs(how if shown else "", left_out(len(lines) - shown, "acceptance"))

    return Section(len(lines), write)


def _breaking_table(verdict: Verdict, broken: Sequence[Hit]) -> str:
    """Name each owner once, beside the first of their rows."""
    rows = []
    by_owner = sorted(broken, key=lambda hit: (not hit.owners, sorted(hit.owners)))
    for owners, hits in groupby(by_owner, key=_owners):
        for place, hit in enumerate(hits):
            why = _prose(hit.reason) + verdict.mark(hit)
            rows.append(("" if place else owners or NO_OWNER, _subject(hit), why, _name(hit.file)))
    return table(("Owner", "Breaks", "Why", "File"), rows)


def _dashboard_table(verdict: Verdict, hits: Sequence[_OnDashboard]) -> str:
    """Name each dashboard once, beside the first of its rows."""
    rows = []
    for _, alike in groupby(hits, key=lambda row: row.dashboard.key):
        for place, (dashboard, hit) in enumerate(alike):
            names = "" if place else _link(dashboard), "" if hit is dashboard else _link(hit)
            rows.append((*names, _owners(hit) or NO_OWNER, _prose(hit.reason) + verdict.mark(hit)))
    return table(("Dashboard", "Chart", "Owner", "Why"), rows)


def _unbroken_section(verdict: Verdict, assets: Sequence[HitAsset]) -> Section:
    lines: list[tuple[str, HitAsset]] = []
    for asset, charts in by_dashboard(assets):
        lines += [("", asset), *((UNDER, chart) for chart in charts)]

    def write(shown: int) -> str:
        rows = [
            (asset.severity.name, lead + _subject(asset), _owners(asset), _prose(asset.reason) + verdict.mark(asset))
            for lead, asset in lines[:shown]
        ]
        unlisted = len(assets) - len({id(asset) for _, asset in lines[:shown]})  # a chart may have several lines
        listed = table(("Severity", "Asset", "Owner", "Why"), rows)
        caption = f"Affected, or possibly affected: {counted(len(assets), 'asset')}"
        return paragraphs(_folded(caption, listed), left_out(unlisted, "affected or possible asset"))

    return Section(len(lines), write, foretaste=0)


def _warning_list(warnings: Sequence[str]) -> str:
    # The sign comes first, so that a warning cannot begin a list or a rule of its own.
    return "\n".join(f"- ⚠️ {_prose(warning)}" for warning in warnings)


def _graph_section(verdict: Verdict) -> Section:
    labels, arrows = small_graph(verdict, _MOST_DRAWN)
    diagram = as_mermaid({key: shortened(label, _LONGEST_LABEL) for key, label in labels.items()}, arrows)
    is_partial = len(verdict.assets) > _MOST_DRAWN
    caption = f"_The graph shows the worst {_MOST_DRAWN} of {len(verdict.assets):,} assets._" if is_partial else ""
    return _whole_or_not("the graph", paragraphs(f"```mermaid\n{diagram}\n```", caption) if arrows else "")


def _rebuild_section(command: str) -> Section:
    block = f"#### To rebuild\n\n```sh\n{plain(command)}\n```"
    return _whole_or_not("the dbt selector, which `--format json` has", block if command else "")


def _whole_or_not(what: str, block: str) -> Section:
    """Make a section of something that would mislead in part."""
    return Section(1, lambda shown: block if shown or not block else f"_Left out for length: {what}._")


def _subject(hit: Hit) -> str:
    return f"{_name(hit.name)} (test)" if isinstance(hit, FailingTest) else f"{_link(hit)} ({_prose(hit.object_type)})"


def _link(asset: HitAsset) -> str:
    return linked(_name(asset.name), asset.url)


def _owners(hit: Hit) -> str:
    return _name(", ".join(sorted(hit.owners)))


def _name(text: str | None) -> str:
    return code(shortened(text or "", _LONGEST_NAME))


def _prose(text: str) -> str:
    return escaped(shortened(text, _LONGEST_PROSE))
