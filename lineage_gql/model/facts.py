"""What a producer says of a node: one small type for each kind of fact, which encodes and decodes itself.

A fact is stored as a name, a value and a source. A producer has one fact of each kind and name on a node.

To add a kind, give it the next number in `FactKind` and a subclass of `Fact`. If a batch states it, add a line to
`replaced_by`. Storage, history, merges, reverts and dumps need no edit, and `Nodes.facts` reads it back.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby, starmap
from operator import attrgetter, itemgetter
from typing import Any, ClassVar, NamedTuple, Self

import orjson

from lineage_gql.model.batch import Move, NodeWrite, Origin
from lineage_gql.model.entities import Column, Contact, DataTest, Mention, Property, StoredSql
from lineage_gql.model.kinds import DataTestKind
from lineage_gql.model.loose_names import Stray
from lineage_gql.model.runs import RunEdges
from lineage_gql.model.text import parse_json
from lineage_gql.model.validation import Text, adapter, validated

Encoded = tuple[str, str | None, str | None]  # name, value, source

FactKey = tuple[int, int, str, int]  # node, kind, name, producer
Stamp = tuple[int, str]  # an event's time, and its precedence among those of that time
BEFORE_ANALYSIS = " "  # in a definition


class FactKind(IntEnum):
    """The numbers are stored, and the names are in dumps, so neither ever changes."""

    PROPERTY = 0
    OWNER = 1
    ALIAS = 2
    COLUMNS = 3
    DESCRIPTION = 4
    COLUMN_NOTES = 5
    CONTACT = 6
    TESTS = 7
    DEFINITION = 8
    FILE = 9
    RUNS = 10
    DOUBT = 11
    PARENT = 12
    SQL = 13
    CUT = 14
    NOTE = 15
    COLUMN_TAGS = 16
    STORED_SQL = 17
    MENTION = 18
    LOGGED = 19
    SAME_AS = 20
    BORROWED_TYPE = 21
    MOVES = 24
    HEARD = 25
    ORIGIN = 26
    LOOSE_NAME = 27
    BORROWED_NAME = 29


DECLARING_KINDS = (FactKind.COLUMNS, FactKind.SQL, FactKind.ALIAS)  # each says that a table exists


class FactRow(NamedTuple):
    node_id: int
    kind: int
    name: str
    producer_id: int
    revision: int
    source: str | None
    value: str | None

    @property
    def key(self) -> FactKey:
        return self.node_id, self.kind, self.name, self.producer_id


FACT_TYPES: dict[int, type["Fact"]] = {}  # by kind


class Fact(ABC):
    kind: ClassVar[FactKind]
    shape: ClassVar[Any] = None  # of the value, where that is JSON
    outlasts_claim: ClassVar[bool] = False  # it lasts as long as its node, not only as its producer's claim to it
    has_history: ClassVar[bool] = True
    builds_on_others: ClassVar[bool] = False  # it may add to another producer's, so even a first one is news

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            FACT_TYPES[cls.kind] = cls

    @abstractmethod
    def encode(self) -> Encoded: ...

    @classmethod
    @abstractmethod
    def decode(cls, row: FactRow) -> Self: ...

    @classmethod
    def among(cls, rows: Iterable[FactRow]) -> list[Self]:
        """Decode the rows that are of this kind."""
        return [cls.decode(row) for row in rows if row.kind == cls.kind]

    @classmethod
    def check(cls, value: str | None) -> None:
        """Refuse a value from a dump that could not be decoded."""
        if cls.shape:
            validated(cls.shape, parse_json(value or "", f"the value of a {cls.kind.name} fact"))

    @staticmethod
    def meaning(value: str | None) -> str | None:
        """Return the part of a value that history and dumps keep."""
        return value


@dataclass
class _NameFact(Fact):
    name: str

    def encode(self) -> Encoded:
        return self.name, None, None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(row.name)


@dataclass
class _TextFact(Fact):
    text: str | None
    name: str = ""

    def encode(self) -> Encoded:
        return self.name, self.text, None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(row.value, row.name)


class OwnerFact(_NameFact):
    kind = FactKind.OWNER


class AliasFact(_NameFact):
    kind = FactKind.ALIAS


class DescriptionFact(_TextFact):
    kind = FactKind.DESCRIPTION


class FileFact(_TextFact):
    kind = FactKind.FILE


class SqlFact(_TextFact):
    """The statement that defines a relation, or that a job last ran."""

    kind = FactKind.SQL


class NoteFact(_TextFact):
    """A description that a person gave: of the node or, if it has a name, of that column, in lower case."""

    kind = FactKind.NOTE
    outlasts_claim = True


class DoubtFact(_TextFact):
    """A job's latest run does not vouch for its column lineage. It has no text."""

    kind = FactKind.DOUBT


