"""A verdict for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_gql.check.verdict import FLOW_PHRASES, HitAsset, Obstacle, Verdict, rebuild_command
from lineage_gql.cli.output.dashboards import UNDER
from lineage_gql.cli.output.verdicts.wording import (
    REFUSAL_ADVICE,
    UNJUDGED_ADVICE,
    accept_lines,
    accept_options,
    by_dashboard,
    describe,
    summary,
)
from lineage_gql.model.kinds import Severity
from lineage_gql.model.text import plain, web_link

_WIDTH = 100
_INDENT = " " * len("BREAKING  ")
_WIDEST_ALIGNED_NAME = 36  # a longer one has its line to itself


class _Entry(NamedTuple):
    tag: str
    name: str
    remarks: Sequence[str]  # each that is not empty starts a line


def verdict_text(verdict: Verdict) -> str:
    mark = verdict.mark
    changes = [_Entry("changed", change.name, [describe(change) + mark(change)]) for change in verdict.changes]
    breaking = list(_hits(verdict, [asset for asset in verdict.assets if asset.severity is Severity.BREAKING]))
    breaking += [
        _Entry(Severity.BREAKING.name, f"{t.name} (test)", [t.reason + _owned_by(t.owners) + mark(t), t.file or ""])
        for t in verdict.tests
    ]
    others = list(_hits(verdict, [asset for asset in verdict.assets if asset.severity is not Severity.BREAKING]))
    flows = [
        _Entry("TAGGED", f.place, [f"{FLOW_PHRASES[f.kind]} {f.origin} ({f.tag}){_owned_by(f.owners)}{mark(f)}"])
        for f in verdict.flows
    ]
    groups = changes, breaking, flows, others
    widths = (len(plain(entry.name)) for group in groups for entry in group)
    name_width = max((width for width in widths if width <= _WIDEST_ALIGNED_NAME), default=0)
    blocks = [[line for entry in group for line in _lines(entry, name_width)] for group in groups]
    refused = [line for entry in verdict.refusals for line in _obstacle_lines("REFUSED", entry)]
    unjudged = [line for entry in verdict.all_unjudged for line in _obstacle_lines("UNJUDGED", entry, mark(entry))]
    blocks.append([*refused, _INDENT + REFUSAL_ADVICE] if refused else [])
    blocks.append([*unjudged, _INDENT + UNJUDGED_ADVICE] if verdict.open_unjudged else unjudged)
    blocks += [
        _rebuild_lines(rebuild_command(verdict)),
        _accept_lines(verdict),
        [*filter(None, [summary(verdict), verdict.url])],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"


def _hits(verdict: Verdict, assets: Sequence[HitAsset]) -> Iterator[_Entry]:
    def entry(asset: HitAsset, lead: str = "") -> _Entry:
        reason = asset.reason + _owned_by(asset.owners) + verdict.mark(asset)
        file = asset.file if asset.severity is Severity.BREAKING else None
        return _Entry(asset.severity.name, lead + asset.name, [reason, file or "", web_link(asset.url) or ""])

    for asset, charts in by_dashboard(assets):
        yield entry(asset)
        yield from (entry(chart, UNDER) for chart in charts)


def _obstacle_lines(tag: str, entry: Obstacle, mark: str = "") -> list[str]:
    lines = _wrapped(plain(entry.reason) + mark, _WIDTH - len(_INDENT))
    return _tagged(tag, [*lines, plain(entry.file)] if entry.file and entry.file not in entry.reason else lines)


def _accept_lines(verdict: Verdict) -> list[str]:
    """Never wrapped, so that each can be pasted."""
    if not verdict.to_accept:
        return []
    command = ["If this is meant, add to the command:", " ".join(accept_options(verdict))]
    return _tagged(
        "accept", [*command, "or to the pull request's description, with your reason:", *accept_lines(verdict)]
    )


def _tagged(tag: str, lines: Sequence[str]) -> list[str]:
    return [(_INDENT if place else tag.ljust(len(_INDENT))) + line for place, line in enumerate(lines)]


def _owned_by(owners: Sequence[str]) -> str:
    return f" [{', '.join(owners)}]" if owners else ""


def _lines(entry: _Entry, name_width: int) -> list[str]:
    margin = _INDENT + " " * (name_width + 2)
    lead = entry.tag.ljust(len(_INDENT)) + plain(entry.name)
    remarks = [line for remark in entry.remarks for line in _wrapped(plain(remark), _WIDTH - len(margin))]
    if remarks and len(lead) + 2 <= len(margin):
        lead = lead.ljust(len(margin)) + remarks.pop(0)
    return [lead, *(margin + remark for remark in remarks)]


def _rebuild_lines(command: str) -> list[str]:
    if not command:
        return []
    # A name holds no space, so the command can be continued at any.
    lines = _tagged("rebuild", _wrapped(plain(command), _WIDTH - len(_INDENT) - len(" \\")))
    return [*(f"{line} \\" for line in lines[:-1]), lines[-1]]


def _wrapped(text: str, width: int) -> list[str]:
    """Break only between words, so that names can be copied and searched for."""
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
