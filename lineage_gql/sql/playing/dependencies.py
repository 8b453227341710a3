"""What needs what in a database, as PostgreSQL keeps it in pg_depend."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self


class Part(NamedTuple):
    """A table or another object as a whole, or one of a table's columns, defaults or keys."""

    owner: object  # a table's identity, or a `SchemaObject`
    column: str | None = None
    key: str | None = None
    is_default: bool = False  # of the column

    @property
    def is_whole(self) -> bool:
        return self.column is None and self.key is None


class Dependencies:
    def __init__(self) -> None:
        self._needs: dict[object, dict[Part, frozenset[Part]]] = defaultdict(dict)  # by the owner of what needs them
        self._needed_by: dict[object, dict[Part, None]] = defaultdict(dict)  # by owner. It may list too many

    def set(self, dependent: Part, needs: Iterable[Part]) -> None:
        self._needs[dependent.owner][dependent] = needs = frozenset(needs)
        for need in needs:
            self._needed_by[need.owner][dependent] = None

    def needs(self, dependent: Part) -> frozenset[Part]:
        return self._needs[dependent.owner].get(dependent, frozenset())

    def dependents(self, part: Part) -> list[Part]:
        """Return what needs a part. What needs any part of a table needs the whole."""
        candidates = self._needed_by[part.owner]
        if part.is_whole:
            return [each for each in candidates if any(need.owner is part.owner for need in self.needs(each))]
        return [each for each in candidates if part in self.needs(each)]

    def forget(self, part: Part) -> None:
        """Let a part need nothing, nor anything within it."""
        if part.is_whole:
            self._needs[part.owner].clear()
        for each in (part, part._replace(is_default=True)):
            self._needs[part.owner].pop(each, None)

    def rename(self, old: Part, new: Part) -> None:
        for dependent in self.dependents(old):
            self.set(dependent, self.needs(dependent) - {old} | {new})
        for is_default in (False, True):
            if needs := self._needs[old.owner].pop(old._replace(is_default=is_default), None):
                self.set(new._replace(is_default=is_default), needs)

    def copy(self) -> Self:
        other = type(self)()
        for parts in self._needs.values():
            for dependent, needs in parts.items():
                other.set(dependent, needs)
        return other
