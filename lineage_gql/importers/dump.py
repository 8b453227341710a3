"""The lines of a dump as checked records."""

import codecs
from collections.abc import Iterable, Iterator
from typing import Any

from lineage_gql.errors import BadInput
from lineage_gql.model import dump
from lineage_gql.model.text import parse_json
from lineage_gql.model.validation import validated


def read_dump(lines: Iterable[bytes]) -> Iterator[dump.Record]:
    """The header, then each record. A file that stops short raises at its end."""
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    yield dump.Record(1, "header", _header(next(numbered, (1, b""))[1]))
    for count, (number, line) in enumerate(numbered):
        try:
            kind, fields = _record(parse_json(line, "it"))
        except BadInput as error:
            raise BadInput(str(error), f"line {number}") from None
        if kind == "end":
            if fields["records"] != count or next(numbered, None):
                raise BadInput(f"the dump should end here after {fields['records']:,} records", f"line {number}")
            return
        yield dump.Record(number, kind, fields)
    raise BadInput("the dump is cut short: its last line, `end`, is missing")


def _header(line: bytes) -> dump.Header:
    try:
        header = parse_json(line.removeprefix(codecs.BOM_UTF8), "it")
    except BadInput:
        header = None
    if not isinstance(header, dict) or header.get("format") != dump.FORMAT:
        raise BadInput("this is not a dump: `lineage-gql export` writes UTF-8 JSON Lines that begin with a header")
    version = header.get("version")
    if isinstance(version, bool) or not isinstance(version, int) or version < 1:
        raise BadInput("must be a whole number, 1 or more", "line 1: version")
    if version > dump.VERSION:  # every older format is read
        raise BadInput(f"the dump has format {version}, from a newer release; upgrade lineage-gql")
    return validated(dump.Header, header)


def _record(document: Any) -> tuple[str, Any]:
    if not (isinstance(document, dict) and len(document) == 1 and document.keys() <= dump.RECORDS.keys()):
        raise BadInput(f"must be an object with one of the keys {', '.join(dump.RECORDS)}")
    [(kind, fields)] = document.items()
    return kind, validated(dump.RECORDS[kind], fields)
