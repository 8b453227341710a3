"""The types of each entry's columns in both versions: from a catalog, or else worked out from its SQL and parents."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from lineage_gql.check.dbt.effects import Effects, TouchedParent
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definitions
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.model.names import TableName
from lineage_gql.sql.limits import PastLimit
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.query.findings import Failure
from lineage_gql.sql.query.type_check import Typed, check_types
from lineage_gql.sql.query.type_inference import Guess
from lineage_gql.sql.types import differ_in_family, is_same_type


class Retype(NamedTuple):
    """A column's two types. Where one is not known, they may be the same."""

    old: str | None
    new: str | None


class VersionTypes:
    """The types in one version, each worked out when it is first asked for."""

    def __init__(self, definitions: Definitions, retypes: Callable[[Entry], Mapping[str, str | None]]) -> None:
        self._definitions = definitions
        self._retypes = retypes
        self._of_queries: dict[str, Typed] = {}

    def of(self, entry: Entry) -> dict[str, str | None] | None:
        """Return an entry's columns in order, with their types, if the columns are known."""
        types = self._stated(entry)
        if types and self._needs_query(entry):
            inferred = self.of_query(entry).columns
            return {name: stated or inferred.get(name) for name, stated in types.items()}
        return types

    def of_query(self, model: Entry) -> Typed:
        # A loop over its ancestors first, since a chain of models may be longer than Python's stack.
        pending, seen = [model], {model.unique_id}
        while model.unique_id not in self._of_queries:
            parents = self._definitions.tables.parents(pending[-1])
            unread = (each for each in parents if each.unique_id not in seen and each.unique_id not in self._of_queries)
            if parent := next(filter(self._needs_query, unread), None):
                pending.append(parent)
                seen.add(parent.unique_id)
            else:
                self._read(pending.pop())
        return self._of_queries[model.unique_id]

    def _needs_query(self, entry: Entry) -> bool:
        return entry.has_sql and not all((self._stated(entry) or {}).values())

    def _stated(self, entry: Entry) -> dict[str, str | None] | None:
        definition = self._definitions.of(entry)
        of_seed = seed_types(entry)
        if definition.names is None:
            return of_seed if entry.file_columns else None
        types = {column.name: column.cast or column.type or of_seed.get(column.name) for column in definition.columns}
        return types | {name: new for name, new in self._retypes(entry).items() if name in types}

    def _read(self, model: Entry) -> None:
        definitions, tables = self._definitions, self._definitions.tables

        def types_of(table: TableName) -> Mapping[str, str | None] | None:
            entry = definitions.meant_by(table, model)
            return self.of(entry) if entry else None

        self._of_queries[model.unique_id] = Typed({}, [])  # which is what a model that reads itself meets
        with suppress(PastLimit, Unreadable):  # both are rated where the model's logic is compared
            if not definitions.of(model).fault:
                self._of_queries[model.unique_id] = tables.within_limits(
                    model, lambda: check_types(tables.query(model), tables.dialect, types_of)
                )


