"""`impact` against what DuckDB does to generated projects. LINEAGE_GQL_TEST_PROJECTS sets how many are tried."""

import os
from collections import Counter

import duckdb
import pytest

from lineage_gql import Settings
from tests.support.api import in_process, severities
from tests.support.sql import import_sql
from tests.support.sql_projects import SOURCES, Project

pytestmark = pytest.mark.slow

PROJECTS = int(os.environ.get("LINEAGE_GQL_TEST_PROJECTS", "18"))
ENOUGH = {"BREAKING": {"BREAKING"}, "AFFECTED": {"BREAKING", "AFFECTED"}}
CHANGES = [
    (change, table, column)
    for change in ("DELETION", "DATA_CHANGE")
    for table, columns in SOURCES.items()
    for column in columns
]


def test_impact_misses_nothing_and_seldom_cries_wolf(sqlite_path, clock):
    too_safe, breaking, needless = [], Counter(), Counter()
    with in_process(Settings(database=sqlite_path), clock) as application:
        for seed in range(PROJECTS):
            with duckdb.connect(config={"threads": 1}) as connection:
                project, api = Project(seed, connection), application.in_new_account()
                assert import_sql(api, project.script, "duckdb") == [], project.script
                for change, table, column in CHANGES:
                    earned = project.after(change, table, column)
                    rated = severities(api.impact(table, columns=[column], changeType=change))
                    for model in project.models:
                        truth, rating = earned.get(model.name), rated.get(model.name)
                        if truth and rating not in ENOUGH[truth]:
                            too_safe.append(f"seed {seed}, {change} of {table}.{column}: {model.name} is {truth}")
                        if rating == "BREAKING":
                            kind = "forgiven" if model.is_forgiven else "other"
                            breaking[kind] += 1
                            needless[kind] += truth != "BREAKING"
    for kind, count in breaking.items():
        print(f"{kind} queries: {needless[kind]} of {count} BREAKING ratings were needless")
    assert too_safe == []
    assert needless["other"] < 0.02 * breaking["other"]
