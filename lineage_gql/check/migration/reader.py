"""A migration's files as the actions that running them takes, in order. Every branch is read as if it ran."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlglot import exp

from lineage_gql.check.migration.files import forward_part
from lineage_gql.check.migration.operations import Action, ChangeSomehow, Operation
from lineage_gql.check.migration.statements import operations_of, sp_rename, subject_of
from lineage_gql.check.migration.wording import Wording
from lineage_gql.errors import BadInput
from lineage_gql.model.names import TableName
from lineage_gql.secrets import mask
from lineage_gql.settings import Settings
from lineage_gql.sql.dialects import cause_of, dialect_named
from lineage_gql.sql.limits import StatementLimit
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.parsing import parse_statement, parse_value, single_value
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.procedural import steps
from lineage_gql.sql.procedural.blocks import Blocks
from lineage_gql.sql.procedural.variables import Variable, Variables
from lineage_gql.sql.reader import Source
from lineage_gql.sql.statements.names import after_search_path, after_use
from lineage_gql.sql.templates import Templates

_HARMLESS_CALL = re.compile(
    r"dbms_(output|stats|application_info)|raise_application_error|pg_\w+|set_config|(set|next|curr)val"
    r"|sp_\w+extendedproperty|sp_refresh\w+|sp_(get|release)applock|create_hypertable"
)
# How Alembic and Prisma drop a default in SQL Server, whose name they must look up.
_DROPS_CONSTRAINT = re.compile(r"\(?\s*N?'alter table [^';]+ drop constraint ?'\s*\+\s*@\w+\s*\)?", re.IGNORECASE)
_WRITES = ("INSERT", "UPDATE", "DELETE", "MERGE")
_MOST_NESTED_CALLS = 16


@dataclass
class _Frame:
    """A block, branch or loop that is being read."""

    nesting: steps.Nesting
    has_condition: bool = False
    has_reached_else: bool = False
    assigned: set[str] = field(default_factory=set)

    @property
    def is_fallback(self) -> bool:
        """Say whether it runs only if something else did not, as an ELSE or an exception handler does."""
        return self.nesting is steps.Nesting.BRANCH and (self.has_reached_else or not self.has_condition)

    def start_arm(self, condition: Phrase) -> None:
        self.has_reached_else = self.has_condition
        self.has_condition |= bool(condition)


class Migration:
    """Reads sources one after another. The body of a routine counts where the routine is called."""

    def __init__(
        self, sources: Iterable[Source], dialect: str | None, values: Mapping[str, str], settings: Settings
    ) -> None:
        self.dialect = dialect_named(dialect)
        self.actions: list[Action] = []
        self.warnings: list[str] = []
        self.is_whole = True  # every statement was understood
        self._most_characters = settings.max_sql_bytes
        self._templates = Templates(values, self._most_characters, reads_settings=False)
        self._variables = Variables(self.dialect, values)
        self._routines: dict[str, list[steps.Step]] = {}
        self._frames: list[_Frame] = []
        self._file, self._line, self._default = "", 0, TableName(None, None, "")
        self._room, self._nested_calls = 0, 0
        for source in sources:
            settings.enforce("max_sql_bytes", len(source.text.encode(errors="replace")), "bytes", source.label)
            self._read(source)

    def _read(self, source: Source) -> None:
        self._file, self._line, self._room = source.label, 0, self._most_characters
        database, schema = ((name or "").lower() or None for name in (source.default_database, source.default_schema))
        forward, has_down_section = forward_part(source.text)
        if has_down_section:
            self.warnings.append(f"{self._file}: its `down` section was skipped")
        warnings_before = len(self.warnings)
        with self._reporting_failure():
            with StatementLimit(self._file):
                texts, faults = self._templates.render(mask(forward))
            for fault in [*faults, *(["which branch of the template runs is not known"] if texts[1:] else [])]:
                self._give_up(fault)
            for text in texts:
                self._default, self._frames = TableName(database, schema, ""), []
                self._variables.start_source()
                self._take_all(self._numbered_steps(text))
        if not self._line and len(self.warnings) == warnings_before:
            raise BadInput("holds no statement", self._file)

    def _numbered_steps(self, text: str) -> Iterator[steps.Step]:
        blocks = Blocks(self.dialect, declared=self._variables.known)
        for step in blocks.steps(text):
            self._line = blocks.line
            yield step
        if not self._line and self.dialect.tokenize(text.replace(";", " ")):
            self._line = blocks.line  # it has statements, such as COMMIT, that make no step

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # sqlglot raises more than its own errors on odd SQL
            self._give_up(cause_of(error))

    def _give_up(self, cause: str) -> None:
        self.is_whole = False
        place = f"{self._file}, line {self._line}" if self._line else self._file
        self.warnings.append(f"{place}: not read: {self._templates.spelled(cause)}")

    def _take_all(self, remaining: Iterator[steps.Step]) -> None:
        for step in remaining:
            if isinstance(step, steps.Enter) and step.header:
                self._routines.setdefault(step.header.name[-1], []).extend(_until_leave(remaining))
            else:
                with self._reporting_failure(), StatementLimit(self._file):
                    self._take(step)

    def _take(self, step: steps.Step) -> None:
        match step:
            case steps.Run(statement):
                self._run(statement)
            case steps.RunText(expression):
                self._run_text(expression)
            case steps.Call(name, arguments):
                self._call(name, arguments)
            case steps.Perform(query):
                self._perform(query)
            case steps.Assign():
                self._assign(step)
            case steps.Return(value):
                self._call_functions_in(value)
            case steps.Enter(nesting):
                self._frames.append(_Frame(nesting))
            case steps.Decide(condition) if self._frames:
                self._variables.forget_texts(self._frames[-1].assigned)
                self._frames[-1].start_arm(condition)
                self._call_functions_in(condition)
            case steps.Leave():
                frame = self._frames.pop()
                if frame.nesting is not steps.Nesting.BLOCK:
                    self._variables.forget_texts(frame.assigned)
            case steps.Skip(cause):
                raise Unreadable(cause)

    def _run(self, phrase: Phrase) -> None:
        if changed := after_search_path(phrase.spelling, self._default):
            self._default = changed
        elif phrase.word() == "SP_RENAME":  # the first statement of a batch needs no EXEC
            self._call(*phrase.name())
        elif phrase.word() == "USE":
            use = parse_statement(phrase, self.dialect, is_decided=False)[0]
            if not isinstance(use, exp.Use):
                raise Unreadable("this USE is not understood")
            self._default = after_use(use, self._default, self.dialect)
        elif phrase.words[:4] == ["ALTER", "SESSION", "SET", "CURRENT_SCHEMA"] or phrase.words[:2] == ["SET", "SCHEMA"]:
            self._default = self._default._replace(schema=phrase.tokens[-1].text.lower())
        else:
            self._run_statement(self._wording(phrase))

    def _run_statement(self, wording: Wording) -> None:
        try:
            self._add(operations_of(wording))
        except Exception:
            if table := subject_of(wording):
                self._add([ChangeSomehow(table, f"line {self._line} could not be read")])
            raise
        phrase = wording.phrase
        if phrase.word() == "SELECT" and not phrase.has("INTO"):
            self._perform(phrase)
        elif phrase.is_query or phrase.word() in _WRITES:
            self._call_functions_in(phrase)

    def _perform(self, query: Phrase) -> None:
        """Follow a query whose rows go nowhere, so that it is run for what its functions do."""
        self._call_functions_in(query)
        for call in parse_value(query, self.dialect).find_all(exp.Anonymous):
            if call.name.lower() not in self._routines:
                self._call([call.name.lower()], query[:0])

    def _call_functions_in(self, phrase: Phrase) -> None:
        for token, after in zip(phrase.tokens, phrase.words[1:], strict=False):
            if after == "(" and token.text.lower() in self._routines:
                self._call([token.text.lower()], phrase[:0])

    def _call(self, name: Sequence[str], arguments: Phrase) -> None:
        if name[-1] == "sp_rename":
            self._add(list(sp_rename(self._wording(arguments))))
        elif name[-1] in self._routines:
            with self._nested():
                self._take_all(iter(self._routines[name[-1]]))
        elif not any(map(_HARMLESS_CALL.fullmatch, name)):
            raise Unreadable(f"it calls {'.'.join(name)}, which is not in the migration")

    def _assign(self, step: steps.Assign) -> None:
        """Keep a string that may be run later. What a loop assigns may differ in each turn."""
        for name in step.names:
            for frame in self._frames:
                frame.assigned.add(name)
        is_in_loop = any(frame.nesting is steps.Nesting.LOOP for frame in self._frames)
        text = None if step.keeps_old_value or is_in_loop else self._text_of(step.value)
        for name in step.names:
            self._variables.assign(name, Variable(text=text))
        if step.value.has(*_WRITES) and not step.value.has("FOR"):
            self._run(step.value)
        else:
            self._call_functions_in(step.value)

    def _text_of(self, expression: Phrase) -> str | None:
        value = single_value(parse_value(expression, self.dialect))
        text = self._variables.text_of(value) if value else None
        return text if len(text or "") <= self._most_characters else None

    def _run_text(self, expression: Phrase) -> None:
        if _DROPS_CONSTRAINT.fullmatch(expression.spelling):
            return
        text = self._text_of(expression)
        if text is None:
            raise Unreadable("dynamic SQL is made only when it runs")
        with self._nested(len(text)):
            self._take_all(Blocks(self.dialect, declared=self._variables.known).steps(text))

    @contextmanager
    def _nested(self, characters: int = 0) -> Iterator[None]:
        """Bound the work that calls and dynamic SQL make, since they can multiply."""
        self._room -= characters + 1000
        if self._room < 0 or self._nested_calls >= _MOST_NESTED_CALLS:
            raise Unreadable("there are too many calls, or too much dynamic SQL")
        self._nested_calls += 1
        try:
            yield
        finally:
            self._nested_calls -= 1

    def _wording(self, phrase: Phrase) -> Wording:
        return Wording(phrase, self.dialect, self._default, self._templates)

    def _add(self, operations: Iterable[Operation]) -> None:
        is_fallback = any(frame.is_fallback for frame in self._frames)
        for operation in operations:
            self.actions.append(Action(operation, len(self.actions), self._file, self._default, is_fallback))


def _until_leave(remaining: Iterator[steps.Step]) -> Iterator[steps.Step]:
    """Take the steps of a nesting that has just been entered."""
    depth = 0
    for step in remaining:
        depth += isinstance(step, steps.Enter) - isinstance(step, steps.Leave)
        if depth < 0:
            return
        yield step
