"""Making an answer small enough for a model's context, and saying what that left out."""

import json
from collections.abc import Mapping
from typing import Any

MOST_ITEMS = 50
_MOST_CHARACTERS = 16_000
_LONGEST_TEXT = 1500


def fitted(answer: Mapping[str, Any]) -> dict[str, Any]:
    """Return the answer with `warnings` and `cut` first. Lists are shortened until it fits."""
    body = {"warnings": [], **answer}
    by_server = []
    if body.pop("hasNextPage", False):
        by_server = [f"only the first {MOST_ITEMS} results were asked for, and there are more"]
    elif body.get("truncated"):
        by_server = ["the depth left something out"]
    most = MOST_ITEMS * 4  # a table's columns are small, and a model needs them all
    while True:
        cuts = dict.fromkeys(by_server)
        shown = {name: _shortened(value, name, most, cuts) for name, value in body.items()}
        whole = {"warnings": shown.pop("warnings"), "cut": list(cuts), **shown}
        if most == 1 or len(json.dumps(whole)) <= _MOST_CHARACTERS:
            return whole
        most = max(most * 3 // 4, 1)


def _shortened(value: Any, name: str, most: int, cuts: dict[str, None]) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item, f"{name}.{key}", most, cuts) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        kept = MOST_ITEMS if name == "warnings" else most
        if len(value) > kept:
            amount = "" if "." in name else f" of {len(value):,}"
            cuts[f"{name} shows only the first {kept}{amount}"] = None
        return [_shortened(item, name, most, cuts) for item in value[:kept]]
    if isinstance(value, str) and len(value) > _LONGEST_TEXT and not name.endswith("mcon"):
        cuts[f"{name} shows only the first {_LONGEST_TEXT:,} characters"] = None
        return value[:_LONGEST_TEXT]
    return value