def without_analysis(definition: str | None) -> str:
    """Return a dbt entry's record, without the analysis behind it, which only saves the next import time."""
    return (definition or "").partition(BEFORE_ANALYSIS)[0]


class DefinitionFact(_TextFact):
    """A dbt entry's SQL and fingerprints, named by its unique_id."""

    kind = FactKind.DEFINITION
    meaning = staticmethod(without_analysis)  # type: ignore[assignment]


@dataclass
class PropertyFact(Fact):
    kind = FactKind.PROPERTY
    outlasts_claim = True

    given: Property

    def encode(self) -> Encoded:
        return self.given

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(Property(row.name, row.value, row.source))


@dataclass
class ColumnsFact(Fact):
    """The columns that a node has: `[["id", "int", null], ["email", null, "Of work", ["pii"], [["owner", "ann"]]]]`."""

    kind = FactKind.COLUMNS
    shape = list[
        tuple[str, str | None, str | None]
        | tuple[Text, Text | None, Text | None, list[Text], list[tuple[Text, Text | None]]]
    ]
    # Only a column with tags or meta ends in a list, so a search can pass over a value that has neither of these.
    SIGNS_OF_TAGS = ("]],", "]]]")

    columns: Sequence[Column]

    def encode(self) -> Encoded:
        fields = [
            (*column[:4], [meta[:2] for meta in column.meta]) if column.tags or column.meta else column[:3]
            for column in self.columns
        ]
        return "", orjson.dumps(fields).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(list(starmap(_column, orjson.loads(row.value or "[]"))))

    @staticmethod
    def names(value: str | None) -> list[str]:
        """Decode only the names, since a walk reads millions."""
        return list(map(itemgetter(0), orjson.loads(value or "[]")))


def _column(
    name: str, kind: str | None, description: str | None, tags: Iterable[str] = (), meta: Iterable[list[str]] = ()
) -> Column:
    return Column(name, kind, description, tuple(tags), tuple(starmap(Property, meta)))


class ColumnNotesFact(ColumnsFact):
    """Adds to the columns that any producer declares, and declares none."""

    kind = FactKind.COLUMN_NOTES


@dataclass
class ColumnTagsFact(Fact):
    """The tags that a person gave a column."""

    kind = FactKind.COLUMN_TAGS
    shape = list[Text]
    outlasts_claim = True

    column: Column  # with its name in lower case

    def encode(self) -> Encoded:
        return self.column.name, orjson.dumps(self.column.tags).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(Column(row.name, tags=tuple(orjson.loads(row.value or "[]"))))


@dataclass
class ContactFact(Fact):
    kind = FactKind.CONTACT
    shape = tuple[Text | None, Text | None]

    contact: Contact

    def encode(self) -> Encoded:
        return self.contact.owner, orjson.dumps([self.contact.email, self.contact.slack]).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(Contact(row.name, *orjson.loads(row.value or "[]")))


@dataclass
class DataTestsFact(Fact):
    kind = FactKind.TESTS
    shape = list[tuple[Text, Text, DataTestKind, Text | None, list[Text], bool]]

    tests: Sequence[DataTest]

    def encode(self) -> Encoded:
        return "", orjson.dumps(list(map(tuple, self.tests))).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        tests = starmap(DataTest, orjson.loads(row.value or "[]"))
        return cls([test._replace(kind=DataTestKind(test.kind)) for test in tests])


