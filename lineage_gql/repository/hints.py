"""Expressions that change a statement's plan, and never its result."""


def unindexed(column: str) -> str:
    """Hide a number column from the planner, so that it picks the index of another condition.

    An unanalysed database would often prefer an index that begins with the account, the producer or the expiry,
    and read every row of it to find a few.
    """
    return f"{column} + 0"


def unindexed_text(column: str) -> str:
    """Hide a text column from the planner, as `unindexed` does a number."""
    return f"{column} || ''"
