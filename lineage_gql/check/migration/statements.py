"""The forms of statement that a migration may hold. Any other is reported as not read."""

import re
from collections.abc import Iterable, Iterator

from sqlglot.dialects import ClickHouse, Hive, MySQL

from lineage_gql.check.migration import alterations, definitions, operations
from lineage_gql.check.migration.operations import Container, Operation
from lineage_gql.check.migration.wording import IF_EXISTS, Forms, Wording, harmless
from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.statements.outline import NAME, STRING

_MODIFIER = (
    r"(?:OR REPLACE|OR ALTER|GLOBAL|LOCAL|TEMP|TEMPORARY|VOLATILE|TRANSIENT|UNLOGGED|SECURE|RECURSIVE|MATERIALIZED"
    r"|EXTERNAL|FOREIGN|DYNAMIC|ICEBERG|HYBRID|SNAPSHOT|VIRTUAL|(?:NO )?FORCE|(?:NON)?EDITIONABLE"
    r"|(?:ALGORITHM|DEFINER) ?= ?\S+|SQL SECURITY \w+)"
)
_RELATION = rf"(?:{_MODIFIER} )*(?:TABLE|VIEW) {IF_EXISTS}"
_NAMES = rf"(?P<names>(?:ONLY )?{NAME}(?: ?, ?(?:ONLY )?{NAME})*)"
_DROP_OPTIONS = r"(?: (?:CASCADE|CONSTRAINTS|RESTRICT|PURGE|SYNC|FORCE|WITH ?\( ?FORCE ?\)))*"
_CONTAINER = rf"(?P<kind>SCHEMA|DATABASE) {IF_EXISTS}"
_INSERT = r"(?:INSERT|REPLACE)(?: OR \w+| IGNORE)? INTO"
# Without CASCADE, the database refuses to drop one of these while a table or a view needs it.
_OTHER_OBJECT = (
    r"(?:OR REPLACE |UNIQUE |(?:NON)?CLUSTERED |COLUMNSTORE |FULLTEXT |SPATIAL |BITMAP |SEARCH |VECTOR |CONSTRAINT "
    r"|TEMP\w* |DEFAULT )*(?:INDEX|SEQUENCE|TYPE|DOMAIN|EXTENSION|FUNCTION|PROCEDURE|PROC|PACKAGE|AGGREGATE|MACRO"
    r"|TRIGGER|(?:\w+ ){0,2}POLICY|ROLE|USER|LOGIN|GROUP|PRIVILEGES|STATISTICS|PUBLICATION|COLLATION|TABLESPACE"
    r"|WAREHOUSE|FILE FORMAT|STAGE|TAG|SESSION|SYSTEM)\b"
)
_SUBJECT = re.compile(
    rf"(?:(?:ALTER|CREATE|DROP) {_RELATION}|{_INSERT} |UPDATE |DELETE FROM |MERGE INTO )"
    rf"(?:ONLY )?({NAME})",
    re.IGNORECASE,
)


def operations_of(wording: Wording) -> list[Operation]:
    """Return what a statement does, or raise if any of it is not understood."""
    return _STATEMENTS.read(wording)


def subject_of(wording: Wording) -> TableName | None:
    """Return the table that a statement is about, if its first words tell."""
    found = _SUBJECT.match(wording.outline.text)
    return wording.table(found[1]) if found else None


def sp_rename(arguments: Wording) -> Iterator[Operation]:
    """Read the arguments of SQL Server's procedure for renaming."""
    given = {}
    for parameter, item in zip(("objname", "newname", "objtype"), arguments.phrase.items(), strict=False):
        if item.word(len(item) - 2) == "@":
            raise Unreadable("what sp_rename renames is known only when it runs")
        given[item.tokens[1].text.lower() if item.word() == "@" else parameter] = item.tokens[-1].text
    if not {"objname", "newname"} <= given.keys():
        raise Unreadable("sp_rename needs two names")
    *owner, last = parts = re.findall(r'\[[^\]]*\]|"[^"]*"|[^.]+', given["objname"])
    kind, new_name = given.get("objtype", "").upper(), given["newname"].lower()  # brackets in it are kept
    arguments.require_known(new_name)
    if kind == "COLUMN":
        yield operations.RenameColumn(arguments.table(".".join(owner)), arguments.column(last), new_name)
    elif kind in ("", "NULL") and owner:
        tables = arguments.table(".".join(parts[-3:])), arguments.table(".".join(owner))
        yield operations.RenameTableOrColumn(*tables, new_name)
    elif kind in ("", "NULL", "OBJECT"):
        table = arguments.table(".".join(parts))
        yield operations.Rename(table, table._replace(table=new_name))
    elif kind == "DATABASE":
        yield operations.RenameContainer(Container(arguments.column(last), None), new_name)


def _tables(wording: Wording, names: str) -> list[TableName]:
    return [wording.table(name) for name in re.findall(NAME, names) if name.upper() != "ONLY"]


def _alter(wording: Wording, name: str, clauses: str) -> Iterator[Operation]:
    phrase, table = wording.phrase, wording.table(name)
    head = wording.outline.text.removesuffix(clauses).strip()
    start = next(end for end in range(len(phrase)) if len(wording.part(phrase[: end + 1]).outline.text) > len(head))
    yield from alterations.alter(wording, table, phrase[start:])


def _drop(wording: Wording, names: str) -> Iterator[Operation]:
    return (operations.Drop(table, wording.drops_views) for table in _tables(wording, names))


