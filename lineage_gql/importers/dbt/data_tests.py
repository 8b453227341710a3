"""Which columns each generic or singular test names, of each table that it reads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_gql.importers.dbt.artifacts import Entry, Free, strings_in
from lineage_gql.importers.dbt.tables import Tables
from lineage_gql.model.entities import ANY_COLUMN, DataTest
from lineage_gql.model.kinds import DataTestKind
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable

_BUILT_IN = {"unique", "not_null", "accepted_values", "relationships"}
# The tests of dbt_utils that name no column but those in the arguments below.
_OF_DBT_UTILS = {
    *("accepted_range", "at_least_one", "cardinality_equality", "equal_rowcount", "equality", "expression_is_true"),
    *("fewer_rows_than", "mutually_exclusive_ranges", "not_accepted_values", "not_constant", "not_empty_string"),
    *("not_null_proportion", "recency", "relationships_where", "sequential_values", "unique_combination_of_columns"),
}
# Arguments that are SQL over the tested table, and over the one that it is compared with.
_ON_TESTED = (
    *("column_name", "where", "condition", "from_condition", "row_condition", "expression", "min_value", "max_value"),
    *("combination_of_columns", "compare_columns", "group_by_columns", "column_list", "column_A", "column_B"),
    *("lower_bound_column", "upper_bound_column", "partition_by"),
)
_ON_COMPARED = ("field", "to_condition", "compare_columns", "group_by_columns")
_BARE_NAME = re.compile(r"[^\W\d]\w*")
_QUOTED = re.compile(r"""["']([^"']+)["']""")


class _ColumnUse(NamedTuple):
    columns: set[str]
    is_complete: bool


_Uses = dict[TableName | str, _ColumnUse]  # by the `node_key` of each table that a test reads


def tests_by_node(tests: Iterable[Entry], tables: Tables) -> dict[TableName | str, list[DataTest]]:
    """Return the tests that read each table, by its `node_key`. Resolve the models first."""
    by_node = defaultdict(list)
    for test in tests:
        kind = DataTestKind.GENERIC if test.test_metadata else DataTestKind.SINGULAR
        for key, use in _uses(test, tables).items():
            found = DataTest(test.unique_id, test.name, kind, file=test.original_file_path)
            by_node[key].append(found._replace(columns=sorted(use.columns), columns_complete=use.is_complete))
    return by_node


def _uses(test: Entry, tables: Tables) -> _Uses:
    """Go by the compiled SQL, and by the arguments for what that leaves in doubt."""
    uses = _uses_in_arguments(test, tables)
    if _is_built_in(test) and all(use.is_complete for use in uses.values()):
        return uses  # most of a project's tests, and parsing them would take longer than its models do
    try:
        lineage = tables.analyse(test)
    except Unreadable:
        return uses

    needed: dict[TableName, set[str]] = {table: set() for table in lineage.tables}
    for table, column in lineage.named | lineage.fixed:
        needed[table].add(column)
    in_sql: dict[TableName | str, set[str]] = defaultdict(set)
    for table, columns in needed.items():
        for entry in tables.meant_by(table, test):
            in_sql[entry.node_key] |= columns
    for key, columns in in_sql.items():
        if lineage.doubts:
            declared = uses.get(key, _ColumnUse(set(), is_complete=False))
            uses[key] = _ColumnUse(columns | declared.columns, declared.is_complete)
        else:
            uses[key] = _ColumnUse(columns, is_complete=True)
    return uses


def _is_built_in(test: Entry) -> bool:
    """Say whether it is one of dbt's own four tests, and not a project's own macro of that name."""
    if test.test_metadata is None or test.test_metadata.name not in _BUILT_IN:
        return False
    own_macro = f"macro.dbt.test_{test.test_metadata.name}"
    is_own = own_macro in test.depends_on.macros or not test.depends_on.macros
    return is_own and test.test_metadata.namespace in (None, "dbt")


def _uses_in_arguments(test: Entry, tables: Tables) -> _Uses:
    """Return a use for each of the test's dependencies. Those of a singular test are empty and incomplete."""
    parents = tables.parents(test)
    uses = {parent.node_key: _ColumnUse(set(), is_complete=False) for parent in parents}
    tested = _tested(test, parents)
    if test.test_metadata is None or tested is None:
        return uses

    arguments = {"column_name": test.column_name} | test.test_metadata.arguments
    is_of_dbt_utils = test.test_metadata.namespace == "dbt_utils" and test.test_metadata.name in _OF_DBT_UTILS
    is_known = _is_built_in(test) or is_of_dbt_utils
    on_tested, on_compared = _sql_by_table(test.test_metadata.name, arguments)
    on_tested += strings_in(test.config.get("where"))
    others = [parent for parent in parents if parent is not tested]
    # With no other table, `field` is of the tested one: a key into itself, or the column of `recency`.
    uses[tested.node_key] = _use(on_tested if others else on_tested + on_compared, tables, is_known)
    if len(others) == 1 and others[0].node_key != tested.node_key:
        names_other_table = "to" in arguments or "compare_model" in arguments
        uses[others[0].node_key] = _use(on_compared, tables, is_known and names_other_table)
    elif others:
        uses[tested.node_key] = uses[tested.node_key]._replace(is_complete=False)
    return uses


def _tested(test: Entry, parents: list[Entry]) -> Entry | None:
    """Find the table that the test is declared on. A source's tests, and older ones, have no `attached_node`."""
    candidates = [parent for parent in parents if parent.unique_id == test.attached_node] or parents
    if len(candidates) > 1 and test.test_metadata:
        call = str(test.test_metadata.arguments.get("model"))
        names = set(_QUOTED.findall(call))
        sources = [parent for parent in parents if parent.source_name in names]
        others = [parent for parent in parents if parent.resource_type != "source"]
        candidates = [parent for parent in (sources if "source(" in call else others) if parent.name in names]
    return candidates[0] if len(candidates) == 1 else None


def _sql_by_table(test_name: str, arguments: Free) -> tuple[list[str], list[str]]:
    """Return the arguments' SQL over the tested table, and over the one that it is compared with."""
    arguments = dict(arguments)
    if test_name == "expression_is_true" and arguments.get("column_name"):  # the expression goes on from the column
        arguments["expression"] = f"{arguments['column_name']} {arguments.get('expression')}"
    if test_name == "equality" and not arguments.get("compare_columns"):
        arguments["compare_columns"] = ANY_COLUMN
    on_tested = list(strings_in([arguments.get(name) for name in _ON_TESTED]))
    return on_tested, list(strings_in([arguments.get(name) for name in _ON_COMPARED]))


def _use(expressions: Iterable[str], tables: Tables, is_complete: bool) -> _ColumnUse:
    columns: set[str] = set()
    for sql in filter(str.strip, expressions):
        try:
            columns.update(_columns_in(sql, tables))
        except (SqlglotError, Unreadable, RecursionError):
            is_complete = False
    return _ColumnUse(columns, is_complete)


def _columns_in(sql: str, tables: Tables) -> Iterator[str]:
    if sql == ANY_COLUMN or _BARE_NAME.fullmatch(sql):
        yield sql.lower()
        return
    if "{{" in sql or "{%" in sql:
        raise Unreadable("it is a template")
    for statement in tables.parse(f"select {sql}"):
        for column in statement.find_all(exp.Column):
            if column.parent_select is statement:
                yield ".".join(part.name for part in column.parts).lower()
        if statement.find(exp.From):
            raise Unreadable("the columns in a subquery may be of either table")