@dataclass
class StoredSqlFact(Fact):
    """The statements that make a node again, or that it runs. History reports no change from them."""

    kind = FactKind.STORED_SQL
    shape = list[tuple[Text, Text | None, Text | None, list[Text]]]
    builds_on_others = True

    parts: Sequence[StoredSql]

    def encode(self) -> Encoded:
        return "", orjson.dumps(list(map(tuple, self.parts))).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(list(starmap(StoredSql, orjson.loads(row.value or "[]"))))


@dataclass
class MentionFact(Fact):
    """The places where a name in the node's SQL may be. The name is indexed, so that what arrives later finds it."""

    kind = FactKind.MENTION
    shape = list[tuple[Text | None, Text | None, bool]]

    name: str
    mentions: Sequence[Mention]

    @classmethod
    def each_of(cls, mentions: Iterable[Mention]) -> list[Self]:
        by_name = groupby(sorted(dict.fromkeys(mentions), key=attrgetter("name")), attrgetter("name"))
        return [cls(name, list(alike)) for name, alike in by_name]

    def encode(self) -> Encoded:
        return self.name, orjson.dumps([mention[1:] for mention in self.mentions]).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(row.name, [Mention(row.name, *place) for place in orjson.loads(row.value or "[]")])


@dataclass
class LooseNameFact(Fact):
    """Its claimant's edges at this node came under a loose name. The last part is indexed, as a mention is."""

    kind = FactKind.LOOSE_NAME
    shape = tuple[Text, Text, Text, bool, list[Text], Text | None, Text | None]
    mark = "~loose~"  # keeps these together in the index

    stray: Stray

    def encode(self) -> Encoded:
        return self.mark + self.stray.name.table, orjson.dumps(tuple(self.stray)).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        stray = Stray(*orjson.loads(row.value or "[]"))
        return cls(stray._replace(also_in=tuple(stray.also_in)))


@dataclass
class RunsFact(Fact):
    """What a job's last runs said of its edges."""

    kind = FactKind.RUNS
    shape = list[RunEdges]
    has_history = False  # only writes read it, and every run alters it

    runs: list[RunEdges]

    def encode(self) -> Encoded:
        return "", orjson.dumps(self.runs, default=tuple).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(adapter(cls.shape).validate_json(row.value or "[]"))


@dataclass
class LoggedFact(Fact):
    """By the clocks of query logs: when a table was last made or dropped, and when each source last fed it."""

    kind = FactKind.LOGGED
    shape = tuple[int | None, bool, dict[Text, int]]
    has_history = False  # only writes read it, and every log alters it

    begun_at: int | None = None
    is_dropped: bool = False
    fed_at: dict[str, int] = field(default_factory=dict)  # by objectId

    def add(self, other: Self) -> None:
        """Take in what another log said, where that is later."""
        if other.begun_at is not None and (self.begun_at is None or other.begun_at >= self.begun_at):
            self.begun_at, self.is_dropped = other.begun_at, other.is_dropped
        self.fed_at |= {source: max(at, self.fed_at.get(source, at)) for source, at in other.fed_at.items()}

    def encode(self) -> Encoded:
        return "", orjson.dumps([self.begun_at, self.is_dropped, dict(sorted(self.fed_at.items()))]).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(*orjson.loads(row.value or "[]"))


class BorrowedTypeFact(_TextFact):
    """The node's table type is that of a name which a rule placed on it, and leaves with that. It has no text."""

    kind = FactKind.BORROWED_TYPE


class BorrowedNameFact(_TextFact):
    """The node's display name is that of its namesake under an alias, and leaves with that. It has no text."""

    kind = FactKind.BORROWED_NAME


@dataclass
class MovesFact(Fact):
    """Where the last tables of this name went, by the query logs."""

    kind = FactKind.MOVES
    shape = list[tuple[int, Text | None, int, bool | None]]
    has_history = False  # only writes read it

    moves: Sequence[Move]

    def encode(self) -> Encoded:
        return "", orjson.dumps(list(map(tuple, self.moves))).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(list(starmap(Move, orjson.loads(row.value or "[]"))))


