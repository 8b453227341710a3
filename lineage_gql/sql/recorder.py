"""The operations and warnings of a script so far, and the place that is being read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from sqlglot import Dialect, exp
from sqlglot.dialects import TSQL

from lineage_gql.model.names import TableName
from lineage_gql.sql.dialects import cause_of
from lineage_gql.sql.operations import Effect, Statement, Unreadable, Write, narrowed
from lineage_gql.sql.procedural.routines import Call, Routine, Routines, fault_in, writes_of_call, writes_of_functions
from lineage_gql.sql.procedural.steps import Exit, Nesting
from lineage_gql.sql.procedural.variables import VALUE, Holder
from lineage_gql.sql.templates import Templates


class Recorder:
    def __init__(self, dialect: Dialect, templates: Templates) -> None:
        self._dialect = dialect
        self._templates = templates
        self._numbers = count()
        self._statements: list[Statement] = []
        self._calls: list[Call] = []
        self.routines = Routines()
        self.frames = Frames()
        self.label, self.line = "", 0
        self.default = TableName(None, None, "")  # has the database and schema in use
        self.is_alternative = False  # the text is one of several that a template may give
        self.warnings: list[str] = []
        self.unread: set[str] = set()  # the labels of sources with a statement that was not understood
        self.bare_queries: list[str] = []  # the places of SELECTs that write nothing

    @property
    def place(self) -> str:
        return f"{self.label}, line {self.line}".removeprefix(", ") if self.line else self.label or "sql"

    def add(self, write: Write) -> None:
        """Record a write, under the conditions that decide whether it runs."""
        frames, routine = self.frames, self.frames.routine
        if name := self._templates.unknown_in(write):
            cause = f"${{{name}}} has no known value; give it with --var {name}=VALUE, or in `variables`"
            write = write._replace(doubt=cause)
        if write.query:
            narrowed(write.query, frames.conditions())
        elif write.doubt:
            self.warnings.append(f"{self.place}: {write.doubt}")
        # T-SQL's `IF OBJECT_ID(...) IS NOT NULL DROP TABLE #t` is as good as a plain drop.
        is_scratch_drop = isinstance(self._dialect, TSQL) and write.effect is Effect.DROPS and write.is_temporary
        may_be_skipped = (routine is not None or frames.may_be_left) and not write.is_temporary
        may_not_run = write.is_conditional or self.is_alternative or frames.is_in_branch or may_be_skipped
        write = write._replace(is_conditional=may_not_run and not is_scratch_drop)
        statement = Statement(self.place, self.label, self.default, write)
        self._statements.append(statement)
        if routine:
            own_query = write.query and write.query.copy()  # the analysis changes a query in place
            routine.statements.append(statement._replace(write=write._replace(query=own_query)))
        if write.sources and write.effect is Effect.INSERTS and (decided := self.hold_conditions()):
            self.add(Write(write.target, Effect.INSERTS_BY_NAME, exp.Select().from_(decided.table())))

    def note_filled(self, table: exp.Expr) -> None:
        """Remember that the routine at hand fills a table with plain values, which its callers may give it."""
        if routine := self.frames.routine:
            routine.statements.append(
                Statement(self.place, self.label, self.default, Write(table, Effect.INSERTS, None))
            )

    def add_call(self, name: Sequence[str], passes_data: bool, given: Holder | None) -> None:
        """Record a call, whose routine may be defined later."""
        self._calls.append(Call(self.place, self.label, name, passes_data, given))
        if caller := self.frames.routine:
            caller.called.append(name)

    def hold(self, query: exp.Expr, columns: Sequence[str], doubt: str | None = None) -> Holder | None:
        """Keep a query's result in a new holder, unless it can take nothing from a table."""
        may_read = query.find(exp.Table, exp.Anonymous) or self.routines.calls_in(query)
        if not (may_read or doubt or self.frames.conditions()):
            return None
        fields = columns or (query.named_selects if isinstance(query, exp.Query) else ())
        holder = Holder(f"@ {next(self._numbers)}", None, tuple(name.lower() for name in fields))
        write = Write(holder.table(), Effect.DEFINES, query, columns, is_temporary=True, doubt=doubt)
        self.add(write._replace(takes_any_shape=not columns))
        return holder

    def hold_conditions(self) -> Holder | None:
        """Keep all that decides whether the statement at hand runs in one holder, if a table has a part in it."""
        holder = self.hold(exp.select("1"), [VALUE])
        return holder and holder._replace(column=VALUE)

    def finish(self) -> list[Statement]:
        """Return the statements, once every routine that they may call is known."""
        statements = []
        for statement in self._statements:
            statements += [*writes_of_functions(statement, self.routines), statement]
        for call in self._calls:
            statements += writes_of_call(call, self.routines)
            if fault := fault_in(call, self.routines.named(call.name)):
                self.give_up(call.place, call.label, Unreadable(fault))
        return list(self.routines.linked(statements))

    def give_up(self, place: str, label: str, error: Exception) -> None:
        """Record that a statement was not understood."""
        self.unread.add(label)
        self.warnings.append(f"{place}: not read: {self._templates.spelled(cause_of(error))}")
        if routine := self.frames.routine:
            routine.is_whole = False

    @contextmanager
    def warning_on_failure(self) -> Iterator[None]:
        """Give up on the statement at hand, whatever goes wrong in it."""
        try:
            yield
        except Exception as error:  # sqlglot raises more than its own errors on odd SQL
            self.give_up(self.place, self.label, error)


@dataclass(eq=False)
class Frame:
    """A block, branch, loop or routine that is being read."""

    nesting: Nesting
    first_step: int = 0
    routine: Routine | None = None
    label: str | None = None
    condition: Holder | None = None  # of all that decides whether the rest of it runs
    assigned: set[str] = field(default_factory=set)
    may_be_left: bool = False  # by a RETURN or the like that has been read


class Frames:
    """A stack whose first frame is the script itself."""

    def __init__(self) -> None:
        self._open = [Frame(Nesting.BLOCK)]

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._open)

    def push(self, frame: Frame) -> None:
        self._open.append(frame)

    def pop(self) -> None:
        self._open.pop()

    @property
    def innermost(self) -> Frame:
        return self._open[-1]

    @property
    def routine(self) -> Routine | None:
        return next((frame.routine for frame in reversed(self._open) if frame.routine), None)

    @property
    def is_at_top(self) -> bool:
        return len(self._open) == 1

    @property
    def is_in_loop(self) -> bool:
        return any(frame.nesting is Nesting.LOOP for frame in self._open)

    @property
    def is_in_branch(self) -> bool:
        return any(frame.nesting in (Nesting.BRANCH, Nesting.LOOP) for frame in self._open)

    @property
    def may_be_left(self) -> bool:
        return any(frame.may_be_left for frame in self._open)

    def conditions(self) -> list[exp.Expr]:
        """Return the values that decide whether the statement at hand runs."""
        return [frame.condition.value() for frame in self._open if frame.condition]

    def left_by(self, step: Exit, may_end_script: bool) -> list[Frame]:
        """Return the frames that an exit leaves, innermost first. One whose label is not known leaves all it can."""
        left = []
        for frame in reversed(self._open if may_end_script else self._open[1:]):
            left.append(frame)
            is_meant = frame.label == step.label if step.label else step.is_of_loop and frame.nesting is Nesting.LOOP
            if is_meant or frame.routine:
                break
        return left
