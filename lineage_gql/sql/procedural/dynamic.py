"""Dynamic SQL whose known words show that it changes no column and moves no data, whatever names are put in."""

import re

from lineage_gql.sql.procedural.variables import HOLE

_NAME = rf'[\w$#.\[\]"`{HOLE}]+'
_IF = r"(?:IF (?:NOT )?EXISTS )?"
# Migration tools must look up the name of a default's constraint in SQL Server before they can drop its column.
_HARMLESS = re.compile(
    rf"ALTER TABLE {_IF}(?:ONLY )?{_NAME} (?:WITH \w+ )?"
    rf"(?:(?:DROP|VALIDATE|CHECK|NOCHECK) CONSTRAINT|DROP (?:INDEX|KEY|FOREIGN KEY)|(?:EN|DIS)ABLE TRIGGER)"
    rf" {_IF}{_NAME}"
    rf"|ALTER (?:\w+ ){{1,2}}{_NAME} OWNER TO {_NAME}"
    rf"|DROP (?:INDEX|STATISTICS) {_IF}{_NAME}(?: ON {_NAME})?"
    rf"|ALTER INDEX {_NAME}(?: ON {_NAME})? (?:REBUILD|REORGANIZE)"
    rf"|ALTER SEQUENCE {_NAME} RESTART(?: WITH {_NAME})?"
    rf"|(?:ANALYZE|VACUUM|REINDEX|UPDATE STATISTICS)(?: \w+)? {_NAME}"
    r"|(?:GRANT|REVOKE|COMMENT ON) .*",
    re.IGNORECASE,
)


def is_harmless_text(sketch: str) -> bool:
    """Say whether each statement of a sketch is harmless. A HOLE is taken for a name only where one must stand."""
    statements = [" ".join(statement.split()) for statement in sketch.split(";") if statement.strip()]
    return bool(statements) and all(map(_HARMLESS.fullmatch, statements))
