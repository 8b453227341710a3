"""Verdicts made by hand, and how a gate ends on one."""

import typer

from lineage_gql.check.verdict import Change, ChangeKind, FailingTest, HitAsset, Verdict
from lineage_gql.cli.gate import Gate
from lineage_gql.cli.output import Format
from lineage_gql.client import Where
from lineage_gql.errors import LineageError
from lineage_gql.model.kinds import Severity

RENAME = Change("db:s.stg_orders", "stg_orders", ChangeKind.COLUMN_RENAMED, "status", "state", "stg_orders.sql")
TEST = FailingTest("test.shop.not_null", "not_null", "GENERIC", "names status", RENAME.asset, ["bob"], "tests.yml")


def hit(name, severity=Severity.BREAKING, **fields):
    asset = HitAsset(f"db:s.{name}", "table", name, name, severity, "names status", [RENAME], file=f"{name}.sql")
    return asset._replace(**fields)


def ending(verdict, fail_on=None, url=None, accept=(), output=Format.TEXT):
    """Return the exit status, or the error's message."""
    try:
        Gate(fail_on, (), accept, url, False, None, output, None).conclude(Where(None, None, None), verdict)
    except typer.Exit as end:
        return end.exit_code
    except LineageError as error:
        return str(error)
    return 0


SAMPLE = Verdict(
    changes=[RENAME],
    assets=[hit("orders", owners=["ann"]), hit("sales", Severity.AFFECTED, through="db:s.orders")],
    tests=[TEST],
    warnings=["the catalog is missing"],
    rebuild=["stg_orders", "orders"],
)
