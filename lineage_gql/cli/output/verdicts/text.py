"""A verdict for a terminal."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from lineage_gql.check.verdict import FailingTest, HitAsset, Verdict, rebuild_command
from lineage_gql.cli.output.verdicts.wording import describe, summary
from lineage_gql.model.kinds import Severity
from lineage_gql.model.text import plain

_WIDTH = 100
_INDENT = " " * len("BREAKING  ")
_WIDEST_ALIGNED_NAME = 36  # a longer one has its line to itself


class _Entry(NamedTuple):
    tag: str
    name: str
    remarks: Sequence[str]  # each starts a line


def verdict_text(verdict: Verdict) -> str:
    changes = [_Entry("changed", change.name, [describe(change)]) for change in verdict.changes]
    breaking = [_breaking(asset, asset.name) for asset in verdict.assets if asset.severity is Severity.BREAKING]
    breaking += [_breaking(test, f"{test.name} (test)") for test in verdict.tests]
    others = [
        _Entry(asset.severity.name, asset.name, [asset.reason + _owned_by(asset.owners)])
        for asset in verdict.assets
        if asset.severity is not Severity.BREAKING
    ]
    widths = (len(plain(entry.name)) for entry in [*changes, *breaking, *others])
    name_width = max((width for width in widths if width <= _WIDEST_ALIGNED_NAME), default=0)
    blocks = [[line for entry in group for line in _lines(entry, name_width)] for group in (changes, breaking, others)]
    blocks += [_rebuild_lines(verdict.rebuild), [summary(verdict)]]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"


def _breaking(broken: HitAsset | FailingTest, name: str) -> _Entry:
    reason = broken.reason + _owned_by(broken.owners)
    return _Entry(Severity.BREAKING.name, name, [reason, broken.file] if broken.file else [reason])


def _owned_by(owners: Sequence[str]) -> str:
    return f" [{', '.join(owners)}]" if owners else ""


def _lines(entry: _Entry, name_width: int) -> list[str]:
    margin = _INDENT + " " * (name_width + 2)
    lead = entry.tag.ljust(len(_INDENT)) + plain(entry.name)
    remarks = [line for remark in entry.remarks for line in _wrapped(plain(remark), _WIDTH - len(margin))]
    if remarks and len(lead) + 2 <= len(margin):
        lead = lead.ljust(len(margin)) + remarks.pop(0)
    return [lead, *(margin + remark for remark in remarks)]


def _rebuild_lines(names: Sequence[str]) -> list[str]:
    if not names:
        return []
    # A name holds no space, so the command can be continued at any.
    first, *rest = _wrapped(plain(rebuild_command(names)), _WIDTH - len(_INDENT) - len(" \\"))
    lines = ["rebuild".ljust(len(_INDENT)) + first, *(_INDENT + line for line in rest)]
    return [*(f"{line} \\" for line in lines[:-1]), lines[-1]]


def _wrapped(text: str, width: int) -> list[str]:
    """Break only between words, so that names can be copied and searched for."""
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
