"""Changes, and the suspects of an incident."""

from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from typing import Any

from lineage_gql.cli.output import TableReport, label
from lineage_gql.cli.terminal import counted, short_time

Answer = Mapping[str, Any]

_MOST_LINES = 40  # of one diff or error in text; JSON and CSV have them whole
_CHANGE_HEADER = ["at", "asset", "kind", "summary", "producer", "key", "label", "author"]
_SUSPECT_HEADER = ["at", "asset", "summary", "owners", "path", "untraced", "detail"]


def changes_report(answer: Answer) -> TableReport:
    changes = answer["changes"]
    title = f"{counted(answer['totalChanges'], 'change')} since {short_time(answer['since'])}"
    text = []
    for heading, together in groupby(changes, lambda change: f"{short_time(change['at'])}  {_author(change)}"):
        text.append(heading)
        for change in together:
            text += [f"  {label(change['node'])} {change['summary']}", *_indented(change["diff"], 6)]
        text.append("")
    rows = [[c["at"], label(c["node"]), *(c[name] or "" for name in _CHANGE_HEADER[2:])] for c in changes]
    labels = {node["mcon"]: label(node) for change in changes for node in (change["node"], change["source"]) if node}
    arrows = [(c["source"]["mcon"], c["node"]["mcon"]) for c in changes if c["source"]]
    warnings = [*answer["warnings"], *_warn_if_cut(answer, len(changes))]
    return TableReport(answer, title, [*text, title], _CHANGE_HEADER, rows, labels, arrows, warnings)


def why_report(answer: Answer, column: str | None) -> TableReport:
    suspects = answer["suspects"]
    subject = ".".join(filter(None, [label(answer["root"]), column]))
    title = f"{counted(answer['totalSuspects'], 'suspect')} for {subject} since {short_time(answer['since'])}"
    text = [line for place, suspect in enumerate(suspects, 1) for line in _suspect_lines(place, suspect)]
    if not suspects:
        text.append("No failed run or change was recorded here. A tool that does not report may still have had one.")
    rows = [
        [s["at"], label(s["node"]), s["summary"], ", ".join(s["owners"]), _path(s), _untraced(s), _detail(s)]
        for s in suspects
    ]
    labels = {node["mcon"]: label(node) for s in suspects for node in s["pathNodes"]}
    arrows = [(a["mcon"], b["mcon"]) for s in suspects for a, b in pairwise(s["pathNodes"])]
    warnings = [*answer["warnings"], *_warn_if_cut(answer, len(suspects))]
    if untraced := ", ".join(map(label, answer["untracedNodes"])):
        warnings.append(f"column lineage is incomplete from {untraced}, so everything from there up was searched")
    return TableReport(answer, title, [*text, title], _SUSPECT_HEADER, rows, labels, arrows, warnings)


def _suspect_lines(place: int, suspect: Answer) -> Iterator[str]:
    yield f"{place}. {label(suspect['node'])} {suspect['summary']}"
    run = suspect["run"]
    yield f"   {short_time(suspect['at'])}  {_origin(suspect)}"
    yield f"   owner: {', '.join(suspect['owners']) or 'nobody'}"
    yield f"   path: {_path(suspect)}"
    if suspect["untracedNode"]:
        yield f"   untraced: it is not known which columns of {_untraced(suspect)} are used"
    if run and run["url"]:
        yield f"   log: {run['url']}"
    yield from _indented(_detail(suspect), 7)
    yield ""


def _origin(suspect: Answer) -> str:
    if source := suspect["lateSource"]:
        return f"source {source['name']} ({source['type']})"
    return f"run {suspect['run']['runId']}" if suspect["run"] else _author(suspect["change"])


def _detail(suspect: Answer) -> str:
    if source := suspect["lateSource"]:
        return source["lastError"] if source["isFailing"] else ""
    return (suspect["run"]["error"] if suspect["run"] else suspect["change"]["diff"]) or ""


def _path(suspect: Answer) -> str:
    return " > ".join(map(label, suspect["pathNodes"]))


def _untraced(suspect: Answer) -> str:
    return label(suspect["untracedNode"]) if suspect["untracedNode"] else ""


def _author(change: Answer) -> str:
    label_given = change["label"] and f"label {change['label']}"
    by = f"by {change['author']}" if change["author"] else change["key"] and f"key {change['key']}"
    return ", ".join(filter(None, [change["producer"] or "no producer", label_given, by]))


def _indented(text: str | None, spaces: int) -> list[str]:
    lines = (text or "").expandtabs(4).splitlines()
    rest = [f"... {counted(len(lines) - _MOST_LINES, 'more line')}"] if len(lines) > _MOST_LINES else []
    return [" " * spaces + line for line in [*lines[:_MOST_LINES], *rest]]


def _warn_if_cut(answer: Answer, listed: int) -> list[str]:
    return [f"only the first {listed:,} are listed"] if answer["hasNextPage"] else []
