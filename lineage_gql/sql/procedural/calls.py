"""Calls of routines that write tables. What a call is given feeds those tables, in a way that is not followed."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.procedural.routines import Routine, Routines
from lineage_gql.sql.procedural.variables import Holder
from lineage_gql.sql.write import Effect, Statement, Write


class Call(NamedTuple):
    place: str
    label: str
    name: Sequence[str]
    passes_data: bool
    given: Holder | None  # of what its arguments read, and what decides whether it runs


def fault_in(call: Call, routines: Sequence[Routine]) -> str | None:
    """Say what is not followed of a call that may mean these routines."""
    name = ".".join(call.name)
    if not routines:
        return f"it calls {name}, which is not in the script"
    if call.passes_data or any(routine.results and not routine.header.is_function for routine in routines):
        return f"what goes into or out of {name} is not followed"
    return None


def writes_of_call(call: Call, routines: Routines) -> Iterator[Statement]:
    """Yield a write from what a procedure is given to each table that it writes."""
    if call.given:
        targets = routines.tables_written_by(routines.named(call.name))
        yield from _feeding(targets, call.given, call.place, call.label)


def writes_of_functions(statement: Statement, routines: Routines) -> Iterator[Statement]:
    """Yield a write from what a statement reads to each table that its functions write."""
    query = statement.write.query
    called = [routine for _, meant in routines.calls_in(query) for routine in meant]
    targets = routines.tables_written_by(called)
    if query and targets and query.find(exp.Table):
        given = Holder("@ arguments")
        yield statement._replace(write=Write(given.table(), Effect.DEFINES, query.copy(), is_temporary=True))
        yield from _feeding(targets, given, statement.place, statement.label)


def _feeding(
    targets: Iterable[tuple[exp.Expr, TableName]], given: Holder, place: str, label: str
) -> Iterator[Statement]:
    for target, default in targets:
        yield Statement(place, label, default, Write(target, Effect.INSERTS, None, sources=[given.table()]))