class Types:
    """The types of both versions. Ask about a head's entry only once its parents are rated."""

    def __init__(self, pr: PullRequest) -> None:
        self._pr = pr
        self._dialect = pr.head.definitions.tables.dialect
        self.base = VersionTypes(pr.base.definitions, lambda entry: {})
        self.head = VersionTypes(pr.head.definitions, lambda e: pr.effects.get(e.unique_id, Effects()).new_types)

    def new_clashes(self, model: Entry) -> list[Failure]:
        """Return the uses of types that the engine refuses, and that the base did not make."""
        clashes, old = self.head.of_query(model).clashes, self._pr.old(model)
        before = self.base.of_query(old).clashes if clashes and old and old.has_sql else ()
        known = {clash.message for clash in before}
        return [clash for clash in clashes if clash.message not in known]

    def retypes(self, entry: Entry, effects: Effects) -> dict[str, Retype]:
        """Return the columns that get another type, or may, by their names in the head."""
        pr, old = self._pr, self._pr.old(entry)
        if old is None or pr.before(entry).fault:
            return {}
        if entry.resource_type == "seed":
            return self._of_seed(old, entry)
        former_names = pr.head.definitions.former_names.get(entry.unique_id, {})
        listed = {column.name: column.type for column in pr.before(entry).columns}
        inferred = self.base.of_query(old).columns if old.has_sql else {}
        found = {}
        for name, new in self.head.of_query(entry).columns.items():
            old_name = former_names.get(name, name)
            was = inferred.get(old_name) or listed.get(old_name)
            # A guess and a catalog's type may differ in size, though nothing has changed.
            is_comparable = old_name in inferred or (name in effects.changed and not isinstance(new, Guess))
            if was is None:
                is_retyped = name in effects.changed or self._has_retyped_parent(entry)
            elif is_comparable:
                is_retyped = not is_same_type(was, new, self._dialect)
            else:
                is_retyped = differ_in_family(was, new, self._dialect)
            if is_retyped:
                found[name] = Retype(was, new)
        for change in effects.own:
            is_edited = change.kind in (ChangeKind.COLUMN_LOGIC_CHANGED, ChangeKind.COLUMN_RETYPED)
            if is_edited and change.column in inferred.keys() - self.head.of_query(entry).columns.keys():
                found[change.column] = Retype(inferred[change.column], None)
        return found

    def of_unsure_sort(self, model: Entry, effects: Effects) -> list[str]:
        """Return the columns of no known type that an edit, or a parent's retype, may give another sort of value."""
        old = self._pr.old(model)
        if not (old and old.has_sql and model.has_sql):
            return []
        edited = {change.column for change in effects.own if change.kind is ChangeKind.COLUMN_LOGIC_CHANGED}
        parents = self._pr.head.definitions.tables.parents(model)
        retyped = {
            f"{parent.relation.table if parent.relation else parent.name}.{column}"
            for parent in parents
            for column in self._pr.effects.get(parent.unique_id, Effects()).of_other_sort
        }
        if not (edited or retyped):
            return []
        before, after = self.base.of_query(old), self.head.of_query(model)
        listed = {column.name for column in self._pr.before(model).columns if column.type}
        unsure = []
        for name, sorts in after.sorts.items():
            if name in before.sorts and name not in before.columns and name not in listed:
                shared = sorts & before.sorts[name]
                is_same_family = any("." not in sort for sort in shared)
                if (name in edited and not shared) or (sorts & retyped and not is_same_family):
                    unsure.append(name)
        return unsure

    def unvouched_uses(self, model: Entry) -> dict[str, tuple[Entry, Effects]]:
        """Return the parents' columns that change their sort of value, and whose use here cannot be judged."""
        found = {}
        for table, column in self.head.of_query(model).unvouched:
            parent = self._pr.head.definitions.meant_by(table, model)
            effects = self._pr.effects.get(parent.unique_id) if parent else None
            if parent and effects and column in effects.of_other_sort:
                found[column] = parent, effects
        return dict(sorted(found.items()))

    def _has_retyped_parent(self, model: Entry) -> bool:
        return any(self._pr.effects.get(key, Effects()).retyped for key in model.depends_on.nodes)

    def _of_seed(self, old: Entry, seed: Entry) -> dict[str, Retype]:
        before, after = seed_types(old), seed_types(seed)
        listed = {column.name: column.type for column in self._pr.before(seed).columns}
        is_edited = old.content_digest != seed.content_digest
        found = {}
        for name, new in after.items():
            was = listed.get(name) or before.get(name)
            if not new or before.get(name) == new:
                continue
            if not isinstance(new, Guess):
                is_retyped = not is_same_type(was, new, self._dialect)
            elif before.get(name):
                is_retyped = True
            else:  # only a catalog shows the old type
                is_retyped = is_edited and differ_in_family(was, new, self._dialect)
            if is_retyped:
                found[name] = Retype(was, new)
        return found

    def note(self, entry: Entry, effects: Effects, retypes: Mapping[str, Retype], unsure: Collection[str]) -> None:
        """Note an entry's new types. The `unsure` may get another sort of value, if their old type is not known."""
        recast = {change.column for change in effects.own if change.kind is ChangeKind.COLUMN_RETYPED}
        for name, (old, new) in retypes.items():
            effects.new_types[name] = new
            if differ_in_family(old, new, self._dialect):
                effects.across_families.add(name)
            elif new is None or (old is None and (name in recast or name in unsure or not entry.has_sql)):
                effects.maybe_across_families.add(name)


def copied_retypes(parents: Sequence[TouchedParent], lineage: Callable[[], ModelLineage]) -> dict[str, Retype]:
    """Return the columns that copy one which gets another sort of value, even through a * over unknown columns."""
    found: dict[str, Retype] = {}
    for parent in parents:
        columns, new_types = parent.effects.of_other_sort, parent.effects.new_types
        for mapping in lineage().mappings.get(parent.entry.node_key, ()) if columns else ():
            source, made = mapping.source_column.lower(), mapping.destination_column
            if made == ANY_COLUMN:
                found |= {name: Retype(None, new_types[name]) for name in sorted(columns)}
            elif made and source in columns and mapping.is_copy:
                found[made] = Retype(None, new_types[source])
    return found


def seed_types(entry: Entry) -> dict[str, str | None]:
    """Return the types that dbt gives a seed's columns when it makes the table: those configured, or else guessed."""
    given = entry.config.get("column_types") if entry.resource_type == "seed" else None
    guessed: dict[str, str | None] = {name.lower(): kind and Guess(kind) for name, kind in entry.file_columns.items()}
    configured = {name.lower(): str(kind) for name, kind in given.items()} if isinstance(given, dict) else {}
    return guessed | {name: kind for name, kind in configured.items() if name in guessed or not guessed}
