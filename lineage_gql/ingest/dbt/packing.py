"""JSON documents as compressed text."""

import base64
import zlib
from typing import Any

import orjson

_MOST_BYTES = 64 * 1024 * 1024


def unpacked(text: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES)


class Packer:
    """Remembers what it unpacks, since an import packs most of the last one's documents again."""

    def __init__(self) -> None:
        self._texts: dict[bytes, str] = {}

    def unpack(self, text: str) -> Any:
        plain = unpacked(text)
        self._texts[plain] = text
        return orjson.loads(plain)

    def pack(self, document: object) -> str:
        plain = orjson.dumps(document, default=tuple)
        return self._texts.get(plain) or base64.b64encode(zlib.compress(plain)).decode()
