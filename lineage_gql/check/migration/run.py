"""Checking a migration against a stored graph, which it only reads."""

from lineage_gql.check.migration.judgement import Judge
from lineage_gql.check.migration.rehearsal import Migration, Rehearsal
from lineage_gql.check.migration.stored_tables import StoredTables
from lineage_gql.check.stored_graph import StoredGraph, ask_about, note_blocked
from lineage_gql.check.verdict import Verdict
from lineage_gql.mcon import RELATION_TYPES
from lineage_gql.model.kinds import Severity


async def check_sql(graph: StoredGraph, migration: Migration, resource: str | None = None) -> Verdict:
    """Return what a migration changes and hits. With no resource, its tables are looked for in all."""
    stored = StoredTables(graph)
    await stored.load(migration.tables, migration.containers, resource)
    if migration.may_add_columns or migration.may_drop_views:
        await stored.load_readers(list(stored.by_mcon.values()), through_views=migration.may_drop_views)
    relations = [table for table in stored.by_mcon.values() if table.object_type in RELATION_TYPES]
    judge = Judge(Rehearsal(migration, relations))

    # A view that the migration defines may read a stored one that it breaks, and be read by others in turn.
    views = {table.mcon for table in relations if table.is_view}
    judgement, consumers, asked = judge.judge(), Verdict(), 0
    while len(judgement.questions) > asked:
        asked = len(judgement.questions)
        consumers = await ask_about(graph, judgement.questions, judgement.settled)
        judgement = judge.judge([a for a in consumers.assets if a.severity is Severity.BREAKING and a.mcon in views])

    verdict = Verdict(warnings=list(migration.warnings), truncated=not migration.is_whole)
    verdict.add(judgement.verdict)
    verdict.add(consumers)
    await note_blocked(graph, verdict, migration.tables)
    return verdict
