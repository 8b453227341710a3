"""Playing a text of SQL on a catalog, with no storage."""

from lineage_gql.model.names import TableName
from lineage_gql.sql.catalog import Catalog
from lineage_gql.sql.dialects import dialect_named
from lineage_gql.sql.operations import Unread, Write
from lineage_gql.sql.reader import Reader, Source


def play(catalog, sql, schema="one"):
    reader = Reader(catalog.dialect, {}, 1_000_000)
    reader.read(Source(sql, "m.sql", default_schema=schema))
    for statement in map(catalog.resolve, reader.recorder.as_run()):
        write = statement.operation
        assert not isinstance(write, Unread), (write, sql)
        has_query = isinstance(write, Write) and write.query
        catalog.play(statement, catalog.trace(write.query.copy(), statement.default) if has_query else None)
    return catalog


def catalog_of(schema_sql, dialect="postgres"):
    catalog = play(Catalog([], dialect_named(dialect)), schema_sql)
    assert catalog.refusals == []
    catalog.settle()
    return catalog


def columns_by_table(catalog):
    return {place.name.dotted: list(place.table.columns) for place in catalog.places if place.table}


def named(name):
    return TableName(None, "one", name)
