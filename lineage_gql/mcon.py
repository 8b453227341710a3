"""Mint and parse identifiers. All are pure functions, so every database and replica agrees on them."""

import hashlib
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple
from uuid import UUID, uuid5

from lineage_gql.errors import BadInput, quoted

DEFAULT_ACCOUNT_ID = "6c696e65-6167-4567-916c-000000000001"
RELATION_TYPES = frozenset({"table", "view", "external", "wildcard_table"})

_PREFIX = "MCON++"
_NAMESPACE = UUID("0f1b7c5e-52c4-4d0b-9d55-6c696e656167")
_NAMESPACE_BYTES = _NAMESPACE.bytes


class Mcon(NamedTuple):
    account_id: str
    resource_id: str
    object_type: str
    object_id: str


def fold(object_type: str, object_id: str) -> tuple[str, str]:
    """Relations are one whatever their letter case; every other type keeps its spelling."""
    folded_type = object_type.lower()
    return (folded_type, object_id.lower()) if folded_type in RELATION_TYPES else (object_type, object_id)


def mint(account_id: str, resource_id: str, object_type: str, object_id: str) -> str:
    return f"{_PREFIX}{account_id}++{resource_id}++{object_type}++{object_id}"


def mint_all(account_id: str, *columns: Iterable[str]) -> list[str]:
    """From columns of resources, types and ids."""
    return list(map("++".join, zip(repeat(f"{_PREFIX}{account_id}"), *columns)))


def looks_like_mcon(text: str) -> bool:
    return text.startswith(_PREFIX)


def parse(mcon: str, field: str = "mcon") -> Mcon:
    try:
        _, account_id, resource_id, object_type, object_id = mcon.split("++", 4)
        if looks_like_mcon(mcon) and object_type and object_id:
            return Mcon(str(UUID(account_id)), str(UUID(resource_id)), *fold(object_type, object_id))
    except ValueError:
        pass
    shape = mint("<account uuid>", "<resource uuid>", "<objectType>", "<objectId>")
    raise BadInput(f"{quoted(mcon)} is not an MCON, which reads {shape}", field)


def as_uuid(text: str) -> str | None:
    """The usual spelling of a UUID, or None when the text is not one."""
    try:
        return str(UUID(text))
    except ValueError:
        return None


def node_id(mcon: str) -> str:
    """A UUIDv5, spelt out here because `uuid5` takes four times as long and an import makes millions."""
    digits = hashlib.sha1(_NAMESPACE_BYTES + mcon.encode(), usedforsecurity=False).hexdigest()
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-5{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:32]}"


def edge_id(source_mcon: str, destination_mcon: str, edge_type: str) -> str:
    return hashlib.sha256(f"{source_mcon}\0{destination_mcon}\0{edge_type}".encode()).hexdigest()


def account_id(name: str) -> str:
    return str(uuid5(_NAMESPACE, f"account:{name}"))


def resource_id(account: str, name: str) -> str:
    return str(uuid5(UUID(account), name))
