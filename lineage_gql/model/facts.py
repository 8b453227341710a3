"""A dbt entry's definition as text: its record, and perhaps an analysis that only saves the next import time."""

BEFORE_ANALYSIS = " "


def without_analysis(definition: str | None) -> str:
    """Return the part that means something, which is all that history and dumps keep."""
    return (definition or "").partition(BEFORE_ANALYSIS)[0]
