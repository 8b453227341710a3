"""Listing the nodes and edges that a write retires or brings back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lineage_gql.cli.terminal import counted
from lineage_gql.model.text import plain

NAMED_LINEAGE = "nodeCount edgeCount nodes edges { source destination }"
_MOST_IN_A_SUMMARY = 20


def print_named(verb: str, nodes: Iterable[str], edges: Iterable[Sequence[str]], total: int, is_whole: bool) -> None:
    """Print one line for each, or with `is_whole` false for the first few, and count the rest."""
    names = [*nodes, *(" > ".join(ends) for ends in edges)][: None if is_whole else _MOST_IN_A_SUMMARY]
    for name in names:
        print(f"{verb} {plain(name)}")
    if names and total > len(names):
        print(f"{verb} {total - len(names):,} more")


def print_lineage(verb: str, named: Mapping[str, Any], is_whole: bool) -> None:
    """Print the names of a `NAMED_LINEAGE`."""
    edges = [(edge["source"], edge["destination"]) for edge in named["edges"]]
    print_named(verb, named["nodes"], edges, named["nodeCount"] + named["edgeCount"], is_whole)


def amounts(named: Mapping[str, Any]) -> str:
    return f"{counted(named['nodeCount'], 'node')} and {counted(named['edgeCount'], 'edge')}"
