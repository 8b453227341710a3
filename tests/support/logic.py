"""Compare the fingerprints of two queries over a few small tables."""

import sqlglot
from sqlglot import Dialect

from lineage_gql.sql.fingerprint.digest import KnownTable, fingerprint

COLUMNS = {"t": ["id", "a", "b", "s"], "u": ["id", "a", "c"], "v": ["id", "d"]}


def logic_of(sql, dialect="duckdb", columns=COLUMNS, former_names=None):
    """Fingerprint a query. A table that is not among `columns` has unknown ones."""

    def table_called(name):
        return KnownTable(name.table, columns.get(name.table), former_names or {})

    return fingerprint(sqlglot.parse_one(sql, dialect=dialect), Dialect.get_or_raise(dialect), table_called)


def changes(before, after):
    """Return the names of the columns that both have and that differ, and "rows" if those do."""
    digests = {column.name: column.digest for column in before.columns}
    changed = {column.name for column in after.columns if digests.get(column.name, column.digest) != column.digest}
    return changed | ({"rows"} if before.rows != after.rows else set())
