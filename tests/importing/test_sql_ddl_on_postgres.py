"""PostgreSQL runs random DDL. `import sql` and `check sql` must end with its tables and columns, and its lineage.

Each column that is made with a default holds a number of its own, and queries only copy,
so a value tells where it is from.
"""

import asyncio
from collections import Counter
from itertools import count
from random import Random

import asyncpg
import networkx
import pytest

from lineage_gql import Settings
from lineage_gql.check.migration.rehearsal import Migration, Rehearsal
from lineage_gql.check.migration.stored_tables import StoredNode
from lineage_gql.importers.sql.script import Script
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.names import TableName
from lineage_gql.sql.reader import Source
from lineage_gql.sql.tables import StoredTable

SEEDS, STEPS = 40, 25
SCHEMAS = ["one", "two", "three"]
STORED = {"one.s": {"a": 1, "b": 2, "c": 3}, "two.u": {"d": 4, "e": 5}}
COLUMNS = f"""SELECT n.nspname || '.' || c.relname, c.relkind = 'v', a.attname, a.atthasdef FROM pg_class c
  JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
  WHERE n.nspname = ANY('{{{",".join(SCHEMAS)}}}') AND a.attnum > 0 AND NOT a.attisdropped ORDER BY 1, a.attnum"""


def base_table(name, values):
    columns = ", ".join(f"{column} int DEFAULT {value}" for column, value in values.items())
    return f"CREATE TABLE {name} ({columns}); INSERT INTO {name} DEFAULT VALUES;"


SETUP = "".join(f"CREATE SCHEMA {s};" for s in SCHEMAS) + "".join(base_table(*table) for table in STORED.items())


def statements(random, numbers, tables, views, schema_in_use):
    """Return one statement of each kind. PostgreSQL may refuse any of them."""

    def spelled(name):
        return name.removeprefix(f"{schema_in_use}.") if random.random() < 0.7 else name

    number, full_name, schema = next(numbers), random.choice(list(tables)), random.choice(SCHEMAS)
    table, columns, bare = spelled(full_name), tables[full_name], full_name.partition(".")[2]
    kind, other = "VIEW" if full_name in views else "TABLE", random.choice(list(tables))
    new, column, new_column = spelled(f"{schema}.t{random.randrange(6)}"), random.choice(columns), f"c{number % 7}"
    picked = random.sample(columns, random.randint(1, len(columns)))
    shown = ", ".join(f"{name} AS v{number}_{i}" if i % 2 else name for i, name in enumerate(picked))
    query = f"SELECT {shown} FROM {table}"
    return {
        "create": base_table(new, {"a": number, new_column: -number}),
        "copy": f"CREATE TABLE {new} AS {query};",
        "copy all": f"CREATE TABLE {new} AS SELECT * FROM {table};",
        "like": f"CREATE TABLE {new} (LIKE {table}); INSERT INTO {new} SELECT * FROM {table};",
        "view": f"CREATE VIEW {new} AS {query};",
        "add": f"ALTER TABLE {table} ADD COLUMN {new_column} int DEFAULT {number};",
        "drop column": f"ALTER TABLE {table} DROP COLUMN {column} CASCADE;" if len(columns) > 1 else "SELECT 1 / 0;",
        "rename column": f"ALTER {kind} {table} RENAME COLUMN {column} TO {new_column};",
        "retype": f"ALTER TABLE {table} ALTER {column} TYPE bigint;",
        "rename": f"ALTER {kind} {table} RENAME TO t{random.randrange(6)};",
        "swap": f"ALTER TABLE {table} RENAME TO aside; ALTER TABLE {other} RENAME TO {bare};"
        f"ALTER TABLE {full_name.replace(f'.{bare}', '.aside')} RENAME TO {other.partition('.')[2]};",
        "set schema": f"ALTER {kind} {table} SET SCHEMA {schema};",
        "drop": f"DROP {kind} {table} CASCADE;",
        "drop schema": f"DROP SCHEMA {schema} CASCADE; CREATE SCHEMA {schema};" if number % 3 == 0 else "SELECT 1 / 0;",
        "temporary": f"CREATE TEMP TABLE {bare} AS {query}; ALTER TABLE {bare} RENAME {picked[0]} TO kept;"
        f"CREATE TABLE {schema}.k{number} AS SELECT * FROM {bare}; DROP TABLE {bare};",
        "search path": f"SET search_path TO {schema};",
        "psql": "\\set ON_ERROR_STOP on",
    }


