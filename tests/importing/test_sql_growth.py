"""The work of analysing SQL grows no faster than the SQL. Work is counted in calls, not timed."""

import sys

import pytest

from lineage_gql import Settings
from lineage_gql.importers.sql.script import Script
from lineage_gql.model.batch import ResourceRef
from lineage_gql.sql.reader import Source
from tests.support.growing_sql import QUERIES, SCRIPTS, columns_of

SHAPES = {name: lambda n, query=query: f"create table o as {query(n)}" for name, query in QUERIES.items()} | SCRIPTS


def calls_to_analyse(sql, size):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        script = Script([Source(sql, "test")], "duckdb", ResourceRef(), Settings())
        known = {ref: columns_of(ref.object_id.rpartition(".")[2], size) for ref in script.tables()}
        script.extract({ref: columns for ref, columns in known.items() if columns})
    finally:
        sys.setprofile(None)
    assert not script.unread, script.warnings
    return calls


@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_sql_takes_under_six_times_the_work(shape):
    calls_to_analyse(SHAPES[shape](3), 3)  # fills the caches
    small, large = (calls_to_analyse(SHAPES[shape](size), size) for size in (40, 160))
    assert large / small < 6
