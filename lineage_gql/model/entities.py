"""What is stored, as a reader sees it. Named tuples, because one answer may hold 100,000 of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from lineage_gql import mcon
from lineage_gql.model.kinds import (
    Binding,
    ColumnRole,
    DataTestKind,
    EdgeType,
    LineageOrigin,
    LineageType,
    Transformation,
)
from lineage_gql.model.names import TableName, agree, common_name, word_digest

DEFAULT_NAME = "default"  # of the first account, and of the resource of a write that names none
EPHEMERAL = "ephemeral"
OWNER_PROPERTY = "owner"  # in any letter case, its value names owners
# As plain text, which is cheaper to store than a member of the enum.
UNUSED, INDIRECT = Transformation.UNUSED.value, Transformation.INDIRECT.value
WRITTEN, GENERATED = Transformation.WRITTEN.value, Transformation.GENERATED.value
_DIRECT_COPY, _RENAME = Transformation.DIRECT_COPY.value, Transformation.RENAME.value
_TRANSFORMATIONS = {known.value: known for known in Transformation}
EXTERNAL = "external"  # the tableType of a table that keeps its rows in files
# In a mapping that is not NAMED, every column that a * passes on from a source whose columns are not known.
ANY_COLUMN = "*"
_STRONGEST_FIRST = list(ColumnRole)
_VEILED = {Transformation.HASH: 1, Transformation.COUNT: 2}


class Account(NamedTuple):
    key: int
    uuid: str
    name: str


class Resource(NamedTuple):
    key: int
    uuid: str
    name: str
    type: str | None
    created_at: int
    updated_at: int
    aliases: tuple[str, ...] = ()


class Node(NamedTuple):
    key: int  # the row's id, which no caller is shown
    mcon: str
    resource_id: str
    object_type: str
    object_id: str
    display_name: str
    table_type: str | None
    expire_at: int

    @property
    def node_id(self) -> str:
        return mcon.node_id(self.mcon)

    @property
    def is_relation(self) -> bool:
        return self.object_type in mcon.RELATION_TYPES


def name_of(node: Node) -> str:
    return common_name(node.object_type, node.object_id, node.display_name)


class Claim(NamedTuple):
    """One producer's word that a node or an edge exists."""

    producer: str
    is_custom: bool
    first_seen: int
    last_seen: int
    expire_at: int

    def plus(self, other: "Claim") -> "Claim":
        """Add what the producer claims under another name."""
        return Claim(
            self.producer,
            is_custom=self.is_custom or other.is_custom,
            first_seen=min(self.first_seen, other.first_seen),
            last_seen=max(self.last_seen, other.last_seen),
            expire_at=max(self.expire_at, other.expire_at),
        )


class Edge(NamedTuple):
    source: Node
    destination: Node
    edge_type: EdgeType
    lineage_type: LineageType
    lineage_source: LineageOrigin
    confidence: float
    claims: list[Claim]

    @property
    def key(self) -> tuple[int, int, int]:
        return self.source.key, self.destination.key, self.edge_type

    @property
    def edge_id(self) -> str:
        return mcon.edge_id(self.source.mcon, self.destination.mcon, self.edge_type.name)

    @property
    def expire_at(self) -> int:
        return max(claim.expire_at for claim in self.claims)

    @property
    def job_ts(self) -> int:
        return max(claim.last_seen for claim in self.claims)

    @property
    def is_custom(self) -> bool:
        return any(claim.is_custom for claim in self.claims)

    @property
    def producers(self) -> list[str]:
        return [claim.producer for claim in self.claims]


class Property(NamedTuple):
    property_name: str
    property_value: str | None
    source: str | None = None  # Monte Carlo's propertySourceType, where the writer gave one


class Column(NamedTuple):
    name: str
    type: str | None = None
    description: str | None = None
    tags: Sequence[str] = ()
    meta: Sequence[Property] = ()


MOST_SQL_WORDS = 50  # that one search may look for in stored SQL


class StoredSql(NamedTuple):
    """SQL that makes a node again or, for a saved query or a script, that it runs. `check sql` plays it."""

    sql: str  # one statement or several, as a script has them
    dialect: str | None = None
    database: str | None = None  # of the names that give none
    search_path: Sequence[str] = ()  # the schemas in which those are looked for, in order


