"""JSON documents as compressed text."""

import base64
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson

from lineage_gql.errors import TooLarge
from lineage_gql.model.batch import Batch, NodeWrite
from lineage_gql.model.facts import without_analysis
from lineage_gql.model.masking import masked
from lineage_gql.secrets import may_hold_secret

_MOST_BYTES = 64 * 1024 * 1024
_MOST_BYTES_OF_AN_IMPORT = 16 * _MOST_BYTES


def unpacked(text: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES)


def with_masked_definitions(batches: Sequence[Batch]) -> list[Batch]:
    """Mask inside the definitions that a client packed, which may be too old to have done so."""
    room = _MOST_BYTES_OF_AN_IMPORT

    def masked_definition(text: str) -> str:
        nonlocal room
        with suppress(ValueError, zlib.error):  # a damaged one is reported when it is read
            plain = unpacked(without_analysis(text))
            if (room := room - len(plain)) < 0:
                raise TooLarge(f"unpack to more than {_MOST_BYTES_OF_AN_IMPORT:,} bytes", "definitions")
            if may_hold_secret(plain) and (clean := masked(record := orjson.loads(plain))) != record:
                return Packer().pack(clean)  # without its analysis, which the next import makes again
        return text

    def masked_node(node: NodeWrite) -> NodeWrite:
        if not node.definitions:
            return node
        return replace(node, definitions={key: masked_definition(text) for key, text in node.definitions.items()})

    return [replace(batch, nodes=list(map(masked_node, batch.nodes))) for batch in batches]


class Packer:
    """Remembers what it unpacks, since an import packs most of the last one's documents again.

    Compressing them all anew would double the time that a second import takes to build its batch.
    """

    def __init__(self) -> None:
        self._texts: dict[bytes, str] = {}

    def unpack(self, text: str) -> Any:
        plain = unpacked(text)
        self._texts[plain] = text
        return orjson.loads(plain)

    def pack(self, document: object) -> str:
        plain = orjson.dumps(document, default=tuple)
        return self._texts.get(plain) or base64.b64encode(zlib.compress(plain)).decode()
