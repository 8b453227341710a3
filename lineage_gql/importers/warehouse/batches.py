"""A warehouse's catalog as batches: one snapshot for each schema."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_gql.importers.extracted import Extracted
from lineage_gql.importers.query_logs.log import names_after_from
from lineage_gql.importers.sql.script import Script
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import Column, ColumnMapping, StoredSql
from lineage_gql.model.kinds import Completeness, LineageOrigin
from lineage_gql.model.names import TableName
from lineage_gql.settings import Settings
from lineage_gql.sql.dialects import known_name
from lineage_gql.sql.reader import Source

_PRODUCER = "warehouse"


@dataclass
class Relation:
    name: TableName
    table_type: str
    columns: Sequence[Column] = ()
    comment: str | None = None
    owner: str | None = None
    definition: str | None = None  # a view's query, or its CREATE statement
    dependencies: dict[TableName, list[str]] = field(default_factory=dict)  # as the database itself records them
    partitions: list[TableName] = field(default_factory=list)  # whose rows a query of it reads
    ddl: str | None = None  # the statements that make it again


class Routine(NamedTuple):
    """A function, a procedure, a trigger, or whatever else the database runs by itself."""

    kind: str
    name: str
    ddl: str
    body: str = ""  # as its author wrote it
    table: str | None = None  # that a trigger is on


@dataclass
class Schema:
    database: str | None
    name: str
    relations: Sequence[Relation] = ()
    routines: Sequence[Routine] = ()


@dataclass
class Warehouse:
    dialect: str
    default_schema: str | None  # where a bare name is looked for, after the schema that it is written in
    schemas: list[Schema] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    listed: list[Schema] = field(default_factory=list)  # every schema that was seen, read or not
    lists_every_schema: bool = False  # even those that the user may not read
    unread: dict[str, str] = field(default_factory=dict)  # each schema that was wanted and not read, with the cause


def producer_of(schema: Schema, resource: ResourceRef) -> str:
    return f"{_PRODUCER}:{resource.label}:" + f"{schema.database or ''}:{schema.name}".lower()


class WarehouseReader:
    """Parses first, so that the caller can look up the columns of tables in schemas that were not read."""

    def __init__(self, warehouse: Warehouse, resource: ResourceRef, settings: Settings) -> None:
        def script(sources: Iterable[Source]) -> Script:
            return Script(sources, known_name(warehouse.dialect), resource, settings, skip_oversized=True)

        self._warehouse = warehouse
        self._resource = resource
        self._relations = {self._ref(r.name): r for schema in warehouse.schemas for r in schema.relations}
        routines = [list(_routines_of(schema)) for schema in warehouse.schemas]
        views = [_source_of(relation) for relation in self._relations.values() if relation.definition]
        # A view may call any schema's functions, but what a routine writes belongs to its own schema's snapshot.
        self._views = script([*(routine for found in routines for routine in found), *views])
        self._routines = list(map(script, routines))
        self._named = {ref: self._meant(ref) for one in (self._views, *self._routines) for ref in one.tables()}

    def tables_to_look_up(self) -> list[NodeRef]:
        return [ref for ref, meant in self._named.items() if meant not in self._relations]

    def extract(self, stored_columns: Mapping[NodeRef, Sequence[str]]) -> Extracted:
        known = {
            ref: [column.name for column in relation.columns]
            for ref, meant in self._named.items()
            if (relation := self._relations.get(meant))
        }
        columns, warnings = ChainMap[NodeRef, Sequence[str]](dict(known), dict(stored_columns)), []

        def edges_of(script: Script) -> list[EdgeWrite]:
            extracted = script.extract(columns, as_events=True)
            warnings.extend(extracted.warnings)
            edges = (edge for batch in extracted.batches for edge in batch.edges)
            return [e._replace(source=self._meant(e.source), destination=self._meant(e.destination)) for e in edges]

        into = defaultdict(list)
        for edge in edges_of(self._views):
            into[edge.destination].append(edge)
        batches = []
        for schema, routines in zip(self._warehouse.schemas, self._routines, strict=True):
            views = [relation for relation in schema.relations if relation.definition]
            edges = [edge for view in views for edge in self._completed(view, into[self._ref(view.name)])]
            edges += [edge for table in schema.relations for edge in self._from_partitions(table)]
            nodes = list(map(self._node, schema.relations))
            batches.append(snapshot(schema, self._resource, nodes, [*edges_of(routines), *edges]))
        amounts = len(batches), len(self._relations), sum(len(schema.routines) for schema in self._warehouse.schemas)
        note = "schemas: {:,}; tables and views: {:,}; routines: {:,}".format(*amounts)
        return Extracted(batches, [note], list(dict.fromkeys([*self._warehouse.warnings, *warnings])))

    def _ref(self, name: TableName) -> NodeRef:
        return NodeRef.of(self._resource, "table", name.object_id)

    def _meant(self, ref: NodeRef) -> NodeRef:
        """Return the table that a name means: one in the default schema, if its own schema has none."""
        if ref in self._relations or ref.object_type != "table":
            return ref
        name = TableName.parse(ref.object_id)
        was_read = any(
            (name.database, name.schema) == (schema.database and schema.database.lower(), schema.name.lower())
            for schema in self._warehouse.schemas
        )
        in_default = self._ref(name._replace(schema=self._warehouse.default_schema))
        return in_default if was_read and in_default in self._relations else ref

    def _completed(self, view: Relation, analysed: Sequence[EdgeWrite]) -> list[EdgeWrite]:
        """Add what the database says a view reads and the analysis did not find, as incomplete lineage."""
        edges = {edge.source: edge for edge in analysed}
        recorded = {self._ref(name): columns for name, columns in view.dependencies.items()}
        if not recorded and view.name.dotted in self._views.unread:
            recorded = {ref: [] for ref in self._named_in(view)}
        for source, columns in recorded.items():
            edge = edges.get(source) or EdgeWrite(source, self._ref(view.name), origin=LineageOrigin.QUERY_ANALYSIS)
            mappings = list(edge.columns or ())
            found = {mapping.source_column.lower() for mapping in mappings}
            missing = [ColumnMapping.of(column, None) for column in columns if column.lower() not in found]
            if missing or source not in edges:
                edges[source] = edge._replace(columns=[*mappings, *missing], completeness=Completeness.PARTIAL)
        return list(edges.values())

    def _from_partitions(self, table: Relation) -> Iterator[EdgeWrite]:
        copies = [ColumnMapping.of(column.name, column.name) for column in table.columns]
        for partition in table.partitions:
            ends = self._ref(partition), self._ref(table.name)
            yield EdgeWrite(*ends, columns=copies, completeness=Completeness.COMPLETE, origin=LineageOrigin.PIPELINE)

    def _named_in(self, view: Relation) -> Iterator[NodeRef]:
        for database, schema, table in map(TableName.parse, names_after_from(view.definition or "")):
            ref = self._meant(self._ref(TableName(database or view.name.database, schema or view.name.schema, table)))
            if ref in self._relations:
                yield ref

    def _node(self, relation: Relation) -> NodeWrite:
        ref = self._ref(relation.name)
        return NodeWrite(
            ref._replace(object_type="view") if relation.table_type == "view" else ref,
            columns=relation.columns,
            owners=[relation.owner] if relation.owner else [],
            description=relation.comment or "",
            table_type=relation.table_type,
            sql=relation.definition or "",
            stored_sql=[self._stored(relation.ddl, relation.name)] if relation.ddl else [],
        )

    def _stored(self, ddl: str, name: TableName) -> StoredSql:
        path = dict.fromkeys(filter(None, [name.schema, self._warehouse.default_schema]))
        return StoredSql(ddl, known_name(self._warehouse.dialect), name.database, list(path))


def snapshot(
    schema: Schema, resource: ResourceRef, nodes: Sequence[NodeWrite] = (), edges: Sequence[EdgeWrite] = ()
) -> Batch:
    return Batch(producer_of(schema, resource), nodes, edges, Lifetime.PERMANENT, replace=True, scope=resource)


def _routines_of(schema: Schema) -> Iterator[Source]:
    return (Source(r.ddl, f"{schema.name}.{r.name}", schema.database, schema.name) for r in schema.routines)


def _source_of(view: Relation) -> Source:
    return Source(view.definition or "", view.name.dotted, view.name.database, view.name.schema, view.name.object_id)


def vanished_schemas(
    warehouse: Warehouse, resource: ResourceRef, producers: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Yield the name and the producer of each schema that was imported from this database, and is not listed now."""
    listed = {producer_of(schema, resource) for schema in warehouse.listed}
    beginnings = {producer_of(Schema(schema.database, ""), resource) for schema in warehouse.listed}
    for producer in set(producers) - listed:
        yield from ((producer.removeprefix(start), producer) for start in beginnings if producer.startswith(start))
