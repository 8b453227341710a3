"""Verdicts made by hand."""

from lineage_gql.check.verdict import Change, ChangeKind, FailingTest, HitAsset, Verdict
from lineage_gql.model.kinds import Severity

RENAME = Change("db:s.stg_orders", "stg_orders", ChangeKind.COLUMN_RENAMED, "status", "state", "stg_orders.sql")
TEST = FailingTest("test.shop.not_null", "not_null", "GENERIC", "names status", RENAME.asset, ["bob"], "tests.yml")


def hit(name, severity=Severity.BREAKING, **fields):
    asset = HitAsset(f"db:s.{name}", "table", name, name, severity, "names status", [RENAME], file=f"{name}.sql")
    return asset._replace(**fields)


SAMPLE = Verdict(
    changes=[RENAME],
    assets=[hit("orders", owners=["ann"]), hit("sales", Severity.AFFECTED, through="db:s.orders")],
    tests=[TEST],
    warnings=["the catalog is missing"],
    rebuild=["stg_orders", "orders"],
)
