"""The statements of procedural SQL that hold no others: declarations, assignments, cursors and calls."""

from collections.abc import Iterable, Iterator, Sequence

from sqlglot import Dialect
from sqlglot.dialects import TSQL, Hive, MySQL, Oracle, Postgres, Snowflake

from lineage_gql.sql.phrase import WRITE_VERBS, Phrase
from lineage_gql.sql.procedural.steps import (
    Assign,
    Bind,
    Call,
    Decide,
    Declare,
    DeclareLike,
    Exit,
    Mention,
    Perform,
    Return,
    Run,
    RunText,
    Skip,
    Step,
    exit_when,
)

_MOVE_NO_DATA = {
    "PRINT",
    "NULL",
    "LOCK",
    "AWAIT",
    "PRAGMA",
    "CLOSE",
    "MOVE",
    "DEALLOCATE",
}
_LOOP_EXITS = ("EXIT", "CONTINUE", "LEAVE", "ITERATE", "BREAK")
_OTHER_EXITS = ("RAISE", "SIGNAL", "RESIGNAL", "THROW", "RAISERROR", "RAISE_APPLICATION_ERROR", "ASSERT", "GOTO")
_MESSAGE_LEVELS = ("DEBUG", "LOG", "INFO", "NOTICE", "WARNING")
_OPERATORS = ("+", "-", "*", "/", "%", "&", "|", "^")