async def relations(connection):
    tables, views, roots = {}, set(), set()
    for table, is_view, column, has_default in await connection.fetch(COLUMNS):
        tables.setdefault(table, []).append(column)
        views |= {table} if is_view else set()
        roots |= {(table, column)} if has_default else set()
    return tables, views, roots


async def run_script(connection, seed, kinds_run):
    """Return a script that PostgreSQL took, with the tables, each column's value, and the columns that made values."""
    random, numbers, script, schema = Random(seed), count(10), ["SET search_path TO one;"], "one"
    await connection.execute(f"BEGIN; {SETUP} {script[0]}")
    tables, views, roots = await relations(connection)
    while tables and len(script) < STEPS:
        kind, sql = random.choice(list(statements(random, numbers, tables, views, schema).items()))
        try:
            await connection.execute(f"SAVEPOINT step; {'' if kind == 'psql' else sql}")
        except asyncpg.PostgresError:
            await connection.execute("ROLLBACK TO step")
            continue
        kinds_run[kind] += 1
        script.append(sql)
        schema = await connection.fetchval("SHOW search_path")
        tables, views, roots = await relations(connection)
    rows = {table: await connection.fetchrow(f"SELECT * FROM {table}") for table in tables}
    await connection.execute("ROLLBACK")
    values = {(table, column): value for table, row in rows.items() for column, value in row.items()}
    return "\n".join(script), tables, values, roots


async def run_scripts(url, kinds_run):
    connection = await asyncpg.connect(url, statement_cache_size=0)
    try:
        return [await run_script(connection, seed, kinds_run) for seed in range(SEEDS)]
    finally:
        await connection.close()


def imported(sql):
    extracted = Script([Source(SETUP + sql)], "postgres", ResourceRef.parse("default"), Settings()).extract({})
    assert extracted.warnings == [], sql
    tables = {n.ref.object_id: [c.name for c in n.columns] for batch in extracted.batches for n in batch.nodes}
    mappings = [
        ((edge.source.object_id, mapping.source_column), (edge.destination.object_id, mapping.destination_column))
        for batch in extracted.batches
        for edge in batch.edges
        for mapping in edge.columns
        if mapping.destination_column
    ]
    return tables, networkx.DiGraph(mappings)


def checked(sql):
    migration = Migration([Source(sql, "m.sql")], "postgres", {}, Settings())
    assert migration.warnings == [], sql
    stored = [
        StoredTable(TableName.parse(name), name, columns=dict.fromkeys(columns, "int"), has_all_columns=True)
        for name, columns in STORED.items()
    ]
    rehearsal = Rehearsal(migration.dialect, [StoredNode(table, table.mcon, table.mcon) for table in stored])
    rehearsal.play(migration.statements)
    assert rehearsal.catalog.refusals == [], sql
    return {place.name.dotted: list(place.table.columns) for place in rehearsal.places if place.table}


@pytest.mark.parametrize("database_url", ["postgres_url"], indirect=True)
def test_an_import_and_a_check_end_where_postgres_does(database_url):
    kinds_run = Counter()
    for sql, tables, values, roots in asyncio.run(run_scripts(database_url, kinds_run)):
        imported_tables, lineage = imported(sql)
        assert imported_tables == tables, sql
        assert checked(sql) == tables, sql
        assert set(lineage) <= set(values), sql
        assert all(values[source] == values[made] for source, made in lineage.edges), sql
        lineage.add_nodes_from(roots)
        for root in roots:
            copies = {column for column, value in values.items() if value == values[root]}
            assert {root, *networkx.descendants(lineage, root)} == copies, sql
    assert len(kinds_run) == len(statements(Random(0), count(), {"a.b": ["c"]}, set(), "a"))
