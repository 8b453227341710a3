"""A file's bytes as text. Nothing is guessed, since a few names cannot tell one code page from another."""

import codecs
import re

import webencodings

from lineage_gql.errors import BadInput, quoted

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_REMEDY = "save it as UTF-8, or name its encoding with --encoding"


def codec_named(encoding: str | None) -> codecs.CodecInfo:
    """Look up any of Python's names for a text encoding. With no name it is UTF-8."""
    name = "utf-8" if encoding is None else encoding
    try:
        "a".encode(name)  # unlike the look-up, this refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        cause = f"{quoted(name)} is not a known encoding, such as utf-8, utf-16, cp1252 or shift_jis"
        raise BadInput(cause, "--encoding") from None
    return codecs.lookup(name)


def decode(content: bytes, codec: codecs.CodecInfo) -> str:
    """Read UTF-8 or UTF-16 where a byte order mark says so, and otherwise the codec."""
    if content.startswith(_WORKBOOK_SIGNATURES):
        raise BadInput("is a workbook or an archive, not text; save it as CSV or unpack it")
    content = content.removeprefix(codecs.BOM_UTF32_LE)  # it begins as UTF-16's mark does, and would pass for it
    text: str
    try:
        text, used = webencodings.decode(content, webencodings.Encoding(codec.name, codec), errors="strict")
    except UnicodeDecodeError as error:
        name = error.encoding if error.encoding.startswith("utf") else codec.name
        line = _last_line(error.object[: error.start].decode(name, errors="replace"))
        fault = f"byte 0x{error.object[error.start]:02X} on line {line:,}"
        raise BadInput(f"is not text in {name} ({fault}); {_REMEDY}") from None
    except UnicodeError as error:
        raise BadInput(f"is not text in {codec.name} ({error}); {_REMEDY}") from None

    # The wrong width decodes without an error. But no format of ours has NUL, and each has ASCII keywords.
    if "\0" in text:
        fault = f"a NUL on line {_last_line(text[: text.index(chr(0))]):,}, as in utf-16-le, utf-16-be or utf-32"
        raise BadInput(f"is not text in {used.name} ({fault}); {_REMEDY}")
    if text and not any(map(str.isascii, text)):
        raise BadInput(f"is not text in {used.name} (it would begin {quoted(text, 12)}); {_REMEDY}")
    return _tidied(text)


def _tidied(text: str) -> str:
    """End an old Mac's lines with LF, and drop what joining files leaves: marks, and the Ctrl-Z of Windows' `copy`."""
    return re.sub("\r(?!\n)", "\n", text).replace("\n\ufeff", "\n").removeprefix("\ufeff").removesuffix("\x1a")


def _last_line(text: str) -> int:
    return _tidied(text).count("\n") + 1
