"""The scripts in tests/cases/impact. The first line of each gives a change and its whole, model-labelled answer."""

import re
from pathlib import Path

from tests.support.api import severities
from tests.support.sql import import_sql

SCRIPTS = sorted((Path(__file__).parents[1] / "cases" / "impact").iterdir())
DIALECTS = {".sql": "duckdb", ".tsql": "tsql"}


def test_each_script_gives_its_answer(api):
    found, expected = {}, {}
    for path in SCRIPTS:
        account, sql = api.in_new_account(), path.read_text(encoding="utf-8")
        change, table, column, ratings = re.match(r"-- (\w+) (\w+)\.(\w+):(.*)", sql).groups()
        warnings = import_sql(account, sql, DIALECTS[path.suffix])
        found[path.name] = severities(account.impact(table, columns=[column], changeType=change)), warnings
        expected[path.name] = dict(rating.split("=") for rating in ratings.split()), []
    assert found == expected
