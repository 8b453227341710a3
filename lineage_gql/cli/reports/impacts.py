"""An impact as a report, and as messages to its owners."""

import html
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from lineage_gql import mcon
from lineage_gql.cli.reports import Report, label
from lineage_gql.cli.terminal import plain, table_lines
from lineage_gql.model.kinds import Severity

_MOST_IN_A_MESSAGE = 40


def impact_report(answer: Any, columns: Sequence[str]) -> Report:
    assets = answer["assets"]
    names = {node["mcon"]: label(node) for node in [*answer["roots"], *assets]}
    names |= {step: mcon.parse(step).object_id for asset in assets for step in asset["path"] if step not in names}
    rows = [
        (
            asset["severity"],
            names[asset["mcon"]],
            asset["objectType"],
            str(asset["depth"]),
            ", ".join(asset["columns"]),
            ", ".join(asset["owners"]),
            " > ".join(names[step] for step in asset["path"]),
        )
        for asset in assets
    ]
    header = ("severity", "asset", "type", "depth", "columns", "owners", "path")
    counts = [f"{answer[f'{name.lower()}Count']:,} {name.lower()}" for name in [*Severity.__members__, "unaffected"]]
    title = f"{_change(answer, columns)}: {', '.join(counts if columns else counts[:2])}"

    shown = [0, 1, 2, 4, 5] if columns else [0, 1, 2, 5]
    table = table_lines([header[i].upper() for i in shown], [[row[i] for i in shown] for row in rows]) if rows else []
    labels = names | {asset["mcon"]: f"{names[asset['mcon']]} ({asset['severity']})" for asset in assets}
    arrows = [step for asset in assets for step in pairwise(asset["path"])]
    warnings = [*answer["warnings"], *(["--limit left some assets unlisted"] if answer["hasNextPage"] else [])]
    return Report(answer, title, [*table, *([""] if table else []), title], header, rows, labels, arrows, warnings)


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
