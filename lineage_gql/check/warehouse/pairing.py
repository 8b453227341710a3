"""Each object of a scratch database beside the stored one that it is, and what is left over on either side."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_gql.check.migration.files import BOOKKEEPING
from lineage_gql.check.warehouse.stored import StoredDatabase, StoredObject, is_one_schema
from lineage_gql.importers.warehouse.batches import Relation, Warehouse
from lineage_gql.model.names import TableName
from lineage_gql.secrets import mask


class Key(NamedTuple):
    """What an object is known by in any copy of a database, in lower case."""

    family: str  # relation, routine or trigger
    schema: str
    name: str  # as its node has it

    @property
    def short(self) -> str:
        return f"{self.schema}.{self.name}"


@dataclass
class LiveObject:
    kind: str
    ddl: str  # of all its overloads
    relation: Relation | None = None
    bodies: list[str] = field(default_factory=list)

    @property
    def columns(self) -> dict[str, str | None]:
        return {column.name.lower(): column.type for column in self.relation.columns} if self.relation else {}

    @property
    def is_table(self) -> bool:
        return bool(self.relation and not self.relation.definition)

    @property
    def reads(self) -> dict[Key, list[str]]:
        """Return the columns that a view uses, where the database records them."""
        recorded = self.relation.dependencies if self.relation else {}
        return {relation_key(name): [column.lower() for column in columns] for name, columns in recorded.items()}


def relation_key(name: TableName) -> Key:
    return Key("relation", (name.schema or "").lower(), name.table.lower())


def live_objects(scratch: Warehouse, stored_name: str | None) -> dict[Key, LiveObject]:
    """Return a scratch database's objects, as if it had the stored one's name."""
    found: dict[Key, LiveObject] = {}
    for schema in scratch.schemas:
        name = (stored_name if is_one_schema(scratch) and stored_name else schema.name).lower()
        for relation in schema.relations:
            if relation.name.table.lower() not in BOOKKEEPING:
                key = Key("relation", name, relation.name.table.lower())
                found[key] = LiveObject(relation.table_type, relation.ddl or relation.definition or "", relation)
        for routine in schema.routines:
            if routine.kind in ("function", "procedure", "trigger"):
                family = "trigger" if routine.table else "routine"
                table = routine.table if scratch.dialect == "postgresql" else None  # which names triggers by table
                key = Key(family, name, ".".join(filter(None, [table, routine.name])).lower())
                live = found.setdefault(key, LiveObject(routine.kind, ""))
                live.ddl += routine.ddl + ("\n" if routine.ddl.startswith("DELIMITER") else ";\n")
                live.bodies.append(routine.body)
    if stored_name and scratch.schemas:
        own_name = re.escape(scratch.schemas[0].database or scratch.schemas[0].name)
        qualifier = rf"`{own_name}`\." if is_one_schema(scratch) else rf'(?<![\w."])"?{own_name}"?\.(?="?\w+"?\.)'
        if scratch.dialect != "postgresql":  # which never writes its database's name
            quote = "`" if is_one_schema(scratch) else '"'
            for live in found.values():
                live.ddl = re.sub(qualifier, lambda _: f"{quote}{stored_name}{quote}.", live.ddl)
    return found


def words(sql: str, schema: str = "") -> list[str]:
    """Split SQL so that its layout, letter case, quotes and the mention of its own schema make no difference."""
    text = re.sub(r"[\"'`;]|delimiter \$+|\$\$\$", "", mask(sql).lower())
    return re.findall(r"\w+|\S", re.sub(rf"\b{re.escape(schema)}\.", "", text) if schema else text)


class Pairing:
    def __init__(self, stored: StoredDatabase, live: dict[Key, LiveObject], default_schema: str) -> None:
        self.live = live
        self.has_definitions = any(each.definition for each in stored.objects)  # an older graph has no routines
        self.stored: dict[Key, list[StoredObject]] = defaultdict(list)  # several, where some have shorter names
        schemas_with = defaultdict(list)
        for key in live:
            schemas_with[key.family, key.name].append(key.schema)
        for each in stored.objects:
            family = "relation" if each.is_relation else "trigger" if each.kind == "trigger" else "routine"
            schemas = schemas_with[family, each.name.table]
            schema = each.name.schema or (schemas[0] if len(schemas) == 1 else default_schema)
            self.stored[Key(family, schema, each.name.table)].append(each)
        self.stored = dict(self.stored)
        self.old_names: dict[Key, Key] = {}  # of the tables that were renamed
        self.renamed_columns: dict[Key, dict[str, str]] = defaultdict(dict)  # by the table's new name
        self._find_renames()

    @property
    def missing(self) -> dict[Key, list[StoredObject]]:
        present = {*self.live, *self.old_names.values()}
        return {key: stored for key, stored in self.stored.items() if key not in present}

    def before(self, key: Key) -> Sequence[StoredObject]:
        """Return what a live object was."""
        return self.stored.get(self.old_names.get(key, key), ())

    def _find_renames(self) -> None:
        """A view that reads as it did, but for one name in another's place, has followed a rename."""
        swaps = [(view, dict(swapped)) for key, view in self.live.items() if (swapped := set(self._swapped(key)))]
        for view, new_words in swaps:
            for old in self.missing:
                schemas, names = {old.schema, new_words.get(old.schema)}, {old.name, new_words.get(old.name)}
                fits = [new for new in view.reads if new.schema in schemas and new.name in names]
                fits = [new for new in fits if new in self.live and not self.before(new)]
                if old.family == "relation" and len(fits) == 1:
                    self.old_names[fits[0]] = old
        for view, new_words in swaps:
            for table, used in view.reads.items():
                had = {column for stored in self.before(table) for column in stored.columns}
                has = self.live[table].columns if table in self.live else had
                for name, new_name in new_words.items():
                    if name in had and name not in has and new_name in used and new_name not in had:
                        self.renamed_columns[table].setdefault(name, new_name)

    def _swapped(self, key: Key) -> Iterator[tuple[str, str]]:
        """Yield each word of a stored view that the live one has another word for."""
        for stored in self.stored.get(key, ()):
            if self.live[key].reads and stored.is_from_catalog and stored.ddl != self.live[key].ddl:
                # A view keeps its own columns' names, so `total` becomes `amount AS total`.
                texts = (re.sub(r' AS ("[^"]*"|[a-z_]\w*)', "", ddl) for ddl in (stored.ddl, self.live[key].ddl))
                old, new = map(words, texts)
                pairs = {pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]}
                counts = Counter(word for word, _ in pairs)
                yield from (pair for pair in pairs if len(old) == len(new) and counts[pair[0]] == 1)
