"""Which of dbt's unit tests no longer fit their models. `dbt build` skips a model whose unit test fails."""

import csv
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_gql.check.dbt import failures
from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.check.verdict import ChangeKind, FailingTest, Obstacle, Verdict
from lineage_gql.importers.dbt import describing, jinja
from lineage_gql.importers.dbt.artifacts import Entry, Fixture, UnitTest
from lineage_gql.sql.operations import Unreadable


def add_unit_tests(pr: PullRequest, verdict: Verdict) -> None:
    for test in pr.artifacts.manifest.unit_tests.values():
        model = pr.head.entries.get(test.tested)
        if model is None:
            continue
        is_new = test.signature not in pr.base.tests  # or edited
        if not (is_new or any(key in pr.effects for key in (model.unique_id, *model.depends_on.nodes))):
            continue
        if reason := next(_misfits(pr, test, model), None):
            owners = [contact.owner for contact in describing.owners_of(model, pr.artifacts.manifest)]
            failing = FailingTest(test.unique_id, test.name, "unit", reason, asset=pr.object_id(model))
            touched = (pr.effects[key] for key in (model.unique_id, *model.depends_on.nodes) if key in pr.effects)
            causes = pr.as_listed({change for effects in touched for change in (*effects.reshaped, *effects.own)})
            verdict.tests.append(failing._replace(owners=owners, file=test.original_file_path, changes=causes))
        elif (old := pr.old(model)) and (not is_new or old.digests is None):
            verdict.unjudged += _other_results(pr, test, model)


def _misfits(pr: PullRequest, test: UnitTest, model: Entry) -> Iterator[str]:
    parents = [entry for entry in pr.head.definitions.tables.parents(model) if entry.resource_type != "function"]
    inputs = {jinja.Reading({}).sql(f"{{{{ {fixture.input} }}}}"): fixture for fixture in test.given}
    are_inputs_known = not any(jinja.UNKNOWN in name for name in inputs)
    lineage = failures.lineage_of(model, pr.head.definitions)
    for parent in parents:
        fixture = inputs.get(parent.placeholder)
        if fixture is None:
            if are_inputs_known and parent.node_key in lineage.mappings:
                yield f"gives no rows for {parent.name}, which {model.name} reads"
        elif fixture.format != "sql":
            yield from _missing(pr, parent, fixture)
        elif (given := _columns(pr, fixture)) is not None:
            needed = [name.partition(".")[0] for name in lineage.named_columns(parent.node_key) or ()]
            yield from (
                f"gives no {parent.name}.{name}, which {model.name} names" for name in needed if name not in given
            )
    asks_if_incremental = "macro.dbt.is_incremental" in model.depends_on.macros
    if asks_if_incremental and "is_incremental" not in (test.overrides.get("macros") or ()):
        yield f"does not override is_incremental, which {model.name} calls"
    if (own := inputs.get(jinja.THIS)) and own.format != "sql":
        yield from _missing(pr, model, own)
    yield from _missing(pr, model, test.expect)
    expected, made = _columns(pr, test.expect), pr.after(model).names
    if test.expect.format == "sql" and expected and made:  # which must have every column
        yield from (f"does not expect {model.name}.{name}" for name in made if name not in expected)


def _missing(pr: PullRequest, table: Entry, fixture: Fixture) -> Iterator[str]:
    # A catalog may be stale, so only SQL and a seed's own file prove that a column is not there.
    names = pr.after(table).names if table.has_sql or table.file_columns else None
    lost = pr.effects.get(table.unique_id, Effects()).lost
    for name in _columns(pr, fixture) or ():
        if name in lost or (names and name not in names):
            yield f"names {table.name}.{name}"


def _other_results(pr: PullRequest, test: UnitTest, model: Entry) -> Iterator[Obstacle]:
    """Doubt a test that expects what it did before, of a model that computes it in another way."""
    expected = _columns(pr, test.expect)
    changes = [
        change
        for change in pr.effects.get(model.unique_id, Effects()).own
        if change.kind is ChangeKind.ROW_LOGIC_CHANGED
        or (change.kind is ChangeKind.COLUMN_LOGIC_CHANGED and (expected is None or change.column in expected))
    ]
    if changes:
        reason = f"the unit test {test.name} is as it was, and may fail on the new logic of {model.name}; run it"
        yield Obstacle(reason, changes, test.original_file_path)


def _columns(pr: PullRequest, fixture: Fixture) -> list[str] | None:
    """Return the columns that a fixture names, or None where its SQL does not show them."""
    if isinstance(fixture.rows, list):
        return list(dict.fromkeys(name.lower() for row in fixture.rows for name in row))
    if fixture.format != "sql":
        return [name.strip().lower() for name in next(csv.reader((fixture.rows or "").strip().splitlines()[:1]), [])]
    with suppress(SqlglotError, Unreadable, RecursionError):
        for query in pr.head.definitions.tables.parse(fixture.rows or ""):
            if isinstance(query, exp.Query) and not query.is_star:
                return [name.lower() for name in query.named_selects]
    return None