class SimpleStatements:
    """Turns each into steps, and remembers the names and cursors that were declared."""

    def __init__(self, dialect: Dialect, declared: Iterable[str]) -> None:
        self._dialect = dialect
        self.declared = set(declared)
        self._cursors: dict[str, list[Phrase]] = {}  # the queries that each may be open for
        self._cursor_parameters: dict[str, list[str]] = {}

    def steps(self, phrase: Phrase, is_nested: bool) -> Iterator[Step]:
        """Yield what one statement does."""
        if isinstance(self._dialect, TSQL):
            phrase = _with_plain_assignments(phrase)
        verb, rest = phrase.word(), phrase[1:]
        name, after_name = phrase.name()
        if is_nested:
            yield from self._fields_assigned(phrase.around("INTO")[1].without("STRICT"))
        if phrase[: phrase.find("(", ",") + 1].has(":=") and name[0] in self.declared:
            yield from self._assignment(phrase)
        elif verb in _MOVE_NO_DATA or verb.startswith("SYSTEM$LOG"):
            return
        elif verb == "GET" and "DIAGNOSTICS" in rest.words[:2]:
            yield from self._diagnostics(rest.around("DIAGNOSTICS")[1])
        elif verb == "ASYNC":
            yield from self.steps(rest.bracketed()[0], is_nested)
        elif verb in (*_LOOP_EXITS, *_OTHER_EXITS):
            yield from _exit(verb, rest)
        elif verb in ("DECLARE", "LET"):
            for item in rest.items() if isinstance(self._dialect, TSQL) and not rest.has("CURSOR") else [rest]:
                yield from [Run(phrase[:1] + item)] if item.has("TABLE") else self.declaration(item)
        elif verb == "SET":
            yield from self._set(phrase, is_nested)
        elif verb == "RETURN":
            value = rest.without("QUERY", "NEXT")
            yield RunText(value[1:]) if value.word() == "EXECUTE" else Return(self._returned(value))
            if rest.word() not in ("QUERY", "NEXT"):
                yield Exit()
        elif verb == "OPEN":
            yield from self._open(rest)
        elif verb == "FETCH":
            source, names = _without_into(rest)
            cursor = next((t.text.lower() for t in source.tokens if t.text.lower() in self._cursors), "")
            yield from self._fetch(names, cursor) if names else ()
        elif verb in ("EXECUTE", "EXEC", "EXECUTE IMMEDIATE", "PREPARE", "CALL"):
            yield from self._execution(phrase)
        elif verb == "PERFORM":
            function, arguments = rest.name()
            is_one_call = arguments.word() == "(" and not arguments.bracketed()[1]
            yield Call(function, arguments) if is_one_call else Perform(rest)
        elif verb == "ALTER" and rest.word() in ("FUNCTION", "PROCEDURE") and rest.has("OWNER"):
            return
        elif is_nested and (after_name.word() in (":=", "=") or (name[0] in self.declared and phrase.has(":="))):
            yield from self._assignment(phrase)
        elif is_nested and isinstance(self._dialect, Oracle) and not after_name.bracketed()[1]:
            yield Call(name, after_name.bracketed()[0])
        else:
            yield self._plain(phrase)

    def declaration(self, phrase: Phrase) -> Iterator[Step]:
        """Yield the steps of `x int := 1`, `a, b INT64 DEFAULT 0` or a cursor's declaration."""
        phrase = phrase.without("OR", "REPLACE", "VARIABLE", "VAR")
        if phrase.word() in ("PRAGMA", "SUBTYPE") or (phrase.word() == "TYPE" and phrase.word(2) == "IS"):
            return
        names, rest = _listed_names(phrase.without("CURSOR"))
        if phrase.has("CURSOR") and phrase.has("FOR", "IS"):
            listed = rest[rest.find("(") : rest.find("FOR", "IS")].bracketed()[0]
            self._cursor_parameters[names[0]] = [item.name()[0][0] for item in listed.items()]
            self._cursors[names[0]] = self._queries(rest.around("FOR", "IS")[1])
            yield self.declare(self._cursor_parameters[names[0]])
            yield from (Mention(query) for query in self._cursors[names[0]] if query.is_query)
            return
        yield self.declare(names)
        yield from types_taken(phrase)
        if value := rest.around(":=", "=", "DEFAULT")[1]:
            for name in names:
                yield from self._assign([name], value)

    def declare(self, names: Sequence[str]) -> Declare:
        """Remember that the names are variables."""
        self.declared.update(names)
        return Declare(names)

    def loop(self, head: Phrase) -> Iterator[Step]:
        """Yield the steps of what stands between FOR and LOOP, such as `r IN SELECT ...` or `i IN 1..10`."""
        target, source = head.around("IN", "AS")
        names = _listed_names(target)[0]
        yield self.declare(names)
        cursor = source.name()[0][0]
        if source.word() == "EXECUTE":
            yield RunText(source[1:].around("USING")[0], names, source.around("USING")[1])
        elif cursor in self._cursors:
            yield from self._open(source)
            yield from self._fetch(names, cursor)
            yield from map(Decide, self._cursors[cursor])
        elif source.is_query and not source.has("TO"):
            inner, after = source.bracketed()
            yield Assign(names, source if after else inner)
            yield Decide(source if after else inner)
        elif source.word() == "ARRAY":
            yield Assign(names, source[1:])
        else:
            for bound in _bounds(source.without("REVERSE"), self._dialect):
                yield Assign(names, bound, keeps_old_value=True)
                yield Decide(bound)

    def _assignment(self, phrase: Phrase) -> Iterator[Step]:
        target, value = phrase.around(":=", "=", "TO")
        if target.word() == "(":
            yield Assign(_listed_names(target[1:])[0], value)
            return
        name, element = target.name()
        yield from self._fields_assigned(target)
        yield from self._assign(name[:1], value, keeps_old_value=len(name) > 1 or bool(element))

    def _fields_assigned(self, targets: Phrase) -> Iterator[Step]:
        """Yield each `row.field` of a leading list of variables, since the row must have that field."""
        for target in targets.items():
            name, rest = target.name()
            if len(name) == 2 and name[0] in self.declared:
                yield Mention(target[: len(target) - len(rest)])
            if rest:
                return

    def _assign(self, names: Sequence[str], value: Phrase, keeps_old_value: bool = False) -> Iterator[Step]:
        if value.is_query:  # Snowflake's RESULTSET is read as a cursor is
            self._cursors.setdefault(names[0], []).append(value)
        inner, after = value.bracketed()
        if inner.word() == "EXECUTE" and not after:
            yield RunText(inner[1:].without("IMMEDIATE").around("USING")[0], names, inner.around("USING")[1])
        else:
            yield Assign(names, value, keeps_old_value)

    def _diagnostics(self, items: Phrase) -> Iterator[Step]:
        """Yield the assignments of GET DIAGNOSTICS that take the row count. Its other items hold no data."""
        row_count = Phrase.of("ROW_COUNT()", self._dialect.tokenize("ROW_COUNT()"))
        for item in items.items():
            if item.words[-1] == "ROW_COUNT":
                yield Assign(item.name()[0], row_count)

    def _set(self, phrase: Phrase, is_nested: bool) -> Iterator[Step]:
        is_variable = phrase.word(1) in ("VAR", "VARIABLE")
        items = phrase[1 + is_variable :].items()
        first = items[0].without("(").name()[0][0] if items else ""
        if isinstance(self._dialect, Snowflake) and not is_nested and items:
            target, value = items[0].around("=")
            yield Assign([f"@{name}" for name in _listed_names(target.without("("))[0]], value)
        elif phrase.has("=", ":=", "TO") and (is_variable or first in self.declared or first.startswith("@")):
            for item in items:
                yield from self._assignment(item)
        elif "SELECT" in phrase.words or not isinstance(self._dialect, Hive | MySQL):
            yield Run(phrase)

    def _open(self, phrase: Phrase) -> Iterator[Step]:
        (cursor, *_), rest = phrase.name()
        query = rest.around("FOR")[1]
        if query.is_query:
            self._cursors.setdefault(cursor, []).append(query)
            yield Mention(query)
        elif query or rest.has("USING"):
            yield Skip("a cursor over dynamic SQL is not followed")
        elif (arguments := rest.bracketed()[0]) and self._cursor_parameters.get(cursor):
            yield Assign(self._cursor_parameters[cursor], arguments)

    def _fetch(self, names: Sequence[str], cursor: str) -> Iterator[Step]:
        if cursor not in self._cursors:
            yield Skip("the query of the cursor is not known")
        for index, query in enumerate(self._cursors.get(cursor, ())):
            yield Assign(names, query, keeps_old_value=index > 0)

    def _queries(self, phrase: Phrase) -> list[Phrase]:
        return self._cursors.get(phrase.spelling.lower(), [phrase])

    def _returned(self, value: Phrase) -> Phrase:
        """Return the query behind Snowflake's `TABLE(results)`, and any other value as it is."""
        return self._queries(value[1:].bracketed()[0])[-1] if value.word() == "TABLE" else value

    def _execution(self, phrase: Phrase) -> Iterator[Step]:
        verb, (rest, into) = phrase.word(), _without_into(phrase[1:])
        name, arguments = rest.without("TASK").name()
        if verb == "PREPARE":
            text = rest.around("FROM", "AS")[1]
            self.declared.add(f"prepared {name[0]}")
            yield Run(text) if text.is_query or text.word() in WRITE_VERBS else RunText(text)
        elif f"prepared {name[0]}" in self.declared:
            yield Bind(arguments)
        elif name[-1] == "sp_executesql":
            yield RunText(arguments.around(",")[0], arguments=arguments.around(",")[1])
        elif verb == "CALL" or not (
            "IMMEDIATE" in f"{verb} {rest.word()}" or rest.word() == "(" or isinstance(self._dialect, Postgres)
        ):
            yield Call(name, arguments.bracketed()[0] if arguments.word() == "(" else arguments)
            if into:
                yield Skip("what a procedure returns is not followed")
        else:
            yield RunText(rest.without("IMMEDIATE").around("USING")[0], into, rest.around("USING")[1])

    def _plain(self, phrase: Phrase) -> Step:
        """Return an assignment for SELECT INTO variables and RETURNING INTO, and a plain statement otherwise."""
        is_write = phrase.has(*WRITE_VERBS) and not phrase.has("FOR")
        start = phrase.find("RETURNING") if is_write else 0
        if isinstance(self._dialect, TSQL) or not (is_write or phrase.is_query):
            return Run(phrase)
        rest, names = _without_into(phrase[start:])
        is_variable = names and (names[0] in self.declared or names[0].startswith("@"))
        if is_variable or (names and isinstance(self._dialect, Oracle)):
            return Assign(names, phrase[:start] + rest)
        return Run(phrase)


