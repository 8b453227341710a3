"""The events of a file: one event, an array of them, or JSON Lines."""

import re
from collections.abc import Iterator
from typing import Any

from lineage_gql.errors import BadInput
from lineage_gql.model.text import parse_json


def events_in(text: str) -> Iterator[tuple[str, Any]]:
    """Each event, with its place in the file."""
    lines = [(number, line) for number, line in enumerate(re.split("\r\n?|\n", text), 1) if line.strip()]
    if not lines:
        raise BadInput("is empty")
    if len(lines) > 1 and _is_json(lines[0][1]):
        yield from ((f"line {n}", parse_json(line, f"line {n}")) for n, line in lines)
        return
    document = parse_json(text, "it")
    if isinstance(document, list):
        yield from ((f"[{index}]", event) for index, event in enumerate(document))
    else:
        yield "", document


def _is_json(line: str) -> bool:
    try:
        parse_json(line, "")
    except BadInput:
        return False
    return True
