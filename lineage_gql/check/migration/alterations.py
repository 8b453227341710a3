"""The clauses of ALTER TABLE and ALTER VIEW. sqlglot parses too few of them, so they are known by their outline."""

import re
from collections.abc import Iterator

from sqlglot.dialects import MySQL, Oracle, Postgres, Snowflake

from lineage_gql.check.migration import operations
from lineage_gql.check.migration.operations import Operation
from lineage_gql.check.migration.wording import IF_EXISTS, Forms, Wording, harmless
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.statements.outline import NAME

# What a table may list among its columns.
NO_COLUMN = (
    r"(?:CONSTRAINT|PRIMARY KEY|FOREIGN KEY|UNIQUE|CHECK|PERIOD FOR|DEFAULT|SUPPLEMENTAL LOG"
    r"|ROW ACCESS|ALL ROW ACCESS|SEARCH OPTIMIZATION|CLUSTERING KEY|SYSTEM VERSIONING)\b.*"
    r"|(?:FULLTEXT|SPATIAL) (?:INDEX|KEY)\b.*"
    rf"|(?:INDEX|KEY|FULLTEXT|SPATIAL|EXCLUDE)\b ?"
    rf"(?:{IF_EXISTS}(?!(?:N?VAR)?CHAR2?\b|NUMERIC\b|DECIMAL\b){NAME} ?)?(?:\(|USING\b).*"
)
_COLUMN = rf"(?:COLUMN )?+{IF_EXISTS}(?P<column>{NAME})"
_AFTER_TYPE = re.compile(
    r"(?:^| )(?:NOT|NULL|DEFAULT|PRIMARY|UNIQUE|REFERENCES|CHECK|CONSTRAINT|COLLATE|CHARACTER SET|COMMENT|USING|FIRST"
    r"|AFTER|GENERATED|AS|AUTO_?INCREMENT|IDENTITY|OPTIONS|ENCODE|WITH ?(?=\()|ENABLE|DISABLE|(?:IN)?VISIBLE)\b",
    re.IGNORECASE,
)
_FILLS_ITSELF = re.compile(r"\b(DEFAULT|GENERATED|AS|IDENTITY|AUTO_?INCREMENT|\w*SERIAL)\b", re.IGNORECASE)
_VERBS = ("ADD", "DROP", "ALTER", "MODIFY", "CHANGE", "RENAME")
_SETTINGS = (
    r"(?:OWNER TO|ENABLE|DISABLE|VALIDATE|(?:NO )?FORCE|CLUSTER|RECLUSTER|REPLICA|RESET|SET|UNSET|CHECK|NOCHECK|COMMENT"
    r"|ENGINE|ALGORITHM|LOCK|AUTO_INCREMENT|ROW_FORMAT|DEFAULT|CHARACTER SET|CHARSET|COLLATE|CONVERT TO|ORDER BY"
    r"|MOVE(?! PARTITION)|SHRINK|(?:NO)?LOGGING|(?:NO)?PARALLEL|(?:NO)?COMPRESS|COMPILE|SUSPEND|RESUME|REFRESH"
    r"|REBUILD)\b.*"
)


def alter(wording: Wording, table: TableName, clauses: Phrase) -> Iterator[Operation]:
    """Read each clause. One that starts with no verb goes on with the one before, as `b` does in `DROP a, b`."""
    verb = clauses[:0]
    for clause in listed(_without_check_option(clauses)):
        if not verb or clause.word() in _VERBS or _is_setting(wording.part(clause), verb):
            verb, whole = clause[: 1 + (clause.word(1) == "CONSTRAINT")], clause
        elif clause.word() in ("COLUMN", "CONSTRAINT"):
            verb, whole = verb[:1] + clause[:1], verb[:1] + clause
        else:
            whole = verb + clause
        yield from _read_clause(wording, table, whole)


def _read_clause(wording: Wording, table: TableName, clause: Phrase) -> Iterator[Operation]:
    """Read one clause, which may list its columns in brackets. Oracle lets another follow those with no comma."""
    inside, after = clause[1:].without("COLUMN", "COLUMNS").bracketed()
    if not (inside and clause.word() in _VERBS):
        yield from _CLAUSES.read(wording.part(clause), table)
        return
    for item in listed(inside):
        yield from _CLAUSES.read(wording.part(clause[:1] + item), table)
    if after.word() in _VERBS:
        yield from alter(wording, table, after)


def listed(phrase: Phrase) -> list[Phrase]:
    """Split a list at its commas, but for those inside a type such as STRUCT<a INT64, b INT64>."""
    items: list[Phrase] = []
    depth = 0
    for item in phrase.items():
        if depth:
            items[-1] += item
        else:
            items.append(item)
        for index, word in item.outside_brackets():
            if word == "<" and item.word(index - 1) in ("STRUCT", "ARRAY", "MAP", "RANGE"):
                depth += 1
            elif word in (">", ">>"):
                depth = max(depth - len(word), 0)
    return items


def type_in(definition: str) -> str | None:
    """Return the type with which a column's definition starts, if it gives one."""
    return _AFTER_TYPE.split(definition.strip(), maxsplit=1)[0].strip() or None


def renamed(wording: Wording, table: TableName, name: str) -> Iterator[Operation]:
    """Read a new name. With no schema it stays in the old one's, except where the one in use takes it."""
    goes_to_schema_in_use = isinstance(wording.dialect, MySQL | Snowflake) and wording.default.schema
    new_name = wording.table(name, wording.default if goes_to_schema_in_use else table)
    if new_name == table and _heeds_case(wording) and '"' in wording.outline.text:
        yield operations.ChangeSomehow(table, "only the letter case of its name changes, which is not followed")
    else:
        yield operations.Rename(table, new_name)


