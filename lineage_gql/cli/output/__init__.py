"""Answers as text, tables and diagrams. In every format a name stays text, whatever it holds."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import chain
from typing import Any, NamedTuple

from lineage_gql.cli.output import diagrams, markdown
from lineage_gql.cli.terminal import json_pieces, offer
from lineage_gql.model.names import common_name
from lineage_gql.model.text import csv_text, plain
from lineage_gql.secrets import mask

NAMED = "mcon objectId objectType displayName"  # the fields of a node that a report needs


class Format(StrEnum):
    TEXT = "text"
    TREE = "tree"  # the same as text
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    MERMAID = "mermaid"
    DOT = "dot"


class Report(NamedTuple):
    answer: Any
    title: str
    text: Sequence[str]
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: Mapping[Any, str]
    arrows: Sequence[tuple[Any, Any]]
    warnings: Sequence[str]
    full_rows: Iterable[Sequence[str]] | None = None  # for CSV, where `rows` are shortened for people

    def print(self, chosen: Format, max_length: int | None = None) -> None:
        print_with_warnings(self._written_as(chosen, max_length), self.warnings)

    def _written_as(self, chosen: Format, max_length: int | None) -> Iterator[str]:
        """Yield the text in pieces, so that a long JSON or CSV is never held whole."""
        match chosen:
            case Format.JSON:
                yield from json_pieces(self.answer)
            case Format.CSV:
                for row in chain([self.header], self.full_rows or self.rows):
                    yield csv_text([row], "\r\n")
            case Format.MARKDOWN:
                yield markdown.as_markdown(self.title, self.header, self.rows, self.warnings, max_length)
            case Format.MERMAID:
                yield diagrams.as_mermaid(self.labels, self.arrows) + "\n"
            case Format.DOT:
                yield diagrams.as_dot(self.labels, self.arrows) + "\n"
            case _:
                yield "".join(f"{plain(line)}\n" for line in self.text)


def print_with_warnings(pieces: Iterable[str], warnings: Sequence[str]) -> None:
    """Print an answer. Its warnings go to standard error, so that they show even when the rest is piped away."""
    for piece in pieces:
        offer(piece, sys.stdout)
    offer("".join(f"warning: {plain(mask(warning))}\n" for warning in warnings), sys.stderr)


def label(node: Mapping[str, Any]) -> str:
    return common_name(node["objectType"], node["objectId"], node["displayName"])