class Mention(NamedTuple):
    """A name in a node's SQL that may be something stored: a routine that it calls, or any word that was not read."""

    name: str
    database: str | None
    schema: str | None  # None: any
    is_call: bool

    @property
    def table_name(self) -> TableName:
        return TableName(self.database, self.schema, self.name)

    def may_mean(self, stored: TableName) -> bool:
        """Say whether the names agree, as far as both tell."""
        return self.name == stored.table and agree(self.table_name, stored)

    def digested(self) -> "Mention":
        """Hide a word that names nothing yet, since it may be a secret. A table that arrives can still match it."""
        database, schema = (part and word_digest(part) for part in (self.database, self.schema))
        return Mention(word_digest(self.name), database, schema, self.is_call)

    def revealed(self, words: Mapping[str, str]) -> "Mention":
        """Undo `digested` as far as these words, by their digests, allow."""
        database, schema = (part and words.get(part, part) for part in (self.database, self.schema))
        return Mention(words.get(self.name, self.name), database, schema, self.is_call)


class Contact(NamedTuple):
    """How to reach an owner."""

    owner: str
    email: str | None = None
    slack: str | None = None


class DataTest(NamedTuple):
    """A dbt test, as one of the nodes that it reads sees it."""

    unique_id: str
    name: str
    kind: DataTestKind
    file: str | None = None
    columns: Sequence[str] = ()  # of this node, which it cannot run without. ANY_COLUMN stands for all
    columns_complete: bool = False


class ColumnMapping(NamedTuple):
    source_column: str
    destination_column: str | None  # None: the whole destination depends on the column
    transformation: str
    binding: str = Binding.NAMED

    @classmethod
    def of(
        cls, source: str, destination: str | None, transformation: str | None = None, binding: str = Binding.NAMED
    ) -> "ColumnMapping":
        """Make a mapping, and name its transformation if the caller has not."""
        if transformation:
            return cls(source, destination, transformation, binding)
        if destination is None:
            return cls(source, None, INDIRECT, binding)
        return cls(source, destination, _DIRECT_COPY if source.lower() == destination.lower() else _RENAME, binding)

    @property
    def pair(self) -> tuple[str, str | None]:
        return self.source_column, self.destination_column

    @property
    def how(self) -> Transformation:
        return _TRANSFORMATIONS.get(self.transformation) or Transformation.EXPRESSION

    @property
    def is_copy(self) -> bool:
        return self.transformation in (_DIRECT_COPY, _RENAME)

    @property
    def is_loaded(self) -> bool:
        """Say whether a loader fills the destination column from the source column, by a copy rule."""
        return self.binding == Binding.COPIED and self.destination_column is not None

    @property
    def is_unused(self) -> bool:
        return self.transformation == UNUSED

    @property
    def role(self) -> ColumnRole:
        if self.transformation in (UNUSED, WRITTEN):
            return ColumnRole.NAMED
        is_indirect = self.destination_column is None or self.transformation == INDIRECT
        return ColumnRole.ROWS if is_indirect else ColumnRole.VALUE

    @property
    def is_wildcard(self) -> bool:
        return self.source_column == ANY_COLUMN and self.binding != Binding.NAMED

    @property
    def passes_loss_on(self) -> bool:
        """Say whether the destination loses its column when the source does."""
        passing = Binding.STAR, Binding.INCREMENTAL_STAR, Binding.COPIED, Binding.FIELD
        return self.destination_column is not None and self.binding in passing


class PropertyOfNode(NamedTuple):
    node: Node
    fact: Property


class NodeDetails(NamedTuple):
    properties: list[Property]
    owners: list[str]
    contacts: list[Contact]
    columns: list[Column]
    description: str | None


def distinct_mappings(mappings: Iterable[ColumnMapping]) -> list[ColumnMapping]:
    """Keep one mapping for each pair of columns: the last one given, unless that hides a stronger use or a break."""
    distinct: dict[tuple[str, str | None], ColumnMapping] = {}
    for mapping in mappings:
        earlier = distinct.setdefault(mapping.pair, mapping)
        if earlier != mapping:
            shown = min(mapping, earlier, key=lambda one: _STRONGEST_FIRST.index(one.role))
            if earlier.role is mapping.role and mapping.how in _VEILED:  # the value must not hide behind its hash
                shown = min(mapping, earlier, key=lambda one: _VEILED.get(one.how, 0))
            distinct[mapping.pair] = shown._replace(binding=strictest(earlier.binding, mapping.binding))
    return list(distinct.values())


def strictest(*bindings: str) -> Binding:
    return next(binding for binding in Binding if binding in bindings)
