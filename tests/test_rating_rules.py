"""The subtle rating rules, judged by DuckDB: drop a column, add a row, and build every table again."""

import duckdb
import pytest

from tests.support.api import severities
from tests.support.sql import import_sql

SOURCES = "create table a(id int, x int); create table b(id int, x int);"
UNION = "select * from a union all select * from b"
MENTION = "with c as (select id, x from a) select id from c"


def rebuilt(queries):
    """Say of each table whether its build fails, or it builds without the new row, or it is fresh."""
    outcomes = {}
    with duckdb.connect() as engine:
        engine.execute(SOURCES)
        for name, query in queries.items():
            engine.execute(f"create table {name} as {query}")
        engine.execute("insert into a values (1, 1)")
        engine.execute("alter table a drop column x")
        for name, query in queries.items():
            try:
                engine.execute(f"create or replace table {name} as {query}")
                outcomes[name] = "fresh" if engine.table(name).fetchall() else "stale"
            except duckdb.BinderException:
                outcomes[name] = "fails"
    return outcomes


@pytest.mark.parametrize(("middle", "reader"), [(UNION, "select x from middle"), (MENTION, "select id from middle")])
def test_the_reader_of_a_table_that_no_longer_builds_goes_stale(api, middle, reader):
    queries = {"middle": middle, "reader": reader}
    import_sql(api, SOURCES + "".join(f"create table {n} as {query};" for n, query in queries.items()), "duckdb")

    assert rebuilt(queries) == {"middle": "fails", "reader": "stale"}
    assert severities(api.impact("a", columns=["x"])) == {"middle": "BREAKING", "reader": "AFFECTED"}


def test_a_union_that_loses_a_column_on_every_side_breaks_whoever_names_it(api):
    queries = {
        "starred": "select * from a",
        "middle": UNION.replace("from b", "from starred"),
        "reader": "select x from middle",
    }
    import_sql(api, SOURCES + "".join(f"create table {n} as {query};" for n, query in queries.items()), "duckdb")

    assert rebuilt(queries) == {"starred": "fresh", "middle": "fresh", "reader": "fails"}
    assert severities(api.impact("a", columns=["x"]))["reader"] == "BREAKING"
