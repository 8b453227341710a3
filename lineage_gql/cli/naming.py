"""Listing the nodes and edges that a write retires or brings back."""

from collections.abc import Iterable, Sequence

from lineage_gql.model.text import plain

_MOST_IN_A_SUMMARY = 20


def print_named(verb: str, nodes: Iterable[str], edges: Iterable[Sequence[str]], total: int, is_whole: bool) -> None:
    """Print one line for each, or with `is_whole` false for the first few, and count the rest."""
    names = [*nodes, *(" > ".join(ends) for ends in edges)][: None if is_whole else _MOST_IN_A_SUMMARY]
    for name in names:
        print(f"{verb} {plain(name)}")
    if names and total > len(names):
        print(f"{verb} {total - len(names):,} more")
