"""Answers as text, tables and diagrams. In every format a name stays text, whatever it holds."""

import sys
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from lineage_gql.cli.reports import diagrams, markdown
from lineage_gql.cli.terminal import json_text, offer
from lineage_gql.model.names import common_name
from lineage_gql.model.text import csv_text, plain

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

    def print(self, chosen: Format, max_length: int | None = None) -> None:
        print_with_warnings(self._written_as(chosen, max_length), self.warnings)

    def _written_as(self, chosen: Format, max_length: int | None) -> str:
        match chosen:
            case Format.JSON:
                return json_text(self.answer) + "\n"
            case Format.CSV:
                return csv_text([self.header, *self.rows], "\r\n")
            case Format.MARKDOWN:
                return markdown.as_markdown(self.title, self.header, self.rows, self.warnings, max_length)
            case Format.MERMAID:
                return diagrams.as_mermaid(self.labels, self.arrows) + "\n"
            case Format.DOT:
                return diagrams.as_dot(self.labels, self.arrows) + "\n"
            case _:
                return "".join(f"{plain(line)}\n" for line in self.text)


def print_with_warnings(answer: str, warnings: Sequence[str]) -> None:
    """Print an answer. Its warnings go to standard error, so that they show even when the rest is piped away."""
    offer(answer, sys.stdout)
    offer("".join(f"warning: {plain(warning)}\n" for warning in warnings), sys.stderr)


def label(node: Mapping[str, Any]) -> str:
    return common_name(node["objectType"], node["objectId"], node["displayName"])
