"""Table names copied out of SQL."""

import re

_QUOTED_PART = re.compile(r"""(?<![^.])(?:"([^"]+)"|`([^`]+)`|\[([^][]+)])(?![^.])""")


def unquoted(name: str) -> str:
    """`"DB"."s".t` and `[db].[s].[t]` are the table that dbt and the SQL importer call db.s.t."""
    return _QUOTED_PART.sub(r"\1\2\3", name)
