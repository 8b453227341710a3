"""Text files as people save them."""

import codecs
import io
import re
import string
from itertools import islice
from typing import NamedTuple

import chardet

from lineage_gql.errors import BadInput, quoted

_UTFS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# One Windows code page for each alphabet. A few names cannot tell two Latin pages apart: `año` would become `ańo`.
_CODE_PAGES = ["cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874"]
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OPENING_LENGTH = 4096
_BEYOND_ASCII = re.compile(rb"[\x80-\xff][\x80-\xff]*[\t\n\r -~]{0,20}")  # not `+`, which `re` finds slower
_SIGNS = (string.digits + string.punctuation).encode()
_SIGNS_AS_LETTERS = bytes.maketrans(_SIGNS, b"a" * len(_SIGNS))
_LEAD_IN_LENGTH = 20
_MOST_PASSAGES = 1000
# Our formats have English keywords. Without some beside it, chardet takes `café` for Cyrillic or Hebrew.
_TYPICAL_WORDS = b"source,destination\n"
_REMEDY = "name its encoding with --encoding, or save it as UTF-8"


class Decoded(NamedTuple):
    text: str
    encoding: str  # as Python's codecs spell it


def codec_named(encoding: str) -> str:
    """Return Python's own name for a text encoding, such as `cp1251` for `Windows-1251`."""
    try:
        "a".encode(encoding)  # unlike the look-up, this refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        cause = f"{quoted(encoding)} is not a known encoding, such as utf-8, utf-16, cp1252 or shift_jis"
        raise BadInput(cause, "--encoding") from None
    return codecs.lookup(encoding).name


def decode(content: bytes, encoding: str | None = None) -> Decoded:
    """Read a file's bytes in the named encoding, or else in the likeliest. Line ends stay as they are."""
    if content.startswith(_WORKBOOK_SIGNATURES):
        raise BadInput("is a workbook or an archive, not text; save it as CSV or unpack it")
    codec = codec_named(_likeliest_encoding(content) if encoding is None else encoding)
    try:
        text = content.decode(codec).removeprefix("\ufeff")
    except UnicodeError as error:
        raise BadInput(f"is not text in {codec} ({_fault(error)}); {_REMEDY}") from None
    if encoding is not None:
        _check_named_encoding(content, text, codec)
    return Decoded(text, codec)


def lines_of(text: str) -> io.TextIOWrapper:
    """Return the lines with their ends as they are. `StringIO` would hold four bytes for each character."""
    content = io.BytesIO(text.encode(errors="surrogatepass"))
    return io.TextIOWrapper(content, "utf-8", "surrogatepass", newline="")


def _likeliest_encoding(content: bytes) -> str:
    excerpt = _excerpt(content)
    found = chardet.detect(excerpt, max_bytes=len(excerpt), include_encodings=[*_UTFS, *_CODE_PAGES])
    return found["encoding"] or "utf-8"  # it names none for binary data, which decoding then refuses


def _excerpt(content: bytes) -> bytes:
    """Return the passages on which encodings differ. chardet weighs only the start of what it is given."""
    if b"\0" in content[:_OPENING_LENGTH]:  # characters of several bytes each, which a cut would put out of step
        # chardet picks the byte order that gives more letters, and swapped digits would pass for Chinese.
        return content.translate(_SIGNS_AS_LETTERS)
    if content.isascii():  # which is far quicker to tell than a search for passages
        return b"\n"
    passages = []
    previous_end = 0
    for match in islice(_BEYOND_ASCII.finditer(content), _MOST_PASSAGES):
        start = max(previous_end, match.start() - _LEAD_IN_LENGTH)
        passages.append(_TYPICAL_WORDS + content[start : match.end()])
        previous_end = match.end()
    return b"".join(passages) + b"\n"


def _fault(error: UnicodeError) -> str:
    if isinstance(error, UnicodeDecodeError):
        line = error.object[: error.start].decode(errors="replace").count("\n") + 1
        return f"byte 0x{error.object[error.start]:02X} on line {line:,}"
    return str(error)


def _check_named_encoding(content: bytes, text: str, codec: str) -> None:
    """Refuse a mistake that decoding lets through, since most encodings make something of any bytes."""
    opening = text[:_OPENING_LENGTH]
    if content.startswith(codecs.BOM_UTF8) and not codec.startswith("utf-8"):
        raise BadInput(f"is not text in {codec} (it begins with the mark of UTF-8); leave out --encoding")
    # Every format that is imported has ASCII keywords or punctuation, and none has NUL.
    if "\0" in opening or (opening and not any(map(str.isascii, opening))):
        raise BadInput(f"is not text in {codec} (it would begin {quoted(opening, 12)}); {_REMEDY}")
