"""Texts of SQL as the writes that their statements make, in order. Every branch is read as if it ran."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.dialects import TSQL, DuckDB, Hive

from lineage_gql.ingest.sql.dialects import cause_of
from lineage_gql.ingest.sql.phrase import Phrase
from lineage_gql.ingest.sql.procedural import steps
from lineage_gql.ingest.sql.procedural.blocks import Blocks
from lineage_gql.ingest.sql.procedural.fragments import (
    assigned_in_projections,
    parse_statement,
    parse_value,
    reads_only_catalog,
    returned_by,
    single_value,
)
from lineage_gql.ingest.sql.procedural.routines import Routine, Routines
from lineage_gql.ingest.sql.procedural.steps import Nesting
from lineage_gql.ingest.sql.procedural.variables import VALUE, Holder, Variable, Variables
from lineage_gql.ingest.sql.statements.forms import writes_by_form
from lineage_gql.ingest.sql.statements.kinds import writes_of
from lineage_gql.ingest.sql.statements.restating import with_named_sources
from lineage_gql.ingest.sql.statements.session import after_search_path, after_use, with_plain_names
from lineage_gql.ingest.sql.templates import Templates
from lineage_gql.ingest.sql.write import Effect, Statement, Unreadable, Write, narrowed
from lineage_gql.model.names import TableName

_MOST_PASSES = 4  # of a loop whose variables carry values into its next turn
_HARMLESS_CALLS = ("dbms_output", "dbms_stats", "dbms_application_info", "raise_application_error", "pg_", "set_config")


class Source(NamedTuple):
    """One text of SQL, with what its names mean."""

    text: str
    label: str = ""  # for warnings
    default_database: str | None = None
    default_schema: str | None = None
    target: str | None = None  # the table that a bare SELECT defines


class _Call(NamedTuple):
    place: str
    label: str
    name: Sequence[str]
    passes_data: bool


@dataclass
class _Frame:
    """A block, branch, loop or routine that is being read."""

    nesting: Nesting
    first_step: int
    routine: Routine | None = None
    conditions: list[Holder] = field(default_factory=list)
    assigned: set[str] = field(default_factory=set)


class Reader:
    """Reads sources one after another, as one script."""

    def __init__(self, dialect: Dialect, values: Mapping[str, str], most_characters: int) -> None:
        self._dialect = dialect
        self._most_characters = most_characters
        self._templates = Templates(values, most_characters, reads_settings=isinstance(dialect, Hive))
        self._variables = Variables(dialect, values)
        self._routines = Routines()
        self._calls: list[_Call] = []
        self._numbers = count()
        self._statements: list[Statement] = []
        self._frames: list[_Frame] = []
        self._taken: list[tuple[int, steps.Step]] = []  # with their lines, for a loop to take again
        self._source, self._default, self._line = Source(""), TableName(None, None, ""), 0
        self._room = 0  # how many more characters of dynamic SQL the source may make
        self._is_alternative = False  # the text is one of several that a template may give
        self._is_repeating = False
        self.warnings: list[str] = []
        self.unread: set[str] = set()  # the labels of sources with a statement that was not understood
        self.bare_queries: list[str] = []  # the places of SELECTs that write nothing

    def read(self, source: Source) -> None:
        """Add the statements of a source."""
        self._source, self._line, self._room, self._taken = source, 0, self._most_characters, []
        database, schema = ((name or "").lower() or None for name in (source.default_database, source.default_schema))
        with self._warning_on_failure():
            texts, faults = self._templates.render(source.text)
            for fault in faults:
                self.give_up(self._place, source.label, Unreadable(fault))
            self._is_alternative = len(texts) > 1
            for text in texts:
                self._default, self._frames = TableName(database, schema, ""), []
                self._variables.start_source()
                self._read_text(text, first_line=1)
            if not self._line:
                self.warnings.append(f"{self._place}: holds no statement")

    def finish(self) -> list[Statement]:
        """Return the statements, once every routine that they may call is known."""
        for call in self._calls:
            routines, name = self._routines.named(call.name), ".".join(call.name)
            if not routines:
                self.give_up(call.place, call.label, Unreadable(f"it calls {name}, which is not in the script"))
            elif call.passes_data or any(r.results and not r.header.is_function for r in routines):
                self.give_up(call.place, call.label, Unreadable(f"what goes into or out of {name} is not followed"))
        return list(self._routines.linked(self._statements))

    def give_up(self, place: str, label: str, error: Exception) -> None:
        """Record that a statement was not understood."""
        self.unread.add(label)
        self.warnings.append(f"{place}: not read: {self._templates.spelled(cause_of(error))}")
        if self._routine:
            self._routine.is_whole = False

    @property
    def _place(self) -> str:
        label = self._source.label
        return f"{label}, line {self._line}".removeprefix(", ") if self._line else label or "sql"

    @property
    def _routine(self) -> Routine | None:
        return next((frame.routine for frame in reversed(self._frames) if frame.routine), None)

    @property
    def _is_in_branch(self) -> bool:
        return any(frame.nesting in (Nesting.BRANCH, Nesting.LOOP) for frame in self._frames)

    @contextmanager
    def _warning_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # sqlglot raises more than its own errors on odd SQL
            self.give_up(self._place, self._source.label, error)

    def _read_text(self, text: str, first_line: int) -> None:
        blocks = Blocks(self._dialect, declared=self._variables.known)
        for step in blocks.steps(text, first_line):
            self._take(blocks.line, step)

    def _take(self, line: int, step: steps.Step) -> None:
        self._line = line
        if any(frame.nesting is Nesting.LOOP for frame in self._frames) and not isinstance(step, steps.RunText):
            self._taken.append((line, step))
        with self._warning_on_failure():
            match step:
                case steps.Run(statement):
                    self._run(statement)
                case steps.RunText():
                    self._run_text(step)
                case steps.Call(name, arguments) if not name[0].startswith(_HARMLESS_CALLS):
                    self._calls.append(_Call(self._place, self._source.label, name, self._passes_data(arguments)))
                case steps.Bind(arguments) if self._passes_data(arguments):
                    raise Unreadable("what a prepared statement does with its arguments is not followed")
                case steps.Declare(names):
                    for variable in names:
                        self._variables.declare(variable)
                case steps.Assign():
                    self._assign(step)
                case steps.Return(value):
                    self._return(value)
                case steps.Decide(condition):
                    self._decide(condition)
                case steps.Enter():
                    self._enter(step)
                case steps.Leave():
                    self._leave()
                case steps.Skip(cause):
                    raise Unreadable(cause)

    def _enter(self, step: steps.Enter) -> None:
        self._frames.append(_Frame(step.nesting, len(self._taken), step.header and Routine(step.header)))
        if step.nesting in (Nesting.BLOCK, Nesting.ROUTINE):
            self._variables.known = self._variables.known.new_child()
        if step.header and step.header.result_table:
            table = Holder(step.header.result_table).table()
            self._add(Write(table, Effect.DEFINES, None, step.header.outputs, is_temporary=True))
        for name in [*step.header.parameters, *step.header.variable_outputs] if step.header else ():
            self._variables.declare(name)

    def _leave(self) -> None:
        frame = self._frames[-1]
        try:
            if frame.routine:
                self._routines.define(frame.routine)
                self._return_outputs(frame.routine)
            if frame.nesting is Nesting.LOOP and not self._is_repeating:
                self._repeat(frame)
        finally:
            self._frames.pop()
            if frame.nesting in (Nesting.BLOCK, Nesting.ROUTINE):
                self._variables.known = self._variables.known.parents
            else:
                self._variables.forget_texts(frame.assigned)

    def _repeat(self, loop: _Frame) -> None:
        """Read a loop again, so that what a variable takes in one turn reaches the statements of the next."""
        taken, self._is_repeating = self._taken[loop.first_step : -1], True
        end, carried = len(self._taken), steps.carried_assignments([step for _, step in taken])
        for _ in range(min(carried, _MOST_PASSES - 1)):
            for line, step in taken:
                self._take(line, step)
        del self._taken[end:]
        self._is_repeating = False
        if carried >= _MOST_PASSES:
            raise Unreadable("the loop carries too many values from turn to turn")

    def _run(self, phrase: Phrase) -> None:
        if changed := after_search_path(phrase.spelling, self._default):
            self._default = changed
        elif (writes := writes_by_form(phrase.tokens, phrase.text, self._dialect)) is not None:
            for write in writes:
                self._add(write)
        elif phrase.is_query and (assignments := assigned_in_projections(phrase, self._dialect)):
            names, query = assignments
            self._store(names, self._prepared(query), keeps_old_value=False)
        else:
            for statement in parse_statement(phrase, self._dialect, is_decided=bool(self._conditions())):
                self._run_parsed(self._prepared(statement))

    def _run_parsed(self, statement: exp.Expr) -> None:
        if isinstance(statement, exp.Use):
            self._default = after_use(statement, self._default, self._dialect)
        elif not isinstance(statement, exp.Query) or statement.find(exp.Into, exp.DML):
            for write in writes_of(statement):
                self._add(write)
        elif self._routine:
            if self._routine.header.is_function:
                self._add_result(statement)
        elif self._source.target:
            database, schema, table = TableName.parse(self._source.target)
            target = exp.table_(table, schema, database, quoted=True)
            self._add(Write(target, Effect.DEFINES, statement, takes_any_shape=True))
        else:
            self.bare_queries.append(self._place)

    def _run_text(self, step: steps.RunText) -> None:
        text = self._text_of(parse_value(step.expression, self._dialect))
        passes_data = step.arguments is not None and self._passes_data(step.arguments)
        if text is None or passes_data:
            self._mark_unknown(step.into)
            raise Unreadable("dynamic SQL is made only when it runs")
        self._room -= len(text) + 100
        if self._room < 0:
            raise Unreadable("there is too much dynamic SQL")
        if step.into:
            self._take(self._line, steps.Assign(step.into, Phrase.of(text, self._dialect.tokenize(text))))
        else:
            self._read_text(text, first_line=self._line - text.count("\n") * step.expression.is_string(0))

    def _passes_data(self, arguments: Phrase) -> bool:
        names = (name for token in arguments.tokens for name in (token.text.lower(), f"@{token.text.lower()}"))
        return "SELECT" in arguments.words or any(map(self._variables.holders_of, names))

    def _text_of(self, query: exp.Expr) -> str | None:
        value = single_value(query)
        text = self._variables.text_of(value) if value else None
        return text if len(text or "") <= self._most_characters else None

    def _assign(self, step: steps.Assign) -> None:
        names = [f"@{name}" for name in step.names] if isinstance(self._dialect, DuckDB) else step.names
        try:
            query = parse_value(step.value, self._dialect)
            text = None if step.keeps_old_value else self._text_of(query)
            query = self._prepared(query)
            if isinstance(query, exp.DML):
                self._run_parsed(query.copy())
                query = returned_by(query)
        except Exception:
            self._mark_unknown(names)
            raise
        if not names and query.find(exp.Anonymous) and query.find(exp.Table):
            raise Unreadable("what a function does with the rows that it is given is not followed")
        self._store(names, query, step.keeps_old_value, text)

    def _store(self, names: Sequence[str], query: exp.Expr, keeps_old_value: bool, text: str | None = None) -> None:
        is_row = len(names) == 1 and isinstance(query, exp.Query) and (len(query.selects) > 1 or query.is_star)
        columns = [] if is_row else [f"{VALUE}_{position}" for position in range(len(names))]
        holder = self._hold(query, columns) if names else None
        for position, name in enumerate(names):
            held = [holder if is_row else holder._replace(column=columns[position])] if holder else []
            earlier = self._variables.holders_of(name) if keeps_old_value or self._is_in_branch else []
            self._variables.assign(name, Variable([*earlier, *held], text))
            for frame in self._frames:
                frame.assigned.add(name)

    def _mark_unknown(self, names: Sequence[str]) -> None:
        """Make whatever uses these variables incomplete."""
        for name in names:
            holder = self._hold(exp.select("1"), [VALUE], doubt=f"what the variable {name} holds is not known")
            assert holder
            self._variables.assign(name, Variable([*self._variables.holders_of(name), holder._replace(column=VALUE)]))

    def _hold(self, query: exp.Expr, columns: Sequence[str], doubt: str | None = None) -> Holder | None:
        """Keep a query's result in a new holder, unless it can take nothing from a table."""
        may_read = query.find(exp.Table, exp.Anonymous) or self._routines.calls_in(query)
        if not (may_read or doubt or self._conditions()):
            return None
        fields = columns or (query.named_selects if isinstance(query, exp.Query) else ())
        holder = Holder(f"@ {next(self._numbers)}", None, tuple(name.lower() for name in fields))
        self._add(Write(holder.table(), Effect.DEFINES, query, columns, is_temporary=True, doubt=doubt))
        return holder

    def _decide(self, condition: Phrase) -> None:
        if not self._frames:
            return
        self._variables.forget_texts(self._frames[-1].assigned)
        if not condition:
            return
        query = self._prepared(parse_value(condition, self._dialect))
        if condition.is_query and condition.word() != "(":  # a loop's query decides by its rows alone
            query = exp.select(exp.Exists(this=query))
        reads_data = query.find(exp.Table, exp.Anonymous) and not reads_only_catalog(query)
        if reads_data and (holder := self._hold(query, [VALUE])):
            self._frames[-1].conditions = [holder._replace(column=VALUE)]  # which reads the earlier conditions

    def _conditions(self) -> list[exp.Expr]:
        return [holder.value() for frame in self._frames for holder in frame.conditions]

    def _return(self, value: Phrase) -> None:
        if value and self._routine and self._routine.header.is_function:
            self._add_result(self._prepared(parse_value(value, self._dialect)))

    def _return_outputs(self, routine: Routine) -> None:
        header = routine.header
        if header.result_table:
            self._add_result(exp.select("*").from_(Holder(header.result_table).table()))
        elif any(map(self._variables.holders_of, header.variable_outputs)):
            columns = [exp.column(name, quoted=True) for name in header.variable_outputs]
            self._add_result(self._prepared(exp.select(*columns)))

    def _add_result(self, query: exp.Expr) -> None:
        assert self._routine
        header = self._routine.header
        is_value = not header.returns_rows and isinstance(query, exp.Query) and len(query.selects) == 1
        if holder := self._hold(query, [VALUE] if is_value else header.outputs):
            self._routine.results.append(holder._replace(column=VALUE) if is_value else holder)

    def _prepared(self, statement: exp.Expr) -> exp.Expr:
        """Return a statement with its variables put in and its tables plainly named."""
        header = self._routine.header if self._routine else None
        self._templates.restore(statement)
        self._variables.put_into(statement, header)
        return with_named_sources(with_plain_names(statement), self._dialect)

    def _add(self, write: Write) -> None:
        routine = self._routine
        if name := self._templates.unknown_in(write):
            cause = f"${{{name}}} has no known value; give it with --var {name}=VALUE, or in `variables`"
            write = write._replace(doubt=cause)
            if not write.query:
                self.warnings.append(f"{self._place}: {cause}")
        if write.query:
            narrowed(write.query, self._conditions())
        # T-SQL's `IF OBJECT_ID(...) IS NOT NULL DROP TABLE #t` is as good as a plain drop.
        is_scratch_drop = isinstance(self._dialect, TSQL) and write.effect is Effect.DROPS and write.is_temporary
        may_not_run = self._is_alternative or self._is_in_branch or (bool(routine) and not write.is_temporary)
        write = write._replace(is_conditional=may_not_run and not is_scratch_drop)
        statement = Statement(self._place, self._source.label, self._default, write)
        self._statements.append(statement)
        if routine:
            # The analysis changes a query in place.
            routine.statements.append(
                statement._replace(write=write._replace(query=write.query and write.query.copy()))
            )
