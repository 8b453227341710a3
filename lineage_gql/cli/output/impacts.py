"""An impact as a report, and as messages to its owners."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from lineage_gql import mcon
from lineage_gql.cli.output import Report, label
from lineage_gql.cli.output.messages import bullets, failing_test_line, owner_message
from lineage_gql.cli.output.paths import Path, paths_of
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
    paths = paths_of(answer["steps"])
    answer = _with_paths(answer, paths)
    assets, tests = answer["assets"], answer["tests"]
    names = {node["mcon"]: label(node) for node in [*answer["roots"], *assets]}
    names |= {path.end: mcon.parse(path.end).object_id for path in paths if path.end not in names}
    names |= {test["mcon"]: mcon.parse(test["mcon"]).object_id for test in tests if test["mcon"] not in names}
    others = [_test_row(test, names) for test in tests]
    others += [_Row("unaffected", label(a), a["objectType"], str(a["depth"])) for a in answer.get("unaffected", ())]
    rows = [_hit_row(asset, names, asset["path"].in_brief(names)) for asset in assets] + others
    full_rows = chain((_hit_row(asset, names, asset["path"].in_full(names)) for asset in assets), others)
    counts = [f"{answer[f'{name.lower()}Count']:,} {name.lower()}" for name in [*Severity.__members__, "unaffected"]]
    title = f"{_change(answer, columns)}: {', '.join(counts if columns else counts[:2])}"
    if tests:
        title += f"; {counted(len(tests), 'test')} would fail to run"

    shown = [name for name in _SHOWN_AS_TEXT if columns or name != "columns"] + (["file"] if tests else [])
    cells = [[getattr(row, name) for name in shown] for row in rows]
    table = [*table_lines([name.upper() for name in shown], cells), ""] if rows else []
    labels = names | {asset["mcon"]: f"{names[asset['mcon']]} ({asset['severity']})" for asset in assets}
    arrows = [(path.before.end, path.end) for path in paths if path.before]
    labels |= {test["uniqueId"]: f"{test['name']} (test, BREAKING)" for test in tests}
    arrows += [(test["mcon"], test["uniqueId"]) for test in tests]
    warnings = list(answer["warnings"])
    if answer["hasNextPage"] or ("unaffected" in answer and len(answer["unaffected"]) < answer["unaffectedCount"]):
        warnings.append("--limit left some assets unlisted")
    return Report(answer, title, [*table, title], _Row._fields, rows, labels, arrows, warnings, full_rows)


def _with_paths(answer: Any, paths: Sequence[Path]) -> Any:
    """Return the answer as scripts read it, with a `path` for each asset in place of the shared steps."""
    assets = [dict(asset) for asset in answer["assets"]]
    for asset in assets:
        asset["path"] = paths[asset.pop("lastStep")]
    return {field: value for field, value in answer.items() if field != "steps"} | {"assets": assets}


def _hit_row(asset: Any, names: Mapping[str, str], path: str) -> _Row:
    return _Row(
        severity=asset["severity"],
        asset=names[asset["mcon"]],
        type=asset["objectType"],
        depth=str(asset["depth"]),
        columns=", ".join(asset["columns"]),
        owners=", ".join(asset["owners"]),
        path=path,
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
