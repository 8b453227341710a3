"""One column's mappings out of a long list, through the index `column_links`.

The index only spares reading: it gives every mapping that may be wanted, and `StoredMappings` decides which are.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from lineage_gql.graph.mappings import Wanted
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.rows import EdgeClaimKey

_NAME_LENGTH = 200
_MARK = "\t"  # which JSON never holds
_PLACEHOLDER = re.compile(rf"{_MARK}(\d+)")
_LIST = ("source_id", "destination_id", "edge_type", "producer_id", "output_id")
_IN_RANGES = """FROM ROWS(:keys, node bigint, low text, high text) AS given
    JOIN_IN_ORDER column_links l ON l.source_id = given.node AND l.name BETWEEN given.low AND given.high"""


def placeholder_or(mappings: str, output_id: str = "0") -> str:
    """Return SQL for a list of the claim `e`, or for a placeholder if the index has that list."""
    same_claim = " AND ".join(f"l.{name} = e.{name}" for name in _LIST[:-1])
    is_list = f"{same_claim} AND l.output_id = {output_id} AND l.name = '' AND l.place = -1"
    return f"coalesce((SELECT '{_MARK}' || l.output_id FROM column_links l WHERE {is_list}), {mappings})"


def has_placeholder(stored: str) -> bool:
    return _MARK in stored


async def fill_placeholders(
    view: ReadView, stored: Mapping[EdgeClaimKey, str], wanted: Mapping[int, Wanted]
) -> dict[EdgeClaimKey, str]:
    """Put in each placeholder's place the mappings of its list that may be wanted of the claim's source."""
    ranges = [(node, *ends) for node in sorted({claim[0] for claim in stored}) for ends in _ranges(wanted[node])]
    *of_list, places, mappings = await view.columns([*_LIST, "place", "mapping"], _IN_RANGES, ranges)
    lists: dict[tuple[int, ...], dict[int, str]] = defaultdict(dict)
    for key, place, mapping in zip(zip(*of_list, strict=True), places, mappings, strict=True):
        lists[key][place] = mapping

    def filled(claim: EdgeClaimKey, text: str) -> str:
        parts = _PLACEHOLDER.split(text)
        for index in range(1, len(parts), 2):
            found = lists[*claim, int(parts[index])]
            parts[index] = f"[{','.join(map(found.__getitem__, sorted(found)))}]"
        return "".join(parts)

    return {claim: filled(claim, text) for claim, text in stored.items()}


def _ranges(wanted: Wanted) -> Iterator[tuple[str, str]]:
    for name in filter(None, wanted.names):
        low = name[:_NAME_LENGTH]
        yield low, f"{low}/" if f"{name}." in wanted.beginnings else low  # a slash sorts right after the dot
