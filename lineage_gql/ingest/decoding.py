"""Text files as people save them."""

import codecs
import io
from typing import BinaryIO

from lineage_gql.errors import BadInput

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_BLOCK = 1 << 20


def open_text(file: BinaryIO) -> io.TextIOWrapper:
    """The file's text with its line ends as they are, read as it is needed."""
    if not file.seekable():  # a pipe, and finding the encoding takes a first pass
        file = io.BytesIO(file.read())
    for encoding in _likely_encodings(file.read(4096)):
        file.seek(0)
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            while block := file.read(_BLOCK):
                decoder.decode(block)
            decoder.decode(b"", final=True)
        except UnicodeError:
            continue
        file.seek(0)
        return io.TextIOWrapper(file, encoding, newline="")
    raise BadInput("is not text in UTF-8, UTF-16 or the Western Windows code page; save it as UTF-8")


def decode(content: bytes) -> str:
    with open_text(io.BytesIO(content)) as text:
        return text.read()


def _likely_encodings(start: bytes) -> list[str]:
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput("is a workbook or an archive, not text; save it as CSV or unpack it")
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return [encoding]
    if start.count(0) > len(start) // 4:
        return ["utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"]
    return ["utf-8", "cp1252"]
