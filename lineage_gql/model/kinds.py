"""Closed sets of values. The numbers are stored, so they never change."""

from enum import IntEnum, StrEnum


class EdgeType(IntEnum):
    IS_DOWNSTREAM = 0
    MODIFIES = 1
    IS_READ_BY = 2


class LineageType(IntEnum):
    DIRECT = 0
    DERIVED = 1


class LineageOrigin(IntEnum):
    MANUAL = 0
    PIPELINE = 1
    QUERY_ANALYSIS = 2


class Completeness(IntEnum):
    """Whether a claim's mappings name every use of the source."""

    UNKNOWN = 0
    PARTIAL = 1
    COMPLETE = 2
    WITH_OUTPUTS = 3  # a job's input: complete only while all the job's live outputs are
    # The two above, while a loose end may mean several tables. They are read as PARTIAL.
    COMPLETE_IF_MEANT = 4
    WITH_OUTPUTS_IF_MEANT = 5


class Binding(StrEnum):
    """How a query gets at a source column, which decides what losing the column does to it. Strictest first."""

    NAMED = "NAMED"  # its text names the column, so it fails
    INCREMENTAL_STAR = "INCREMENTAL_STAR"  # it fails until it is rebuilt whole, and then loses the column
    FIXED_STAR = "FIXED_STAR"  # a * fills a shape that cannot change, so it fails
    FIELD = "FIELD"  # a field of a BI dataset is made from the column, so that field fails and the others work
    STAR = "STAR"  # a * copies the column, so it works and loses the column too
    COPIED = "COPIED"  # a loader copies the column, so it goes on, and the copy's column is no longer filled
    WHOLE_ROW = "WHOLE_ROW"  # the column is part of a row that it uses whole, so it works and its data changes


class Transformation(StrEnum):
    """What a mapping's `transformation` means. That is free text, and any but these counts as an EXPRESSION."""

    DIRECT_COPY = "DIRECT_COPY"
    RENAME = "RENAME"
    EXPRESSION = "EXPRESSION"
    HASH = "HASH"  # an expression that has only a hash of the value
    COUNT = "COUNT"  # one that has only a count of the values
    INDIRECT = "INDIRECT"  # the column filters, joins or groups
    UNUSED = "UNUSED"  # a query names the column but makes nothing of it: it can break the query, not its data
    WRITTEN = "WRITTEN"  # the destination writes the column, or with * the table: it can break, but takes no data
    GENERATED = "GENERATED"  # a generated column of the same table, which is dropped with its input
    UNMATCHED = "UNMATCHED"  # a copy has no column of its name, but has one that nothing explains, which may be it


class ColumnRole(StrEnum):
    """What a mapping does with its source column. Strongest first."""

    VALUE = "VALUE"
    ROWS = "ROWS"
    NAMED = "NAMED"


class RuleKind(StrEnum):
    BLOCK = "BLOCK"
    RENAME = "RENAME"
    COLLAPSE = "COLLAPSE"
    BLOCK_EDGE = "BLOCK_EDGE"
    COPY = "COPY"


class LoaderKind(StrEnum):
    PLAIN = "PLAIN"
    FIVETRAN = "FIVETRAN"
    AIRBYTE = "AIRBYTE"
    DLT = "DLT"
    DEBEZIUM = "DEBEZIUM"


class Detail(StrEnum):
    """What a write can have a node forget."""

    COLUMNS = "columns"
    COLUMN_NOTES = "column_notes"
    DESCRIPTION = "description"
    MAPPINGS = "mappings"  # of the edges into it
    OWNERS = "owners"
    PROPERTIES = "properties"


class DataTestKind(StrEnum):
    GENERIC = "GENERIC"
    SINGULAR = "SINGULAR"


class ChangeType(StrEnum):
    SCHEMA_CHANGE = "SCHEMA_CHANGE"
    DELETION = "DELETION"
    DATA_CHANGE = "DATA_CHANGE"
    TYPE_CHANGE = "TYPE_CHANGE"

    @property
    def can_break(self) -> bool:
        return self is not ChangeType.DATA_CHANGE


