"""The words for why a change hits an asset."""

from lineage_gql.graph.ratings import Cause, Reason
from lineage_gql.model.entities import EPHEMERAL, Node
from lineage_gql.model.names import common_name

_SENTENCES = {
    Cause.READS_CHANGED_ASSET: "reads {parent}",
    Cause.READS_FAILING_VIEW: "reads the view {parent}, which fails",
    Cause.NAMES_LOST_COLUMN: "names {column}",
    Cause.MAY_NAME_LOST_COLUMN: "reads {parent}, which may lose any column through a *",
    Cause.HAS_FIXED_SHAPE: "takes {column} through a *, and its shape is fixed",
    Cause.IS_INCREMENTAL: "takes {column} through a *, and is incremental, so it fails until a full refresh",
    Cause.LOSES_COLUMN: "takes {column} through a *, and loses it when it is rebuilt",
    Cause.DERIVES_VALUES: "takes values from {column}",
    Cause.CHOOSES_ROWS: "chooses rows by {column}",
    Cause.DERIVES: "derives from {parent}",
    Cause.IS_UNTRACED: "reads {parent} with no complete column lineage",
    Cause.IS_BELOW_UNTRACED: "derives from {parent}, which may be hit",
    Cause.MAY_USE_UNKNOWN_COLUMN: "may use {column}, of which the graph knows nothing",
    Cause.WRITES_BROKEN_ASSET: "reads {parent} to write an asset that breaks",
    Cause.WRITES_AFFECTED_ASSET: "reads {parent} to write an asset that is affected",
    Cause.WRITES_POSSIBLE_ASSET: "reads {parent} to write an asset that may be hit",
}
_INLINES_FAILING_MODEL = "inlines the ephemeral model {parent}, which fails"
_STARRED_VIEW = "takes {column} through a *, and must be rebuilt: on some warehouses the view fails until then"


def explain(reason: Reason, node: Node | None, parent: Node) -> str:
    """Say why a node is hit, given the node before it on its route. A test, which is no node, gives None."""
    sentence = _SENTENCES[reason.cause]
    if reason.cause is Cause.READS_FAILING_VIEW and parent.table_type == EPHEMERAL:
        sentence = _INLINES_FAILING_MODEL
    elif reason.cause is Cause.LOSES_COLUMN and node and (node.table_type or node.object_type) == "view":
        sentence = _STARRED_VIEW
    name = common_name(parent.object_type, parent.object_id, parent.display_name)
    return sentence.format(parent=name, column=f"{name}.{reason.column}" if reason.column else f"columns of {name}")
