"""Markdown, as GitHub reads it."""

import re
from collections.abc import Sequence

from lineage_gql.cli.terminal import plain

# An underscore within a word is no emphasis, and most names have one.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#!$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def as_markdown(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], warnings: Sequence[str]) -> str:
    lines = [f"**{_escaped(title)}**"]
    if rows:
        table = [header, ["---"] * len(header), *([_escaped(cell) for cell in row] for row in rows)]
        lines += ["", *(f"| {' | '.join(cells)} |" for cells in table)]
    for warning in warnings:
        lines += ["", f"> Warning: {_escaped(warning)}"]
    return "\n".join(lines)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", plain(text))
