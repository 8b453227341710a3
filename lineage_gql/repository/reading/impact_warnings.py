"""The words for what an impact answer cannot vouch for."""

from collections.abc import Sequence

from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import Severity

MOST_NAMED = 5


def below_breakage(count: int) -> str:
    assets, lie = ("1 asset", "lies") if count == 1 else (f"{count:,} assets", "lie")
    return f"{assets} counted as unaffected {lie} below a BREAKING one, and will fail or go stale until it is mended"


def left_out(why: str) -> str:
    return f"a change is left out, since {why}"


def has_twin(root: Node, twin: Node) -> str:
    return f"{root.object_id} is also a {twin.object_type}, with dependants of its own: {twin.mcon}"


def lapsed_lineage(named: Sequence[Node], total: int) -> str:
    names = ", ".join(node.object_id for node in named)
    more = f" and {total - len(named):,} more" if total > len(named) else ""
    return (
        f"lineage to {names}{more} expired only because it was written without an expireAt, and is left out. "
        'Write it again with expireAt: "9999-12-31" to keep it'
    )


def tests_in_doubt(names: Sequence[str]) -> str:
    tests, read = ("1 dbt test", "reads") if len(names) == 1 else (f"{len(names):,} dbt tests", "read")
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return (
        f"{tests} whose columns are not known {read} a table that loses a column, and may fail too: "
        f"{', '.join(names[:MOST_NAMED])}{more}"
    )


def stopped_at(max_depth: int | None) -> str:
    return f"the walk stopped at depth {max_depth}, and there is more below"


def collapsed_on_the_way(collapsed: Sequence[Node], worst: Severity | None = None) -> str:
    assets = "1 asset on the way is" if len(collapsed) == 1 else f"{len(collapsed):,} assets on the way are"
    more = f" and {len(collapsed) - MOST_NAMED:,} more" if len(collapsed) > MOST_NAMED else ""
    rating = "" if worst is None else f"; the worst is {worst.name}"
    names = ", ".join(sorted(node.object_id for node in collapsed)[:MOST_NAMED])
    return f"{assets} collapsed by a rule, and not listed or counted: {names}{more}{rating}"
