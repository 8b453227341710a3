"""The statements that would make the stored database into the scratch one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

from lineage_gql.check.migration.rehearsal import Migration
from lineage_gql.check.warehouse.pairing import Key, LiveObject, Pairing, words
from lineage_gql.check.warehouse.stored import StoredObject
from lineage_gql.model.names import TableName
from lineage_gql.settings import Settings
from lineage_gql.sql import operations
from lineage_gql.sql.comparison import ColumnChange, ColumnDefinition, compare_columns
from lineage_gql.sql.dialects import dialect_named
from lineage_gql.sql.operations import ColumnRules, KeyKind, Operation, Statement, Write
from lineage_gql.sql.reader import Source
from lineage_gql.sql.syntax import with_defaults
from lineage_gql.sql.types import kind_named

_LABEL = "the scratch database"  # stands where a migration has its file
_LOSSES = (
    operations.Rename,
    operations.DropColumn,
    operations.RenameColumn,
    operations.RetypeColumn,
    operations.ChangeEnum,
)


class _Declared(NamedTuple):
    """What a table's DDL says besides its columns' names and types."""

    rules: dict[str, ColumnRules]
    unique_keys: list[operations.Key]
    enums: dict[TableName, Sequence[str]]  # the values of those that its columns have


class Differences:
    def __init__(
        self,
        pairing: Pairing,
        base: Mapping[Key, LiveObject] | None,
        dropped: Sequence[Key],
        database: str | None,
        dialect: str | None,
        settings: Settings,
    ) -> None:
        self._pairing, self._base, self._database = pairing, base, database
        self._dialect_name, self._dialect, self._settings = dialect, dialect_named(dialect), settings
        self._cascades = dialect == "postgres"
        self.uncompared: list[Key] = []  # of which the graph has too little to tell whether the definition differs
        self._changes: list[Operation] = []
        self._drops = [self._drop(key, stored, self._cascades) for key in dropped for stored in pairing.stored[key]]
        self.altered = [stored for key in dropped for stored in pairing.stored[key]]  # what loses a name or a type
        for key, live in pairing.live.items():
            for stored in pairing.before(key):
                changes: list[Operation] = []
                if key in pairing.old_names:
                    changes.append(operations.Rename(stored.name, self._name(key)))
                if live.is_table and not (_is_view(stored) or self._is_as_in_base(key)):
                    changes += self._alterations(key, stored, live)
                self.altered += [stored] if any(isinstance(change, _LOSSES) for change in changes) else []
                for change in changes:
                    (self._drops if isinstance(change, operations.DropColumn) else self._changes).append(change)

    def statements(self, readers: Collection[str]) -> list[Statement[Operation]]:
        """Return them all, given the MCONs of what reads the altered tables.

        What goes comes last, so that it takes along only what the scratch database lacks.
        """
        statements = list(map(_statement, self._changes))
        for key in self._to_define(readers):
            if key.family != "relation":  # which takes away the overloads that are gone
                statements += [_statement(self._drop(key, old, cascades=False)) for old in self._pairing.before(key)]
            statements += self._read(key, self._pairing.live[key].ddl or self._bare_table(key))
        return [*statements, *map(_statement, self._drops)]

    def _name(self, key: Key) -> TableName:
        return TableName(self._database, key.schema, key.name)

    def _is_as_in_base(self, key: Key) -> bool:
        old, new = (self._base or {}).get(key), self._pairing.live[key]
        return bool(old and (old.ddl, old.columns) == (new.ddl, new.columns))

    def _read(self, key: Key, ddl: str) -> list[Statement[Operation]]:
        is_view = key.family == "relation" and not self._pairing.live[key].is_table
        target = self._name(key).object_id if is_view else None  # some catalogs give only a view's query
        source = Source(ddl, key.short, self._database, key.schema, target)
        return Migration([source], self._dialect_name, {}, self._settings).statements

    def _bare_table(self, key: Key) -> str:
        """Write a table of a database that gives no DDL."""
        columns = ", ".join(f'"{name}" {kind or "text"}' for name, kind in self._pairing.live[key].columns.items())
        return f'CREATE TABLE "{key.name}" ({columns})'

    def _drop(self, key: Key, stored: StoredObject, cascades: bool) -> Operation:
        if stored.is_relation:
            return operations.Drop(stored.name, cascades, if_exists=True)
        table, _, name = stored.name.table.rpartition(".") if key.family == "trigger" else ("", "", stored.name.table)
        on = stored.name._replace(table=table) if table else None
        return operations.DropObject(stored.kind, stored.name._replace(table=name), on, None, cascades, if_exists=True)

    def _alterations(self, key: Key, stored: StoredObject, live: LiveObject) -> Iterator[Operation]:
        name = stored.name if key in self._pairing.stored else self._name(key)
        renamed = {old: new for old, new in self._pairing.renamed_columns[key].items() if old in stored.columns}
        yield from (operations.RenameColumn(name, old, new) for old, new in renamed.items())
        is_same_ddl = stored.ddl == live.ddl
        rules, keys, live_enums = self._declared(key, "" if is_same_ddl else live.ddl)
        enums = {enum.table: values for enum, values in live_enums.items()}
        base = (self._base or {}).get(key)
        for kind, column, detail in self._column_differences(stored, live, renamed):
            if kind is ColumnChange.REMOVED and (not base or column in base.columns):
                yield operations.DropColumn(name, column, self._cascades, if_exists=True)
            elif kind is ColumnChange.RETYPED and detail:
                yield operations.RetypeColumn(name, column, detail)
            elif kind is ColumnChange.ADDED and (stored.has_all_columns or (base and column not in base.columns)):
                yield operations.AddColumn(name, column, live.columns[column], rules.get(column, ColumnRules()), True)
        if not (stored.is_from_catalog and stored.ddl) and not base:
            self.uncompared.append(key)
        if is_same_ddl or not rules:
            return
        old_rules, old_keys, old_enums = self._declared(key, base.ddl if base else stored.ddl)
        for enum, values in old_enums.items():
            for lost in (value for value in values if value not in enums.get(enum.table, values)):
                yield operations.ChangeEnum(enum, lost, f"{lost} (gone)")
        for column, old in old_rules.items():
            new = rules.get(column := renamed.get(column, column))
            if new and _strictness(new) - _strictness(old):
                yield operations.ChangeRules(name, column, new._asdict(), is_only=True)
        were = {frozenset(renamed.get(column, column) for column in old.columns): old for old in old_keys}
        are = {frozenset(new.columns): new for new in keys}
        yield from (operations.DropKey(name, old.name) for columns, old in were.items() if columns not in are)
        yield from (operations.AddKey(name, new) for columns, new in are.items() if old_rules and columns not in were)

    def _column_differences(
        self, stored: StoredObject, live: LiveObject, renamed: Mapping[str, str]
    ) -> Iterator[tuple[ColumnChange, str, str | None]]:
        """Compare columns, but not their order, in which two copies of one database often differ."""
        old, new = {renamed.get(name, name): kind for name, kind in stored.columns.items()}, live.columns
        if not new:  # a view that no longer runs has none
            return
        if not stored.is_from_catalog and self._dialect_name == "mysql":  # whose BOOLEAN is a TINYINT, and so on
            old = {
                name: None if (kind or "").lower().startswith(("bool", "json")) else kind for name, kind in old.items()
            }

        def is_exact(name: str) -> bool:
            kinds = old[name], new[name]
            are_built_in = self._dialect_name != "mysql" and all(kind_named(kind, self._dialect) for kind in kinds)
            return all(kinds) and (stored.is_from_catalog or (are_built_in and live.is_table and bool(stored.ddl)))

        before, after = ([ColumnDefinition(*column) for column in side.items()] for side in (old, new))
        exact = {name for name in old.keys() & new.keys() if is_exact(name)}
        differences = compare_columns(before, after, self._dialect, exact)
        yield from ((kind, column, detail) for kind, column, detail in differences if column)

    def _declared(self, key: Key, ddl: str) -> _Declared:
        rules: dict[str, ColumnRules] = {}
        keys: list[operations.Key] = []
        enums: dict[TableName, Sequence[str]] = {}
        for statement in self._read(key, ddl) if ddl else ():
            if isinstance(made := statement.operation, Write) and made.types:
                rules = {column: made.rules.get(column, ColumnRules()) for column in made.types}
                keys += made.keys
            elif isinstance(made, operations.AddKey):
                keys.append(made.key)
            elif isinstance(made, operations.DefineObject) and made.values:
                enums[with_defaults(made.name, statement.default)] = made.values
        for column in {column for each in keys if each.kind is KeyKind.PRIMARY for column in each.columns} & set(rules):
            rules[column] = rules[column]._replace(is_not_null=True)
        return _Declared(rules, [each for each in keys if each.is_unique], enums)

    def _to_define(self, readers: Collection[str]) -> list[Key]:
        """Return what is new or has another definition, each after all that it is built on."""
        live = self._pairing.live
        differs = {key: self._differs(key) for key in live}
        # What cannot be compared may have been mended along with a table, so there its live definition decides.
        unsure = [key for key in live if differs[key] is None]
        self.uncompared += [key for key in unsure if self._pairing.before(key)]
        chosen = {key for key in live if differs[key]}
        altered = {each.name.table for each in self.altered} | {key.name for key in chosen if self._pairing.before(key)}
        chosen |= {key for key in unsure if altered.intersection(words(live[key].ddl))}
        chosen |= {key for key in unsure if any(stored.mcon in readers for stored in self._pairing.before(key))}
        fired = {word for key in chosen if key.family == "trigger" for word in words(live[key].ddl)}
        chosen |= {key for key in unsure if key.family == "routine" and key.name in fired}

        # A view's stored lineage holds what its functions read.
        called = {key.name for key in chosen if key.family == "routine" and differs[key] and self._pairing.before(key)}
        all_views = (key for key in live if called and live[key].relation and not live[key].is_table)
        chosen |= {key for key in all_views if called.intersection(words(live[key].ddl))}

        tables = [key for key in live if key in chosen and live[key].is_table]
        routines = [key for key in live if key in chosen and key.family == "routine"]
        views = {key: live[key].reads for key in live if key in chosen and live[key].relation and key not in tables}
        ordered_views = [key for key in TopologicalSorter(views).static_order() if key in views]
        triggers = [key for key in live if key in chosen and key.family == "trigger"]
        tables.sort(key=lambda key: " PARTITION OF " in live[key].ddl or " INHERITS " in live[key].ddl)
        return [*tables, *routines, *ordered_views, *triggers]

    def _differs(self, key: Key) -> bool | None:
        """Say whether an object needs its live definition, or None if that cannot be told."""
        live, before = self._pairing.live[key], self._pairing.before(key)
        if self._is_as_in_base(key) and (before or not live.relation):
            return False
        if not before:
            return True if live.relation or self._base is not None or self._pairing.has_definitions else None
        if live.is_table:
            return any(map(_is_view, before))
        if self._base is not None:
            return True
        stored = max(before, key=lambda each: (each.is_from_catalog, bool(each.ddl)))
        if stored.is_from_catalog and stored.ddl and words(stored.ddl, key.schema) != words(live.ddl, key.schema):
            return True
        if any(
            stored.has_all_columns or kind is ColumnChange.REMOVED
            for kind, *_ in self._column_differences(stored, live, {})
        ):
            return True
        if stored.is_from_catalog and stored.ddl:
            return False
        if stored.ddl and live.bodies and all(live.bodies):
            return not all(" ".join(words(body)) in " ".join(words(stored.ddl)) for body in live.bodies)
        return None


def _is_view(stored: StoredObject) -> bool:
    return stored.kind in ("view", "materialized_view")


def _strictness(rules: ColumnRules) -> set[str]:
    """Return the ways in which a column refuses a writer."""
    ways = {"null": rules.is_not_null, "left out": rules.is_required, "written": rules.generated}
    return {way for way, refuses in ways.items() if refuses}


def _statement(operation: Operation) -> Statement[Operation]:
    return Statement(_LABEL, _LABEL, TableName(None, None, ""), operation)
