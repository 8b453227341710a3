"""Making an answer small enough for a model's context, and saying what that left out."""

import json
from collections.abc import Mapping
from typing import Any

from lineage_gql import mcon
from lineage_gql.model.kinds import ColumnRole, Severity
from lineage_gql.model.node_types import CHARTS, is_report

MOST_ITEMS = 50
MOST_RANKED = 5000  # asked for, where the last may matter more than the first
_MOST_CHARACTERS = 16_000
_LONGEST_TEXT = 1500
_LONGEST_DEFINITION = 8000
_DOUBTS = ("warnings", "unjudged", "refusals", "untraced")  # without which an answer looks safer than it is


def fitted(answer: Mapping[str, Any]) -> dict[str, Any]:
    """Return the answer with `warnings` and `cut` first. Lists are shortened from their ends until it fits."""
    body = {"warnings": [], **answer}
    by_server = []
    if body.pop("hasNextPage", False):
        by_server = ["only the first results were asked for, and there are more"]
    elif body.get("truncated"):
        by_server = ["the depth left something out"]
    most = MOST_ITEMS * 4  # a table's columns are small, and a model needs them all
    while True:
        cuts = dict.fromkeys(by_server)
        shown = {name: _shortened(value, name, most, cuts) for name, value in _with_edges_of(body, most).items()}
        whole = {"warnings": shown.pop("warnings"), "cut": list(cuts), **shown}
        if most == 1 or len(json.dumps(whole)) <= _MOST_CHARACTERS:
            return whole
        most = max(most * 3 // 4, 1)


def most_important_first(answer: Mapping[str, Any], name: str) -> dict[str, Any]:
    """Order a list so that a cut keeps the worst hit or the values, and of those the dashboards, then the nearest."""

    def rank(item: Mapping[str, Any]) -> tuple[int, bool, int]:
        kind = item.get("objectType") or mcon.parse(item["mcon"]).object_type
        return (
            Severity[item["severity"]] if "severity" in item else list(ColumnRole).index(item.get("role", "VALUE")),
            kind in CHARTS or not is_report(kind),
            item.get("depth", 0),
        )

    return {**answer, name: sorted(answer[name], key=rank)}


def _with_edges_of(body: Mapping[str, Any], most: int) -> Mapping[str, Any]:
    """Put first the edges of the nodes that stay, which would otherwise be of those that go."""
    if "edges" not in body:
        return body
    kept = {node["mcon"] for node in [body["root"], *body["nodes"][:most]]}
    return {
        **body,
        "edges": sorted(body["edges"], key=lambda e: (e["source"] not in kept) + (e["destination"] not in kept)),
    }


def _shortened(value: Any, name: str, most: int, cuts: dict[str, None]) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, f"{name}.{key}", most, cuts) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        kept = max(most, MOST_ITEMS // 5) if name in _DOUBTS else most
        if len(value) > kept:
            amount = "" if "." in name else f" of {len(value):,}"
            cuts[f"{name} shows only the first {kept}{amount}"] = None
        return [_shortened(item, name, most, cuts) for item in value[:kept]]
    longest = _LONGEST_DEFINITION if name == "definition" else _LONGEST_TEXT
    if isinstance(value, str) and len(value) > longest and not name.endswith("mcon"):
        cuts[f"{name} shows only the first {longest:,} characters"] = None
        return value[:longest]
    return value
