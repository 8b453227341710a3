"""Checking a scratch database against a stored graph. It only reads, from both."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lineage_gql.check.migration.rehearsal import Rehearsal, names_in
from lineage_gql.check.migration.run import judge, rehearse
from lineage_gql.check.migration.tagged_data import note_tagged_data
from lineage_gql.check.stored_graph import StoredGraph, note_blocked
from lineage_gql.check.verdict import Change, Obstacle, Verdict
from lineage_gql.check.warehouse.absent import Absent
from lineage_gql.check.warehouse.differences import Differences
from lineage_gql.check.warehouse.pairing import Pairing, live_objects
from lineage_gql.check.warehouse.stored import is_one_schema, readers_of, stood_for
from lineage_gql.errors import BadInput, some_of
from lineage_gql.importers.warehouse.batches import Warehouse
from lineage_gql.importers.warehouse.catalog import NameFilter
from lineage_gql.settings import Settings
from lineage_gql.sql.dialects import dialect_named, known_name
from lineage_gql.sql.operations import RetypeColumn


class Scope(NamedTuple):
    """Which stored objects a scratch database stands for."""

    resource: str | None = None
    database: str | None = None
    schemas: NameFilter = NameFilter()
    tables: NameFilter = NameFilter()


async def check_warehouse(
    graph: StoredGraph,
    scratch: Warehouse,
    base: Warehouse | None,
    scope: Scope,
    settings: Settings,
    tags: Sequence[str] = (),
) -> Verdict:
    """Return how a scratch database differs from the stored one, and what that hits."""
    scratch, base = _own_part(scratch, "URL"), base and _own_part(base, "--base")
    stored = await stood_for(graph, scratch, scope.resource, scope.database)
    by_schema, dialect = is_one_schema(scratch), known_name(scratch.dialect)
    default_schema = (stored.name if by_schema else None) or scratch.default_schema or ""
    pairing = Pairing(stored, live_objects(scratch, stored.name), default_schema.lower())
    before = live_objects(base, stored.name) if base else None
    absent = Absent(pairing, before, scope.schemas, scope.tables)
    differences = Differences(pairing, before, absent.dropped, None if by_schema else stored.name, dialect, settings)
    statements = differences.statements(await readers_of(graph, differences.altered))

    verdict = Verdict()
    if statements:
        names = [*names_in(statements), *(each.name for each in differences.altered)]
        rehearsal = await rehearse(graph, dialect_named(dialect), names, resource=stored.resource)
        rehearsal.play(statements)
        verdict = await judge(graph, rehearsal, has_run=True)
        verdict.refusals += _refused_in_production(rehearsal, pairing, verdict.changes)
        await note_blocked(graph, verdict, names)
        await note_tagged_data(graph, rehearsal, verdict, tags)
    verdict.add(await absent.judge(graph))
    if differences.uncompared:
        listed = some_of(sorted({key.short for key in differences.uncompared}))
        advice = "give --base, or run `lineage-gql import warehouse` on the real database"
        verdict.warnings.append(f"the definitions of {listed} could not be compared in full; {advice}")
    return verdict


def _refused_in_production(rehearsal: Rehearsal, pairing: Pairing, changes: Sequence[Change]) -> Iterator[Obstacle]:
    """Yield each new type that a view stands in the way of, which the scratch database lacks."""
    lacking = {stored.mcon for objects in pairing.missing.values() for stored in objects}
    for reason, place, column, statement, view in rehearsal.catalog.refusals:
        is_unseen = view and view.table and view.stored and view.stored.mcon in lacking
        if isinstance(statement.operation, RetypeColumn) and place and is_unseen:
            yield Obstacle(reason, [c for c in changes if (c.asset, c.column) == (place.name.object_id, column)])


def _own_part(scratch: Warehouse, option: str) -> Warehouse:
    """Leave out the other databases of a MySQL server, and refuse a database that was not read in full."""
    own = [scratch.default_schema] if is_one_schema(scratch) else None
    if unread := [
        f"the schema {name} was not read: {cause}" for name, cause in scratch.unread.items() if not own or name in own
    ]:
        raise BadInput("; ".join(unread), option)
    scratch = replace(scratch, schemas=[schema for schema in scratch.schemas if not own or schema.name in own])
    if not any(key.family == "relation" for key in live_objects(scratch, None)):
        raise BadInput("the scratch database has no tables; run the migrations on it first", option)
    return scratch
