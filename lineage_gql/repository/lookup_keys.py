"""Index keys for finding a node by name. Case is folded here, because the databases fold differently."""

from collections.abc import Iterable
from itertools import islice

from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.names import name_parts

# Sorts before all text, so `orders` in every schema comes just before `orders_daily`.
JOINT = "\x01"
# A key only narrows the candidates, so it can be cut to what any index takes.
_LONGEST = 256
_TRIGRAMS_ASKED = 3
_LAST_CHARACTER = "\U0010ffff"


def text_key(text: str) -> str:
    return text.lower()[:_LONGEST]


def relation_key(name: str) -> str:
    """Join the name's parts, last first, so that `table` and `schema.table` are prefixes of `db.schema.table`."""
    return (JOINT.join(reversed(name_parts(name))) + JOINT)[:_LONGEST]


def id_key(object_type: str, object_id: str) -> str:
    return relation_key(object_id) if object_type in RELATION_TYPES else text_key(object_id)


def name_key(name: str | None) -> str | None:
    return text_key(name) if name else None


def search_form(text: str) -> str:
    """Fold the text for searching. People type `db.schema.table` for `db:schema.table`."""
    return text.lower().replace(":", ".")


def search_text(object_id: str, name: str | None) -> str:
    text, named = search_form(object_id), search_form(name or "")
    return text if named in text else f"{text}\n{named}"


def end_of_range(prefix: str) -> str:
    return prefix + _LAST_CHARACTER


def rarest_trigrams(trigrams: Iterable[str], sample: str) -> list[str]:
    """Choose the trigrams to ask the index for. A common one narrows little, and its list grows with the graph."""
    return sorted(dict.fromkeys(islice(trigrams, 500)), key=sample.count)[:_TRIGRAMS_ASKED]
