"""What a caller may have meant by a name that matches nothing."""

import difflib

from lineage_gql.model.names import name_parts
from lineage_gql.repository import lookup_keys
from lineage_gql.repository.reading.view import ReadView

_NEIGHBOURS = 25


async def near_names(view: ReadView, name: str) -> list[str]:
    """From the names that sort beside it or end like it, so a large graph costs no more."""
    text = name.lower()[-200:]
    last_part = name_parts(text)[-1]
    ending = last_part[len(last_part) // 2 - 1 :][-8:] or text
    containing, parameters = await view.nodes_containing(ending)
    live = "n.account_id = :account AND n.expire_at > :now"
    sources = [
        f"FROM nodes n WHERE {live} AND n.{column} {comparison} :{key} ORDER BY n.{column} {order}"
        for column, key in (("id_key", "relation_key"), ("id_key", "key"), ("name_key", "key"))
        for comparison, order in ((">=", "ASC"), ("<", "DESC"))
    ]
    if len(last_part) > 3:
        sources.append(f"{containing} AND {live}")
    found = await view.fetch(
        " UNION ".join(
            f"SELECT * FROM (SELECT n.object_id, n.name {source} LIMIT {_NEIGHBOURS}) AS near" for source in sources
        ),
        relation_key=lookup_keys.relation_key(text),
        key=lookup_keys.text_key(text),
        **parameters,
    )
    scored = sorted((-_likeness(text, object_id, name), object_id) for object_id, name in found)
    return list(dict.fromkeys(object_id for score, object_id in scored if -score >= 0.6))[:3]


def _likeness(text: str, object_id: str, name: str | None) -> float:
    parts = name_parts(text)
    spellings = [".".join(name_parts(object_id)[-len(parts) :]), (name or "").lower()]
    return max(difflib.SequenceMatcher(None, ".".join(parts), spelling[-200:]).ratio() for spelling in spellings)