def _without_check_option(clauses: Phrase) -> Phrase:
    return clauses[2:] if clauses.words[:2] in (["WITH", "CHECK"], ["WITH", "NOCHECK"]) else clauses


def _is_setting(clause: Wording, verb_before: Phrase) -> bool:
    """Tell a setting from a column that is called `comment` or `engine`, in a list of columns."""
    lists_columns = verb_before.word() in _VERBS and not isinstance(clause.dialect, MySQL | Postgres)
    return not lists_columns and bool(re.fullmatch(_SETTINGS, clause.outline.text, re.IGNORECASE))


def _heeds_case(wording: Wording) -> bool:
    return isinstance(wording.dialect, Postgres | Snowflake | Oracle)


def _add(wording: Wording, table: TableName, column: str, definition: str) -> Iterator[Operation]:
    _require_one_clause(wording)
    is_required = "NOT NULL" in definition.upper() and not _FILLS_ITSELF.search(definition)
    yield operations.AddColumn(table, wording.column(column), type_in(definition), is_required)


def _drop(wording: Wording, table: TableName, column: str) -> Iterator[Operation]:
    yield operations.DropColumn(table, wording.column(column), wording.drops_views)


def _drop_unused(wording: Wording, table: TableName, columns: str) -> Iterator[Operation]:
    for column in re.findall(NAME, columns):
        yield from _drop(wording, table, column)


def _rename_column(wording: Wording, table: TableName, column: str, name: str) -> Iterator[Operation]:
    old, new = wording.column(column), wording.column(name)
    if old != new:
        yield operations.RenameColumn(table, old, new)
    elif _heeds_case(wording) and _as_stored(wording, column) != _as_stored(wording, name):
        yield operations.RenameColumn(table, old, f'"{_as_stored(wording, name)}"')  # quoted, to stay another name


def _as_stored(wording: Wording, identifier: str) -> str:
    if identifier.startswith('"'):
        return identifier.strip('"')
    return identifier.lower() if isinstance(wording.dialect, Postgres) else identifier.upper()


def _retype(wording: Wording, table: TableName, column: str, definition: str) -> Iterator[Operation]:
    _require_one_clause(wording)
    if new_type := type_in(definition):
        yield operations.RetypeColumn(table, wording.column(column), new_type)
    if re.search(r"\b(USING|AS)\b", definition, re.IGNORECASE):
        yield from _recompute(wording, table, column)


def _change(wording: Wording, table: TableName, column: str, name: str, definition: str) -> Iterator[Operation]:
    yield from _rename_column(wording, table, column, name)
    yield from _retype(wording, table, name, definition)


def _recompute(wording: Wording, table: TableName, column: str) -> Iterator[Operation]:
    yield operations.ChangeValues(table, [wording.column(column)])


def _set_schema(wording: Wording, table: TableName, schema: str) -> Iterator[Operation]:
    yield operations.Rename(table, table._replace(schema=wording.column(schema)))


def _swap(wording: Wording, table: TableName, other: str) -> Iterator[Operation]:
    yield operations.Swap(table, wording.table(other))


def _move_rows(wording: Wording, table: TableName, other: str | None = None) -> Iterator[Operation]:
    for name in [table, wording.table(other)] if other else [table]:
        yield operations.ChangeRows(name, "a change of partitions")


def _require_one_clause(wording: Wording) -> None:
    if wording.phrase[2:].has("DROP", "RENAME", "ALTER", "MODIFY"):
        raise Unreadable("another clause begins inside it")


_CLAUSES = Forms(
    {
        rf"(?:ADD|DROP|ALTER|MODIFY|RENAME) (?:{NO_COLUMN})": harmless,
        rf"(?:DROP|ALTER|RENAME) (?:INDEX|KEY) (?!TO |TYPE |SET |CASCADE$|RESTRICT$){NAME}.*": harmless,
        rf"ADD {IF_EXISTS}PARTITION\b.*": harmless,
        rf"(?:SWITCH\b.*?\bTO|EXCHANGE\b.*\bWITH TABLE|MOVE PARTITION\b.*\bTO TABLE) (?P<other>{NAME}).*": _move_rows,
        rf"(?:DROP|TRUNCATE|ATTACH|DETACH|REPLACE) {IF_EXISTS}(?:SUB)?PARTITION\b.+": _move_rows,
        r"SET LOCATION\b.*": _move_rows,
        rf"ADD {_COLUMN}(?P<definition>.*)": _add,
        rf"DROP {_COLUMN}(?: CASCADE(?: CONSTRAINTS)?| RESTRICT)?": _drop,
        rf"SET UNUSED ?(?:COLUMN |\()(?P<columns>{NAME}(?: ?, ?{NAME})*).*": _drop_unused,
        rf"RENAME (?:TO |AS )?(?P<name>{NAME})": renamed,
        rf"RENAME {_COLUMN} TO (?P<name>{NAME})": _rename_column,
        rf"CHANGE {_COLUMN} (?P<name>{NAME})(?P<definition> .+)": _change,
        rf"(?:ALTER|MODIFY) {_COLUMN} (?:SET DATA )?TYPE(?P<definition> .+)": _retype,
        rf"(?:ALTER|MODIFY) {_COLUMN} SET (?:EXPRESSION|MASKING POLICY)\b.*": _recompute,
        rf"(?:ALTER|MODIFY) (?:COLUMN )?+{NAME} (?:SET(?! ?\(')|UNSET|RESET|DROP|ADD|RESTART)\b.*": harmless,
        rf"(?:ALTER|MODIFY) {_COLUMN}(?P<definition> .+)": _retype,
        rf"SET SCHEMA (?P<schema>{NAME})": _set_schema,
        rf"SWAP WITH (?P<other>{NAME})": _swap,
        _SETTINGS: harmless,
    }
)
