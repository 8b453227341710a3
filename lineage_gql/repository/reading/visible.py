"""Which rows a read sees."""

from typing import Protocol


class Expiring(Protocol):
    @property
    def expire_at(self) -> int: ...


def is_live(row: Expiring, now: int) -> bool:
    """Say whether a node or a claim that is already loaded still counts."""
    return row.expire_at > now