class UnjudgedKind(StrEnum):
    """Why an impact cannot say whether a change breaks something."""

    UNKNOWN_ASSET = "UNKNOWN_ASSET"
    UNKNOWN_COLUMN = "UNKNOWN_COLUMN"
    GONE = "GONE"
    UNTRACED_READER = "UNTRACED_READER"
    UNTRACED_TEST = "UNTRACED_TEST"
    BLOCKED_ROUTE = "BLOCKED_ROUTE"
    LAPSED_ROUTE = "LAPSED_ROUTE"
    LATE_SOURCE = "LATE_SOURCE"


class Severity(IntEnum):
    """Worst first."""

    BREAKING = 0
    AFFECTED = 1
    POSSIBLE = 2


class Direction(StrEnum):
    DOWNSTREAM = "DOWNSTREAM"
    UPSTREAM = "UPSTREAM"

    @property
    def opposite(self) -> "Direction":
        return Direction.UPSTREAM if self is Direction.DOWNSTREAM else Direction.DOWNSTREAM


class LineageChangeKind(StrEnum):
    """In the order in which one commit's changes to one node are listed."""

    NODE_ADDED = "NODE_ADDED"
    NODE_REMOVED = "NODE_REMOVED"
    NODE_LAPSED = "NODE_LAPSED"
    LOGIC_CHANGED = "LOGIC_CHANGED"
    COLUMN_REMOVED = "COLUMN_REMOVED"
    COLUMN_RETYPED = "COLUMN_RETYPED"
    COLUMN_ADDED = "COLUMN_ADDED"
    OWNERS_CHANGED = "OWNERS_CHANGED"
    TAGS_CHANGED = "TAGS_CHANGED"
    EDGE_REMOVED = "EDGE_REMOVED"
    EDGE_LAPSED = "EDGE_LAPSED"
    EDGE_ADDED = "EDGE_ADDED"
    MAPPINGS_CHANGED = "MAPPINGS_CHANGED"


class RunKind(StrEnum):
    RUN = "RUN"  # of a job, or the build of a dbt model
    TEST = "TEST"
    FRESHNESS = "FRESHNESS"
    UNKNOWN = "UNKNOWN"  # no run, but word that dbt overwrote the results of whatever ran before


class RunState(StrEnum):
    """Of two ends that are reported for one instant, the first in this order holds."""

    FAILED = "FAILED"
    ABORTED = "ABORTED"
    WARNED = "WARNED"
    SKIPPED = "SKIPPED"
    SUCCEEDED = "SUCCEEDED"
    RUNNING = "RUNNING"


class FlowKind(StrEnum):
    """How a column's data arrives, the strongest first."""

    COPY = "COPY"
    EXPRESSION = "EXPRESSION"
    READ = "READ"  # by a dashboard, an application or the like, which may show it
    HASH = "HASH"
    UNTRACED = "UNTRACED"  # it may arrive, in any form
    COUNT = "COUNT"
    INDIRECT = "INDIRECT"


class EvidenceGap(StrEnum):
    NO_USAGE_DATA = "NO_USAGE_DATA"
    STALE_USAGE_DATA = "STALE_USAGE_DATA"
    RENAMED_USAGE_DATA = "RENAMED_USAGE_DATA"
    INCOMPLETE_READER = "INCOMPLETE_READER"
    INCOMPLETE_TEST = "INCOMPLETE_TEST"
    INCOMPLETE_QUERY = "INCOMPLETE_QUERY"
    LAPSED_READER = "LAPSED_READER"
    BLOCKED_READER = "BLOCKED_READER"


class AssetFacet(StrEnum):
    RESOURCE = "RESOURCE"
    DATABASE = "DATABASE"
    SCHEMA = "SCHEMA"
    TYPE = "TYPE"
    OWNER = "OWNER"
    TAG = "TAG"
    COLUMN_TAG = "COLUMN_TAG"


class MatchedBy(StrEnum):
    NAME = "NAME"
    ALIAS = "ALIAS"
    COLUMN = "COLUMN"
    OWNER = "OWNER"
    FILE = "FILE"
    TAG = "TAG"
    DESCRIPTION = "DESCRIPTION"


class SubjectKind(StrEnum):
    OWNER = "OWNER"
    TAG = "TAG"
    ASSET = "ASSET"


class Role(StrEnum):
    READER = "reader"
    WRITER = "writer"
    ADMIN = "admin"
    INGEST = "ingest"
