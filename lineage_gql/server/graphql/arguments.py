"""Arguments that several queries share."""

from typing import Annotated

from lineage_gql.server.graphql.declare import about
from lineage_gql.server.graphql.scalars import DateTime

ASSET = (
    "An MCON or nodeId; else an objectId, `db.schema.table`, `schema.table` or dbt unique_id; "
    "else a display name or bare table name."
)
Asset = Annotated[str, about(ASSET)]
MaxDepth = Annotated[int | None, about("How many hops to follow. Null: the whole way.")]
AsOf = Annotated[DateTime | None, about("Answer as at this past moment. Null: now.")]
DryRun = Annotated[bool, about("Say what would change, and change nothing.")]
Label = Annotated[str | None, about("Marks the write in the history: a commit of your own, say.")]
Limit = Annotated[int, about("The most items on this page.")]
Offset = Annotated[int, about("How many items to skip.")]

HAS_NEXT_PAGE = "Whether a larger offset gives more."
TRUNCATED = "Whether maxDepth or the page left something out."
