"""The head's tests that would fail to run."""

from collections.abc import Iterator

from lineage_gql.check.dbt import failures
from lineage_gql.check.dbt.comparison import Comparison
from lineage_gql.check.dbt.effects import Fate, causes_at
from lineage_gql.check.verdict import FailingTest, Verdict
from lineage_gql.importers.dbt import describing
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.data_tests import tests_by_node
from lineage_gql.model.entities import ANY_COLUMN, DataTest


def judge_tests(comparison: Comparison) -> Verdict:
    verdict = Verdict()
    in_doubt = []
    for test in comparison.artifacts.manifest.tests():
        is_new = test.signature not in comparison.base.tests  # or edited
        for parent, use in _uses(comparison, test, is_new):
            if reason := _reason(comparison, parent, use, is_new):
                owners = [contact.owner for contact in describing.owners_of(parent, comparison.artifacts.manifest)]
                asset = comparison.object_id(parent)
                verdict.tests.append(FailingTest(use.unique_id, use.name, use.kind, reason, asset, owners, use.file))
                break
            if not use.columns_complete and comparison.fates.get(parent.unique_id, Fate()).lost:
                in_doubt.append(f"the test {use.name} reads {parent.name}, which loses a column, and may name it")
    verdict.warnings = in_doubt
    return verdict


def _uses(comparison: Comparison, test: Entry, is_new: bool) -> Iterator[tuple[Entry, DataTest]]:
    """Yield each table that a test reads, with the columns that it names there, unless nothing can have broken it."""
    definitions = comparison.head.definitions
    parents = definitions.tables.parents(test)
    fates = [comparison.fates.get(parent.unique_id) for parent in parents]
    if is_new or any(fate and (fate.lost or fate.failing or fate.reshaped) for fate in fates):
        failures.teach_parents(test, definitions)
        by_node = tests_by_node([test], definitions.tables)
        yield from ((parent, use) for parent in parents for use in by_node.get(parent.node_key, ()))


def _reason(comparison: Comparison, parent: Entry, use: DataTest, is_new: bool) -> str | None:
    fate, names = comparison.fates.get(parent.unique_id, Fate()), comparison.after(parent).names
    for column in use.columns:
        is_missing = parent.has_sql and names is not None and column.partition(".")[0].lower() not in names
        if causes_at(fate.lost, column) or (is_missing and (is_new or fate.reshaped) and column != ANY_COLUMN):
            return f"names {parent.name}.{column}"
    return f"reads {parent.name}, which fails" if fate.failing else None
