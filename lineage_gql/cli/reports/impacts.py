"""An impact as a report, and as messages to its owners."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from lineage_gql import mcon
from lineage_gql.cli.reports import Report, label
from lineage_gql.cli.reports.messages import bullets, failing_test_line, owner_message
from lineage_gql.cli.terminal import counted, table_lines
from lineage_gql.cli.webhook import Message
from lineage_gql.model.kinds import Severity

_SHOWN_AS_TEXT = ("severity", "asset", "type", "depth", "columns", "owners", "reason")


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
    file: str = ""


def impact_report(answer: Any, columns: Sequence[str]) -> Report:
    assets, tests = answer["assets"], answer["tests"]
    names = {node["mcon"]: label(node) for node in [*answer["roots"], *assets]}
    names |= {step: mcon.parse(step).object_id for asset in assets for step in asset["path"] if step not in names}
    names |= {test["mcon"]: mcon.parse(test["mcon"]).object_id for test in tests if test["mcon"] not in names}
    rows = [_hit_row(asset, names) for asset in assets]
    rows += [_test_row(test, names) for test in tests]
    rows += [_Row("unaffected", label(a), a["objectType"], str(a["depth"])) for a in answer.get("unaffected", ())]
    counts = [f"{answer[f'{name.lower()}Count']:,} {name.lower()}" for name in [*Severity.__members__, "unaffected"]]
    title = f"{_change(answer, columns)}: {', '.join(counts if columns else counts[:2])}"
    if tests:
        title += f"; {counted(len(tests), 'test')} would fail to run"

    shown = [name for name in _SHOWN_AS_TEXT if columns or name != "columns"] + (["file"] if tests else [])
    cells = [[getattr(row, name) for name in shown] for row in rows]
    table = [*table_lines([name.upper() for name in shown], cells), ""] if rows else []
    labels = names | {asset["mcon"]: f"{names[asset['mcon']]} ({asset['severity']})" for asset in assets}
    arrows = [step for asset in assets for step in pairwise(asset["path"])]
    labels |= {test["uniqueId"]: f"{test['name']} (test, BREAKING)" for test in tests}
    arrows += [(test["mcon"], test["uniqueId"]) for test in tests]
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


def _test_row(test: Any, names: Mapping[str, str]) -> _Row:
    return _Row(
        severity=Severity.BREAKING.name,
        asset=test["name"],
        type=f"{test['kind'].lower()} test",
        depth="",
        columns=", ".join(test["columns"]),
        owners=", ".join(test["owners"]),
        path=f"{names[test['mcon']]} > {test['name']}",
        reason=test["reason"],
        file=test["file"] or "",
    )


def owner_messages(answer: Any, columns: Sequence[str]) -> Iterator[Message]:
    """Yield a message for each owner of an asset or a test."""
    assets = {asset["mcon"]: asset for asset in answer["assets"]}
    mcons = {group["owner"]: group["mcons"] for group in answer["owners"]}
    tests = defaultdict(list)
    for test in answer["tests"]:
        for owner in test["owners"] or [None]:
            tests[owner].append(test)
    for owner in dict.fromkeys([*mcons, *tests]):
        keys = mcons.get(owner, [])
        listed = bullets([_asset_line(assets[key]) for key in keys if key in assets], len(keys))
        listed += bullets([failing_test_line(test["name"], test["file"]) for test in tests[owner]], len(tests[owner]))
        yield owner_message(_change(answer, columns), owner, listed, answer["warnings"])


def _asset_line(asset: Any) -> str:
    return f"{asset['severity']}: {label(asset)} ({asset['objectType']})"


def _change(answer: Any, columns: Sequence[str]) -> str:
    subject = ", ".join(map(label, answer["roots"])) + (f" ({', '.join(columns)})" if columns else "")
    return f"{answer['changeType'].replace('_', ' ').capitalize()} of {subject}"
