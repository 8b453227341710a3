"""Mermaid and Graphviz. Nodes get made-up ids, so a name only ever stands inside quotes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lineage_gql.model.text import plain


class Graph(NamedTuple):
    labels: dict[Any, str]  # by whatever tells the nodes apart
    arrows: list[tuple[Any, Any]]


def as_mermaid(labels: Mapping[Any, str], arrows: Sequence[tuple[Any, Any]]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[^\w .,()/-]", lambda match: f"#{ord(match[0])};", plain(text))

    ids = _ids(labels)
    nodes = (f'  {ids[key]}["{escaped(text)}"]' for key, text in labels.items())
    return "\n".join(["flowchart LR", *nodes, *(f"  {ids[a]} --> {ids[b]}" for a, b in dict.fromkeys(arrows))])


def as_dot(labels: Mapping[Any, str], arrows: Sequence[tuple[Any, Any]]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r'[\\"]', r"\\\g<0>", plain(text)).replace("&", "&amp;")

    ids = _ids(labels)
    nodes = (f'  {ids[key]} [label="{escaped(text)}"];' for key, text in labels.items())
    edges = (f"  {ids[a]} -> {ids[b]};" for a, b in dict.fromkeys(arrows))
    return "\n".join(["digraph lineage {", "  rankdir=LR;", "  node [shape=box];", *nodes, *edges, "}"])


def _ids(labels: Mapping[Any, str]) -> dict[Any, str]:
    return {key: f"n{number}" for number, key in enumerate(labels)}
