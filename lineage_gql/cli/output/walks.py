"""A walk or a column trace as a report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from lineage_gql.cli.output import TableReport, label
from lineage_gql.model.kinds import ColumnRole, Direction

CUT_SHORT = "the answer is cut short by --depth or --limit"


def walk_report(answer: Any, direction: Direction) -> TableReport:
    root, nodes = answer["root"], answer["nodes"]
    labels = {node["mcon"]: f"{label(node)} ({node['objectType']})" for node in [root, *nodes]}
    depths = {root["mcon"]: 0} | {node["mcon"]: node["depth"] for node in nodes}
    arrows = _among(labels, [(edge["source"], edge["destination"]) for edge in answer["edges"]])
    rows = [(str(node["depth"]), label(node), node["objectType"], node["mcon"]) for node in nodes]
    title = f"{direction.capitalize()} of {label(root)}"
    warnings = [*answer["warnings"], *([CUT_SHORT] if answer["truncated"] else [])]
    text = _tree(labels, depths, arrows, direction) + _if_empty(nodes, direction, warnings)
    return TableReport(answer, title, text, ("depth", "asset", "type", "mcon"), rows, labels, arrows, warnings)


def trace_report(answer: Any, direction: Direction) -> TableReport:
    root, nodes = answer["root"], answer["nodes"]
    start = (root["mcon"], answer["rootColumn"])
    labels = {start: f"{label(root)}.{answer['rootColumn']}"}
    depths = {start: 0}
    for node in nodes:
        place, name = (node["mcon"], node["columnName"]), label(node["node"])
        labels[place] = f"{name}.{node['columnName']}" if node["columnName"] else f"{name} (as a whole)"
        if node["role"] == ColumnRole.NAMED:
            labels[place] += " [only named]"
        elif node["role"] == ColumnRole.ROWS and node["columnName"]:
            labels[place] += " [rows]"
        depths[place] = node["depth"]

    columns: dict[str, list[Any]] = defaultdict(list)
    for place in labels:
        columns[place[0]].append(place)
    arrows = []
    for edge in answer["edges"]:
        source, destination = (edge["source"], edge["sourceColumn"]), (edge["destination"], edge["destinationColumn"])
        # A step from or to an asset as a whole is drawn at the places of it that the trace reached.
        start_of_arrow = source if source in labels else (source[0], None)
        ends = [destination] if destination in labels else columns[destination[0]]
        arrows += _among(labels, [(start_of_arrow, end) for end in ends])

    header = ("depth", "asset", "column", "transformation", "mcon", "role")
    rows = [
        (str(n["depth"]), label(n["node"]), n["columnName"] or "", n["transformation"], n["mcon"], n["role"])
        for n in nodes
    ]
    warnings = [*answer["warnings"], *([CUT_SHORT] if answer["truncated"] else [])]
    if untraced := answer["untracedNodes"]:
        warnings.append(f"no complete column lineage for {', '.join(map(label, untraced))}")
    text = _tree(labels, depths, arrows, direction) + _if_empty(nodes, direction, warnings)
    title = f"{direction.capitalize()} of {labels[start]}"
    return TableReport(answer, title, text, header, rows, labels, arrows, warnings)


def _if_empty(nodes: Sequence[Any], direction: Direction, warnings: Sequence[str]) -> list[str]:
    if nodes:
        return []
    return [
        f"nothing to list, but there may be more {direction.lower()}" if warnings else f"nothing {direction.lower()}"
    ]


def _among(labels: Mapping[Any, str], arrows: Sequence[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    return [arrow for arrow in arrows if arrow[0] in labels and arrow[1] in labels]


def _tree(
    labels: Mapping[Any, str], depths: Mapping[Any, int], arrows: Sequence[tuple[Any, Any]], direction: Direction
) -> list[str]:
    """Each node once, under a parent on one of its shortest routes."""
    root, *others = labels
    parents: dict[Any, Any] = {}
    for arrow in arrows:
        near, far = arrow if direction is Direction.DOWNSTREAM else arrow[::-1]
        if depths[near] < depths[far] and (far not in parents or depths[near] < depths[parents[far]]):
            parents[far] = near
    children = defaultdict(list)
    for key in sorted(others, key=labels.__getitem__):
        children[parents.get(key, root)].append(key)

    def branches(key: Any, indent: str) -> list[tuple[Any, str, bool]]:
        return [(child, indent, child == children[key][-1]) for child in reversed(children[key])]

    lines, pending = [labels[root]], branches(root, "")
    while pending:
        key, indent, is_last = pending.pop()
        lines.append(f"{indent}{'└── ' if is_last else '├── '}{labels[key]}")
        pending += branches(key, indent + ("    " if is_last else "│   "))
    return lines
