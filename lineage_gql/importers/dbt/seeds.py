"""What a seed's file shows and dbt's artifacts do not: its columns, their types, and the content of a large one."""

import csv
import hashlib
import io
import re

from lineage_gql.errors import BadInput
from lineage_gql.importers.dbt.artifacts import Entry

_NULLS = ("", "null")
# The first that fits all of a column's values is the one that dbt gives it.
_TYPES = {
    "integer": re.compile(r"[-+]?\d+"),
    "double": re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?"),
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "timestamp": re.compile(r"\d{4}-\d\d-\d\d([ t]\d\d:\d\d[\d:.+z-]*)?"),
    "boolean": re.compile(r"true|false"),
}


def note_file(seed: Entry, text: str) -> None:
    """Give a seed what the text of its file shows."""
    delimiter = str(seed.config.get("delimiter") or ",")[0]
    if seed.checksum.get("name") == "path":
        seed.file_digest = hashlib.sha256(text.replace("\r\n", "\n").strip().encode(errors="replace")).hexdigest()
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        header = [name.strip() for name in next(rows, [])]
        seed.file_columns = dict.fromkeys(header)
        fitting: list[list[str] | None] = [None] * len(header)  # None until the column has a value
        for row in rows:
            for place, cell in enumerate(row[: len(header)]):
                if fitting[place] != [] and (value := cell.strip().lower()) not in _NULLS:
                    fitting[place] = [name for name in fitting[place] or _TYPES if _TYPES[name].fullmatch(value)]
    except csv.Error as error:
        raise BadInput(str(error)) from None
    for name, types in zip(header, fitting, strict=True):
        seed.file_columns[name] = None if types is None else next(iter(types), "text")
