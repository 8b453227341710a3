"""Digests of single values."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple


def digest_of(*parts: str) -> str:
    """Digest some parts. Text that a user wrote must come as its `repr`, which cannot hold the separator."""
    return blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()


class Value(NamedTuple):
    """How a value is computed, and by which joins it came here. Copying it changes neither."""

    formula: str
    route: str = ""
    cast: str | None = None
    uncast_formula: str | None = None
    is_stored: bool = False  # a table's own column or a cast of one, which is null wherever its row is missing

    @property
    def digest(self) -> str:
        return self._routed(self.formula)

    @property
    def uncast(self) -> str | None:
        return self.uncast_formula and self._routed(self.uncast_formula)

    def through(self, step: str) -> "Value":
        """Return the value as it is after one more step of its route."""
        route = digest_of(step, self.route) if self.route else step
        return Value(self.formula, route, self.cast, self.uncast_formula, self.is_stored)

    def _routed(self, formula: str) -> str:
        return digest_of(self.route, formula) if self.route else formula


def one_of(candidates: Sequence[Value]) -> Value:
    """Return a value that changes when any candidate does."""
    if len(candidates) == 1:
        return candidates[0]
    distinct = list(dict.fromkeys(candidates))
    return distinct[0] if len(distinct) == 1 else Value(digest_of("one of", *(value.digest for value in distinct)))
