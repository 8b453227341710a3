"""The text files of one import, and what it says of those that were not in a UTF."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lineage_gql.cli.files import reading
from lineage_gql.errors import quoted
from lineage_gql.ingest.decoding import codec_named, decode
from lineage_gql.ingest.extracted import Extracted

_WORD_BEYOND_ASCII = re.compile(r"(?<!\w)\w*+[^\x00-\x7f](?:\w|[^\x00-\x7f])*", re.ASCII)
_MOST_WORDS_KEPT = 1000


class _LegacyFile(NamedTuple):
    path: Path
    encoding: str
    words: list[str]  # those that another encoding would spell differently


class TextFiles:
    def __init__(self, encoding: str | None) -> None:
        self._encoding = None if encoding is None else codec_named(encoding)
        self._legacy_files: list[_LegacyFile] = []

    def read(self, path: Path) -> str:
        with reading(path):
            text, encoding = decode(path.read_bytes(), self._encoding)
        if not encoding.startswith("utf") and not text.isascii():
            words = [match[0] for match in islice(_WORD_BEYOND_ASCII.finditer(text), _MOST_WORDS_KEPT)]
            self._legacy_files.append(_LegacyFile(path, encoding, words))
        return text

    def notes(self, extracted: Extracted) -> list[str]:
        """Name the encoding of each file that was not in a UTF, with a name by which to judge it."""
        if not self._legacy_files:
            return []
        named = {word.lower() for name in _names_in(extracted) for word in _WORD_BEYOND_ASCII.findall(name)}
        advice = "" if self._encoding else "; that is a guess, so give --encoding if it looks wrong"
        notes = []
        for file in self._legacy_files:
            # An asset's name says more than a word of a comment, and a letter more than a dash.
            example = max(file.words, key=lambda word: (word.lower() in named, _has_letter_beyond_ascii(word)))
            notes.append(f"read {file.path} as {file.encoding}, in which it has {quoted(example, 60)}{advice}")
        return notes


def _names_in(extracted: Extracted) -> Iterator[str]:
    """Yield the ids of the imported nodes that have more than ASCII."""
    for batch in extracted.batches:
        yield from (ref.object_id for ref in batch.refs() if not ref.object_id.isascii())


def _has_letter_beyond_ascii(word: str) -> bool:
    return any(character.isalpha() and not character.isascii() for character in word)
