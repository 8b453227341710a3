"""An impact as a report, and as messages to its owners."""

import html
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from lineage_gql import mcon
from lineage_gql.cli.reports import Report, label
from lineage_gql.cli.terminal import plain, table_lines
from lineage_gql.model.kinds import Severity

_MOST_IN_A_MESSAGE = 40
_SHOWN_AS_TEXT = ("severity", "asset", "type", "columns", "owners", "reason")


class _Row(NamedTuple):
    """A line of the table. Scripts read the CSV, so new fields go last."""

    severity: str
    asset: str
    type: str
    depth: str
    columns: str = ""
    owners: str = ""
    path: str = ""
    reason: str = ""


def impact_report(answer: Any, columns: Sequence[str]) -> Report:
    assets = answer["assets"]
    names = {node["mcon"]: label(node) for node in [*answer["roots"], *assets]}
    names |= {step: mcon.parse(step).object_id for asset in assets for step in asset["path"] if step not in names}
    rows = [_hit_row(asset, names) for asset in assets]
    rows += [_Row("unaffected", label(a), a["objectType"], str(a["depth"])) for a in answer.get("unaffected", ())]
    counts = [f"{answer[f'{name.lower()}Count']:,} {name.lower()}" for name in [*Severity.__members__, "unaffected"]]
    title = f"{_change(answer, columns)}: {', '.join(counts if columns else counts[:2])}"

    shown = [name for name in _SHOWN_AS_TEXT if columns or name != "columns"]
    cells = [[getattr(row, name) for name in shown] for row in rows]
    table = [*table_lines([name.upper() for name in shown], cells), ""] if rows else []
    labels = names | {asset["mcon"]: f"{names[asset['mcon']]} ({asset['severity']})" for asset in assets}
    arrows = [step for asset in assets for step in pairwise(asset["path"])]
    warnings = list(answer["warnings"])
    if answer["hasNextPage"] or ("unaffected" in answer and len(answer["unaffected"]) < answer["unaffectedCount"]):
        warnings.append("--limit left some assets unlisted")
    return Report(answer, title, [*table, title], _Row._fields, rows, labels, arrows, warnings)


def _hit_row(asset: Any, names: Mapping[str, str]) -> _Row:
    return _Row(
        severity=asset["severity"],
        asset=names[asset["mcon"]],
        type=asset["objectType"],
        depth=str(asset["depth"]),
        columns=", ".join(asset["columns"]),
        owners=", ".join(asset["owners"]),
        path=" > ".join(names[step] for step in asset["path"]),
        reason=asset["reason"],
    )


def owner_messages(answer: Any, columns: Sequence[str]) -> Iterator[dict[str, Any]]:
    """In the shape of Slack's incoming webhooks."""
    assets = {asset["mcon"]: asset for asset in answer["assets"]}
    for group in answer["owners"]:
        listed = [assets[key] for key in group["mcons"] if key in assets][:_MOST_IN_A_MESSAGE]
        lines = [f"{_change(answer, columns)} hits assets of {group['owner'] or 'no known owner'}:"]
        lines += [f"• {asset['severity']}: {label(asset)} ({asset['objectType']})" for asset in listed]
        if more := len(group["mcons"]) - len(listed):
            lines.append(f"and {more:,} more")
        lines += [f"Warning: {warning}" for warning in answer["warnings"]]
        # Escaped, a name cannot become a link or a mention such as <!channel>.
        text = html.escape("\n".join(map(plain, lines)), quote=False)
        yield {"text": text, "mrkdwn": False, "unfurl_links": False}


def _change(answer: Any, columns: Sequence[str]) -> str:
    subject = ", ".join(map(label, answer["roots"])) + (f" ({', '.join(columns)})" if columns else "")
    return f"{answer['changeType'].replace('_', ' ').capitalize()} of {subject}"
