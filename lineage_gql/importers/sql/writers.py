"""Which statements of a script make it a writer: those that it will run again, on tables that outlast it."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql import operations
from lineage_gql.sql.calls import is_harmless
from lineage_gql.sql.locations import is_place
from lineage_gql.sql.operations import CallRoutine, Effect, Write, with_full_names
from lineage_gql.sql.recorder import Passage
from lineage_gql.sql.syntax import is_marked_temporary, table_name, with_defaults

_RUNS_ONCE = operations.AddColumn | operations.DropColumn | operations.RenameColumn | operations.RetypeColumn


def writing_passages(
    passages: Sequence[Passage], made: Collection[TableName], gone: Collection[TableName]
) -> list[Passage]:
    """Return the statements of one source that write or call, with the temporary tables and variables that they need.

    A migration's backfill runs once, and so do the sample rows of a table that the import has `made`. They are left
    out, or no column that they name could ever be dropped.
    """
    steps = [with_full_names(step.operation, step.default) for passage in passages for step in passage.steps]
    migrated = {step.table for step in steps if isinstance(step, _RUNS_ONCE) and not getattr(step, "may_exist", False)}
    kept, temporary, shapes, writes = [], set(), set(), False
    for passage in passages:
        if any(isinstance(step.operation, operations.SetParent) for step in passage.steps):
            continue  # a partition is attached once
        is_needed = passage.text.upper().startswith("DECLARE")
        for use in passage.uses:
            write = use.operation
            if isinstance(write, CallRoutine) and not is_harmless(write.name) and write.name[-1] != "sp_rename":
                is_needed = writes = True
            if isinstance(write, operations.Refresh) and with_defaults(write.table, use.default) not in made:
                is_needed = writes = True
            if not isinstance(write, Write) or not write.verb or write.effect is Effect.LOCATES:
                continue
            table = table_name(write.target, use.default)
            if is_place(table):
                continue
            if write.is_temporary or table in temporary or is_marked_temporary(write.target):
                temporary.add(table)
                is_needed = True
            elif write.effect is not Effect.DEFINES and table not in migrated and table not in gone:
                shape = table, *write.columns
                if not (_is_constant(write) and (table in made or shape in shapes)):
                    shapes.add(shape)
                    is_needed = writes = True
        if is_needed:
            kept.append(passage)
    return kept if writes else []


def _is_constant(write: Write) -> bool:
    return write.effect is Effect.INSERTS and not (write.sources or (write.query and write.query.find(exp.Table)))
