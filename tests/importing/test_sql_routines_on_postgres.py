"""PostgreSQL runs each routine with one column changed at a time. Those that change `t` must be its lineage."""

import asyncio

import asyncpg
import pytest

from lineage_gql import Settings
from lineage_gql.importers.sql.script import Script
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.entities import UNUSED
from lineage_gql.model.kinds import Completeness
from lineage_gql.sql.reader import Source

TABLES = """CREATE TABLE s (a int, b int); CREATE TABLE u (c int, d int); CREATE TABLE t (x int, y int);
  INSERT INTO s VALUES (1, 2), (3, 4); INSERT INTO u VALUES (5, 6), (7, 8);"""
COLUMNS = ["s.a", "s.b", "u.c", "u.d"]
FILL = "INSERT INTO t (x) SELECT a FROM s"
IS_LARGE = "(SELECT max(c) FROM u) > 50"
WRITER = "CREATE PROCEDURE put(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t (x) VALUES (n); END $$;"


def block(body, declarations=""):
    return f"DO $$ DECLARE {declarations} BEGIN {body} END $$;"


def function(signature, body):
    return f"CREATE FUNCTION {signature} LANGUAGE plpgsql AS $$ BEGIN {body} END $$;"


ROUTINES = {
    "return": block(f"IF {IS_LARGE} THEN RETURN; END IF; {FILL};"),
    "return ends one block": block(f"IF {IS_LARGE} THEN RETURN; END IF;") + FILL,
    "notice": block(f"IF {IS_LARGE} THEN RAISE NOTICE 'large'; END IF; {FILL};"),
    "caught error": block(f"IF {IS_LARGE} THEN RAISE 'large'; END IF; {FILL}; EXCEPTION WHEN others THEN NULL;"),
    "handler": block(f"IF NOT {IS_LARGE} THEN RAISE 'small'; END IF; EXCEPTION WHEN others THEN {FILL};"),
    "exit after the write": block(f"FOR i IN 1..3 LOOP {FILL}; EXIT WHEN {IS_LARGE}; END LOOP;"),
    "exit an outer loop": block(
        f"<<o>> FOR i IN 1..2 LOOP FOR j IN 1..2 LOOP EXIT o WHEN {IS_LARGE}; END LOOP; {FILL}; END LOOP;"
    ),
    "continue": block(
        "FOR r IN SELECT * FROM s LOOP IF r.b > 50 THEN CONTINUE; END IF; INSERT INTO t VALUES (r.a); END LOOP;",
        "r record;",
    ),
    "found": block(f"PERFORM 1 FROM u WHERE c > 50; IF NOT FOUND THEN {FILL}; END IF;"),
    "row count": block(
        "DELETE FROM u WHERE d > 50; GET DIAGNOSTICS row_count = ROW_COUNT; INSERT INTO t VALUES (row_count);",
        "row_count int;",
    ),
    "cursor": block(
        "OPEN k; LOOP FETCH k INTO n; EXIT WHEN NOT FOUND; INSERT INTO t VALUES (n); END LOOP;",
        "n int; k CURSOR FOR SELECT a FROM s WHERE b < 50;",
    ),
    "case": block(f"CASE WHEN {IS_LARGE} THEN NULL; ELSE {FILL}; END CASE;"),
    "early result": function("f() RETURNS int", f"IF {IS_LARGE} THEN RETURN 0; END IF; RETURN 1;")
    + "INSERT INTO t SELECT f()",
    "early output": function("f(OUT n int)", "n := (SELECT max(a) FROM s); IF true THEN RETURN; END IF; n := 0;")
    + "INSERT INTO t SELECT f()",
    "perform": function("w(n int) RETURNS void", "INSERT INTO t VALUES (n);") + block("PERFORM w(a) FROM s;"),
    "call in a branch": WRITER + block(f"IF {IS_LARGE} THEN CALL put(1); END IF;"),
    "call with a variable": WRITER + block("SELECT max(b) INTO n FROM s; CALL put(n);", "n int;"),
    "call through another": WRITER
    + "CREATE PROCEDURE pass(n int) LANGUAGE plpgsql AS $$ BEGIN CALL put(n); END $$;"
    + block("CALL pass(n);", "n int := (SELECT max(d) FROM u);"),
}


async def columns_that_change_t(url, sql):
    connection = await asyncpg.connect(url)

    async def rows_after(change):
        await connection.execute(f"BEGIN; {TABLES} {change}; {sql}")
        rows = await connection.fetch("SELECT * FROM t ORDER BY x, y")
        await connection.execute("ROLLBACK")
        return rows

    try:
        unchanged = await rows_after("")
        changes = {column: "UPDATE {0} SET {1} = {1} + 100".format(*column.split(".")) for column in COLUMNS}
        return {column for column, change in changes.items() if await rows_after(change) != unchanged}
    finally:
        await connection.close()


def columns_that_feed_t(sql):
    """Return those whose values count, and on an incomplete edge those that are only named as well."""
    script = Script([Source(TABLES + sql)], "postgres", ResourceRef.parse("default"), Settings())
    edges = [edge for batch in script.extract({}).batches for edge in batch.edges if edge.destination.object_id == "t"]
    return {
        f"{edge.source.object_id}.{mapping.source_column}"
        for edge in edges
        for mapping in edge.columns
        if mapping.transformation != UNUSED or edge.completeness is Completeness.PARTIAL
    }


@pytest.mark.parametrize("database_url", ["postgres_url"], indirect=True)
def test_the_lineage_of_a_routine_is_what_postgres_shows(database_url):
    shown = {name: asyncio.run(columns_that_change_t(database_url, sql)) for name, sql in ROUTINES.items()}
    assert all(shown.values())
    assert {name: columns_that_feed_t(sql) for name, sql in ROUTINES.items()} == shown
