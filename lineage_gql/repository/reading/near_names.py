"""What a caller may have meant by a name that matches nothing."""

import difflib

from lineage_gql.model.names import name_parts
from lineage_gql.repository import lookup_keys
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import NODES, live

_NEIGHBOURS = 25
_LONGEST_COMPARED = 200
_LEAST_LIKENESS = 0.6
_MOST_SUGGESTED = 3


async def near_names(view: ReadView, name: str) -> list[str]:
    """Choose from the names that sort beside it or end like it, so a large graph costs no more."""
    text = name.lower()[-_LONGEST_COMPARED:]
    last_part = name_parts(text)[-1]
    ending = last_part[len(last_part) // 2 - 1 :][-8:] or text
    containing, parameters = await view.nodes_containing(ending)
    in_account = "n.account_id = :account"
    sources = [
        view.visible.from_live(NODES, f"{in_account} AND n.{column} {comparison} :{key}")
        + f" ORDER BY n.{column} {order}"
        for column, key in (("id_key", "relation_key"), ("id_key", "key"), ("name_key", "key"))
        for comparison, order in ((">=", "ASC"), ("<", "DESC"))
    ]
    if len(last_part) > 3:
        sources.append(f"{containing} AND {in_account} AND {live('n')}")
    found = await view.fetch(
        " UNION ".join(
            f"SELECT * FROM (SELECT n.object_id, n.name {source} LIMIT {_NEIGHBOURS}) AS near" for source in sources
        ),
        relation_key=lookup_keys.relation_key(text),
        key=lookup_keys.text_key(text),
        **parameters,
    )
    likeness: dict[str, float] = {}
    for object_id, shown in found:
        likeness[object_id] = max(likeness.get(object_id, 0), _likeness(text, object_id, shown))
    alike = sorted(object_id for object_id in likeness if likeness[object_id] >= _LEAST_LIKENESS)
    return sorted(alike, key=likeness.__getitem__, reverse=True)[:_MOST_SUGGESTED]


def _likeness(text: str, object_id: str, name: str | None) -> float:
    parts = name_parts(text)
    spellings = [".".join(name_parts(object_id)[-len(parts) :]), (name or "").lower()]
    return max(
        difflib.SequenceMatcher(None, ".".join(parts), spelling[-_LONGEST_COMPARED:]).ratio() for spelling in spellings
    )
