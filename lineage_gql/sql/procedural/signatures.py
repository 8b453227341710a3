"""What a routine's header declares: its name, its parameters and results, and a trigger's table."""

from contextlib import suppress

from sqlglot import Dialect, exp
from sqlglot.dialects import TSQL, DuckDB, Postgres, Snowflake
from sqlglot.errors import SqlglotError

from lineage_gql.sql.calls import name_of
from lineage_gql.sql.operations import DefineRoutine, Parameter
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.procedural.headers import Header

_MODES = ("IN", "OUT", "INOUT", "VARIADIC", "NOCOPY")
_OWN_SCHEMAS = ("", "$user", "pg_catalog", "pg_temp")  # which hold no table of a user
_SECOND_WORDS_OF_TYPES = ("(", "[", ".", "%", "WITH", "WITHOUT", "PRECISION", "VARYING")
_OPTIONS = (
    *("AS", "IS", "LANGUAGE", "IMMUTABLE", "STABLE", "VOLATILE", "STRICT", "SECURITY", "PARALLEL", "COST", "SET"),
    *("CALLED", "LEAKPROOF", "NOT", "DETERMINISTIC", "READS", "NO", "CONTAINS", "MODIFIES", "COMMENT", "ROWS"),
    *("RETURNS", "SCHEMABINDING"),
)


def definition_of(header: Header, dialect: Dialect) -> DefineRoutine:
    """Return the operation of a routine's CREATE, whose body is still to be read."""
    options, opening = header.options, header.opening
    listed = header.listed
    if not listed and options.word() == "@":  # a procedure of T-SQL needs no brackets
        listed = options[: options.find("WITH")]
        listed = listed[:-1] if listed.words[-1] == "AS" else listed
    returned = options.around("RETURNS")[1]
    outputs = [item for item in listed.items() if item.has("OUT", "INOUT")]
    columns = [_parameter(item, dialect) for item in outputs + returned.around("TABLE")[1].bracketed()[0].items()]
    # PostgreSQL leaves a function's OUT parameters out of a call.
    given = [item for item in listed.items() if not (header.is_function and item.word() == "OUT")]
    is_standard_body = isinstance(dialect, Postgres) and header.body.word() in ("BEGIN", "RETURN")
    definition = DefineRoutine(
        kind="function" if header.is_function else "trigger" if header.kind == "TRIGGER" else "procedure",
        name=name_of(header.name),
        signature=signature_of(listed, dialect),
        parameters=[_parameter(item, dialect) for item in given],
        returns=returned[: returned.find(*_OPTIONS)].spelling or None,
        result_columns={column.name: column.type for column in columns if column.name},
        language=header.language,
        search_path=schemas_in(path) if (path := own_search_path(options)) else None,
        replaces=opening.has("REPLACE", "ALTER"),
        may_exist=opening.has("EXISTS"),
        is_bound=is_standard_body or options.has("SCHEMABINDING"),
    )
    if header.kind == "TRIGGER":
        _add_trigger(definition, options, dialect)
    return definition


def signature_of(listed: Phrase, dialect: Dialect) -> tuple[str, ...]:
    """Return what tells overloads apart: `(a int4, OUT b text, c numeric(9, 2))` gives int and decimal."""
    if not isinstance(dialect, Postgres | Snowflake):  # elsewhere a name means one routine
        return ()
    inputs = [_parameter(item, dialect) for item in listed.items() if item.word() != "OUT"]
    return tuple(_plain_type(parameter.type or "", dialect) for parameter in inputs)


def own_search_path(options: Phrase) -> Phrase:
    """Return the `SET search_path = a, b` among a routine's options, which is empty if there is none."""
    start = options.find("SEARCH_PATH")
    if options.word(start - 1) != "SET" or options.word(start + 1) not in ("=", "TO"):
        return options[:0]
    end = start + 3
    while options.word(end) == ",":
        end += 2
    return options[start - 1 : end]


def schemas_in(search_path: Phrase) -> list[str]:
    return [token.text.lower() for token in search_path.tokens[3::2] if token.text.lower() not in _OWN_SCHEMAS]


def _add_trigger(trigger: DefineRoutine, options: Phrase, dialect: Dialect) -> None:
    table = name_of(options.around("ON")[1].name()[0])
    trigger.table = table
    trigger.name = trigger.name if trigger.name.schema else table._replace(table=trigger.name.table)
    if options.has("FUNCTION", "PROCEDURE"):
        trigger.function = name_of(options.around("FUNCTION", "PROCEDURE")[1].name()[0])
    named = [options[index + 1 :].without("AS") for index, word in options.outside_brackets() if word == "TABLE"]
    trigger.row_tables = ("inserted", "deleted") if isinstance(dialect, TSQL) else [n.name()[0][0] for n in named]


def _parameter(item: Phrase, dialect: Dialect) -> Parameter:
    declared, default = item.without(*_MODES).around("DEFAULT", "=", ":=")
    name, rest = declared.name()
    is_bare_type = not isinstance(dialect, DuckDB) and (
        len(declared) == 1 or declared.word(1) in _SECOND_WORDS_OF_TYPES
    )
    kind = declared if is_bare_type else rest.without(*_MODES, "AS")
    kind = kind[: kind.find("OUTPUT", "OUT", "READONLY")]
    return Parameter(None if is_bare_type else name[0], kind.spelling or None, bool(default), item.has("VARIADIC"))


def _plain_type(spelling: str, dialect: Dialect) -> str:
    with suppress(SqlglotError, ValueError):
        kind = exp.DataType.build(spelling, dialect=dialect)
        if kind.is_type("array") and kind.expressions:
            return _plain_type(kind.expressions[0].sql(dialect), dialect) + "[]"
        if isinstance(kind.this, exp.DType) and not kind.is_type(exp.DType.USERDEFINED):
            return kind.this.name.lower()
    return spelling.lower().replace('"', "").rpartition(".")[2]