@dataclass
class OriginFact(Fact):
    """A file of SQL that writes the node. Its name is a digest, since paths may be too long for an index."""

    kind = FactKind.ORIGIN
    shape = tuple[Text, Text, Text, list[Text], bool, bool]

    origin: Origin

    def encode(self) -> Encoded:
        name = hashlib.sha256(orjson.dumps(self.origin[:3])).hexdigest()[:16]
        return name, orjson.dumps(tuple(self.origin)).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(Origin(*orjson.loads(row.value or "[]")))


@dataclass
class HeardFact(Fact):
    """The latest event to give or delete each detail: of the node or, if it has a name, of that edge or symlink."""

    kind = FactKind.HEARD
    shape = dict[Text, tuple[int, Text]]
    has_history = False  # only writes read it, and every run alters it

    stamps: dict[str, Stamp]
    name: str = ""

    def encode(self) -> Encoded:
        return self.name, orjson.dumps(self.stamps, option=orjson.OPT_SORT_KEYS).decode(), None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls({key: (at, rank) for key, (at, rank) in orjson.loads(row.value or "{}").items()}, row.name)


@dataclass
class _NodeFact(Fact):
    resource_id: str
    object_type: str
    object_id: str

    def encode(self) -> Encoded:
        return self.object_id, self.resource_id, self.object_type

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        return cls(row.value or "", row.source or "", row.name)


class ParentFact(_NodeFact):
    """The node whose owners this one has, while it has none."""

    kind = FactKind.PARENT


class SameAsFact(_NodeFact):
    """The written name that a merged node stands for, where a rule makes its `merged_into` say something else."""

    kind = FactKind.SAME_AS
    outlasts_claim = True


@dataclass
class BlockedFact(Fact):
    """A block of release 0.2 deleted this node's edges on one side. Today's blocks only hide, and write none."""

    kind = FactKind.CUT

    rule: str  # its UUID
    direction: str  # a `Direction`
    example: str  # the objectId of the first of them

    def encode(self) -> Encoded:
        return f"{self.rule} {self.direction}", self.example, None

    @classmethod
    def decode(cls, row: FactRow) -> Self:
        rule, _, direction = row.name.rpartition(" ")
        return cls(rule, direction, row.value or "")


LASTING_KINDS = tuple(fact.kind for fact in FACT_TYPES.values() if fact.outlasts_claim)


def replaced_by(write: NodeWrite) -> Iterator[tuple[FactKind, Sequence[Fact]]]:
    """Yield each kind of fact that a write replaces whole. Properties are not among them: they merge by name."""
    if write.owners is not None:
        yield FactKind.OWNER, list(map(OwnerFact, write.owners))
    if write.aliases is not None:
        yield FactKind.ALIAS, list(map(AliasFact, write.aliases))
    for of_columns, given in ((ColumnsFact, write.columns), (ColumnNotesFact, write.column_notes)):
        if given is not None:
            columns = list({column.name: column for column in given}.values())
            yield of_columns.kind, [of_columns(columns)] if columns else []
    if write.contacts is not None:
        yield FactKind.CONTACT, list(map(ContactFact, write.contacts))
    if write.tests is not None:
        yield FactKind.TESTS, [DataTestsFact(write.tests)] if write.tests else []
    if write.stored_sql is not None:
        yield FactKind.STORED_SQL, [StoredSqlFact(write.stored_sql)] if write.stored_sql else []
    if write.mentions is not None:
        yield FactKind.MENTION, MentionFact.each_of(write.mentions)
    if write.definitions is not None:
        yield FactKind.DEFINITION, [DefinitionFact(text, unique_id) for unique_id, text in write.definitions.items()]
    for of_text, text in ((SqlFact, write.sql), (FileFact, write.file), (DescriptionFact, write.description)):
        if text is not None:
            yield of_text.kind, [of_text(text)] if text else []