def types_taken(declaration: Phrase) -> Iterator[DeclareLike]:
    """Yield what `v orders.total%TYPE` or `r orders%ROWTYPE` names."""
    (variable, *_), rest = declaration.name()
    name, after = rest.without("CONSTANT", "IN", "OUT", "NOCOPY").name()
    if after.words[:2] == ["%", "ROWTYPE"]:
        yield DeclareLike(variable, name)
    elif after.words[:2] == ["%", "TYPE"] and len(name) > 1:
        yield DeclareLike(variable, name[:-1], name[-1])


def _exit(verb: str, rest: Phrase) -> Iterator[Step]:
    """Yield the steps of a statement that may skip the rest of a loop or a routine."""
    if verb == "RAISE":
        arguments, options = rest.around("USING")
        values = [*arguments.items()[1:], *(option.around("=", ":=")[1] for option in options.items())]
        yield from map(Mention, filter(None, values))
    if verb in _LOOP_EXITS:
        label, condition = rest.around("WHEN")
        yield from exit_when(condition, Exit(is_of_loop=True, label=label.spelling.lower() or None))
    elif verb == "ASSERT":
        yield from exit_when(rest[: rest.find("AS", ",")], Exit())
    elif rest.word() not in _MESSAGE_LEVELS:
        yield Exit()


def _listed_names(phrase: Phrase) -> tuple[list[str], Phrase]:
    """Return the variables of a leading `a, r.b, c`, and what follows them."""
    name, rest = phrase.name()
    names = [name[0]]
    while rest.word() == ",":
        name, rest = rest[1:].name()
        names.append(name[0])
    return names, rest


def _without_into(phrase: Phrase) -> tuple[Phrase, list[str]]:
    """Return a statement without its `INTO a, b`, and those names."""
    before, after = phrase.around("INTO", "BULK COLLECT INTO")
    if not after:
        return phrase, []
    names, rest = _listed_names(after.without("STRICT"))
    return before + rest, names


def _bounds(span: Phrase, dialect: Dialect) -> list[Phrase]:
    """Return the ends of `a TO b` or `a..b`, whose dots the tokenizer gives to the numbers beside them."""
    if span.has("TO"):
        return list(span.around("TO"))
    texts = span.around("BY")[0].spelling.split("..")
    return [Phrase.of(text, dialect.tokenize(text)) for text in texts]


def _with_plain_assignments(phrase: Phrase) -> Phrase:
    """Spell T-SQL's `a += b` as `a = a + b`."""
    pieces, done, target_start = [], 0, 0
    for index, word in phrase.outside_brackets():
        if word in ("SET", "SELECT", ","):
            target_start = index + 1
        elif word == "=" and phrase.word(index - 1) in _OPERATORS:
            pieces += [phrase[done : index - 1], phrase[index : index + 1], phrase[target_start:index]]
            done = index + 1
    return sum([*pieces, phrase[done:]], phrase[:0])
