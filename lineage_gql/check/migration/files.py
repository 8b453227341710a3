"""The conventions of migration tools: the order of their files, and the parts that undo a migration."""

import re
from pathlib import PurePath

_UNDOING_FILE = re.compile(r"U\d[\d._]*__.*|(.*\.)?(down|undo|rollback)\.sql", re.IGNORECASE)
_FLYWAY_VERSION = re.compile(r"V(\d[\d._]*)__.*")
# The marks of dbmate, goose, sql-migrate, Play and MyBatis.
_SECTION = re.compile(
    r"^[ \t]*(?:--|#)[- \t]*(?:migrate:[ \t]*|\+goose[ \t]+|\+migrate[ \t]+|!|//[ \t]*@)(?P<way>up|down|undo)s?\b",
    re.IGNORECASE | re.MULTILINE,
)


def undoes_a_migration(file: PurePath) -> bool:
    """Say whether a file is named as one that takes a migration back."""
    return bool(_UNDOING_FILE.fullmatch(file.name))


def running_order(file: PurePath) -> tuple[bool, list[int], list[str]]:
    """Return a sort key that puts version 2 before version 10, and Flyway's repeatable migrations last."""
    version = _FLYWAY_VERSION.fullmatch(file.name)
    numbers = [int(number) for number in re.findall(r"\d+", version[1])] if version else []
    padded = [re.sub(r"\d+", lambda number: number[0].zfill(20), part) for part in file.parts]
    return file.name.startswith("R__"), numbers, padded


def forward_part(text: str) -> tuple[str, bool]:
    """Return the SQL that applies a migration, on the same lines, and whether a `down` section was cut."""
    marks = list(_SECTION.finditer(text))
    ends = [*(mark.start() for mark in marks), len(text)]
    pieces, was_cut = [text[: ends[0]]], False
    for mark, end in zip(marks, ends[1:], strict=True):
        section = text[mark.start() : end]
        if mark["way"].lower() == "up":
            pieces.append(section)
        else:
            pieces.append("\n" * section.count("\n"))
            was_cut = True
    return "".join(pieces), was_cut