def _rename(wording: Wording, pairs: str) -> Iterator[Operation]:
    for old, new in re.findall(rf"({NAME}) TO ({NAME})", pairs, re.IGNORECASE):
        yield from alterations.renamed(wording, wording.table(old), new)


def _swap(wording: Wording, name: str, other: str) -> Iterator[Operation]:
    yield operations.Swap(wording.table(name), wording.table(other))


def _transfer(wording: Wording, schema: str, name: str) -> Iterator[Operation]:
    table = wording.table(name)
    yield operations.Rename(table, table._replace(schema=wording.column(schema)))


def _change_rows(wording: Wording, verb: str, names: str) -> Iterator[Operation]:
    harmless(wording)
    return (operations.ChangeRows(table, verb.upper().split()[0]) for table in _tables(wording, names))


def _container(wording: Wording, kind: str, name: str) -> Container:
    *database, last = wording.column(name).split(".")
    if kind.upper() == "DATABASE" and not isinstance(wording.dialect, MySQL | Hive | ClickHouse):
        return Container(last, None)
    return Container(database[0] if database else wording.default.database, last)


def _drop_containers(wording: Wording, kind: str, names: str) -> Iterator[Operation]:
    for name in re.findall(NAME, names):
        yield operations.DropContainer(_container(wording, kind, name), wording.drops_views)


def _rename_container(wording: Wording, kind: str, name: str, new_name: str) -> Iterator[Operation]:
    yield operations.RenameContainer(_container(wording, kind, name), wording.column(new_name).rpartition(".")[-1])


def _reaches_unnamed_tables(wording: Wording) -> Iterable[Operation]:
    raise Unreadable("it changes the tables that need this object, and the graph does not know which they are")


def _grant(wording: Wording) -> Iterable[Operation]:
    """Read a GRANT or a REVOKE, whose privileges may be worded as statements are."""
    return harmless(wording.part(wording.phrase[wording.phrase.find("TO", "FROM") :]))


_STATEMENTS = Forms(
    {
        rf"(?P<head>CREATE {_RELATION})(?P<name>{NAME})(?P<rest>.*)": definitions.define,
        rf"(?P<head>ALTER (?:{_MODIFIER} )*VIEW )(?P<name>{NAME})(?P<rest>(?: ?\([^()]*\))?(?: WITH \w+)? AS\b.*)": (
            definitions.define
        ),
        rf"ALTER {_RELATION}(?:ONLY )?(?P<name>{NAME})(?: \*| ON CLUSTER \S+)? (?P<clauses>.+)": _alter,
        rf"DROP {_RELATION}{_NAMES}{_DROP_OPTIONS}": _drop,
        rf"RENAME (?:TABLES? )?(?P<pairs>{NAME} TO {NAME}(?: ?, ?{NAME} TO {NAME})*)": _rename,
        rf"EXCHANGE TABLES (?P<name>{NAME}) AND (?P<other>{NAME})": _swap,
        rf"ALTER SCHEMA (?P<schema>{NAME}) TRANSFER (?:OBJECT ?:: ?)?(?P<name>{NAME})": _transfer,
        rf"DROP {_CONTAINER}{_NAMES}{_DROP_OPTIONS}": _drop_containers,
        rf"CREATE OR REPLACE (?:TRANSIENT )?{_CONTAINER}(?P<names>{NAME})": _drop_containers,
        rf"ALTER {_CONTAINER}(?P<name>{NAME}) (?:RENAME TO|MODIFY NAME ?=) ?(?P<new_name>{NAME})": _rename_container,
        rf"(?P<verb>TRUNCATE) (?:TABLE )?{IF_EXISTS}{_NAMES}.*": _change_rows,
        rf"(?!.*\b(?:SELECT|WITH)\b)(?P<verb>{_INSERT}) (?P<names>{NAME}).*\bVALUES?\b.*": _change_rows,
        rf"(?P<verb>COPY|BULK INSERT) (?:INTO )?(?P<names>{NAME}) ?(?:\([^()]*\) ?)?FROM (?:{STRING}|@).*": (
            _change_rows
        ),
        r"[( ]*(?:INSERT|UPDATE|DELETE|MERGE|WITH|SELECT)\b.*": definitions.change_data,
        r"DROP (?:TYPE|DOMAIN|EXTENSION|FUNCTION|AGGREGATE|COLLATION|USER)\b.* CASCADE": _reaches_unnamed_tables,
        r"DROP TABLESPACE .* INCLUDING .*": _reaches_unnamed_tables,
        r"ALTER TYPE .* (?:RENAME VALUE|(?:RENAME|DROP|ALTER) ATTRIBUTE) .*": _reaches_unnamed_tables,
        rf"(?:CREATE|ALTER|DROP) {_OTHER_OBJECT}.*": harmless,
        rf"CREATE {IF_EXISTS}(?:TRANSIENT )?(?:SCHEMA|DATABASE) .*": harmless,
        rf"ALTER (?:SCHEMA|DATABASE) {NAME} (?:OWNER|SET|UNSET|RESET|DEFAULT|CHARACTER|COLLATE)\b.*": harmless,
        r"(?:GRANT|REVOKE|DENY)\b.*": _grant,
        r"(?:COMMENT|SET|RESET|START|RELEASE|SAVE|LOCK|UNLOCK|ANALYZE|VACUUM|REINDEX|CLUSTER|OPTIMIZE|REFRESH|CHECKPOINT"
        r"|SHOW|DESCRIBE|NOTIFY|DISCARD|FLUSH|INSTALL|DECLARE)\b.*": harmless,
    }
)
