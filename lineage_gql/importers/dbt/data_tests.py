"""Which columns each generic or singular test names, of each table that it reads."""

from collections import defaultdict
from collections.abc import Iterable

from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.generic_tests import ColumnUse, Uses, is_plain, uses_in_arguments
from lineage_gql.importers.dbt.tables import Tables
from lineage_gql.model.entities import DataTest
from lineage_gql.model.kinds import Binding, DataTestKind
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.query.analysis import mappings_by_table

_FAIL_WITHOUT_COLUMN = (Binding.NAMED, Binding.FIXED_STAR)


def tests_by_node(tests: Iterable[Entry], tables: Tables) -> dict[TableName | str, list[DataTest]]:
    """Return the tests that read each table, by its `node_key`. Resolve the models first."""
    by_node = defaultdict(list)
    for test in tests:
        kind = DataTestKind.GENERIC if test.test_metadata else DataTestKind.SINGULAR
        for key, use in _uses(test, tables).items():
            described = test.unique_id, test.name, kind, test.original_file_path
            by_node[key].append(DataTest(*described, sorted(use.columns), use.is_complete))
    return by_node


def _uses(test: Entry, tables: Tables) -> Uses:
    """Go by the compiled SQL, and by the arguments for what that leaves in doubt."""
    uses = uses_in_arguments(test, tables)
    if is_plain(test) and all(use.is_complete for use in uses.values()):
        return uses  # most of a project's tests, and parsing them would take longer than its models do
    try:
        lineage = tables.analyse(test)
    except Unreadable:
        return uses

    in_sql: dict[TableName | str, set[str]] = defaultdict(set)
    for table, mappings in mappings_by_table(lineage).items():
        for entry in tables.meant_by(table, test):
            in_sql[entry.node_key].update(m.source_column for m in mappings if m.binding in _FAIL_WITHOUT_COLUMN)
    for key, columns in in_sql.items():
        if lineage.doubts:
            declared = uses.get(key, ColumnUse(set(), is_complete=False))
            uses[key] = ColumnUse(columns | declared.columns, declared.is_complete)
        else:
            uses[key] = ColumnUse(columns, is_complete=True)
    return uses
