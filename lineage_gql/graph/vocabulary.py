"""The names of one node's columns, and of the fields nested in them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence


def structs_around(column: str) -> Iterator[str]:
    """Yield the structs that hold a nested field, outermost first: `a` and `a.b` for `a.b.c`."""
    return (column[:place] for place, character in enumerate(column) if character == "." and place)


def overlap(first: str, second: str) -> bool:
    """Say whether two names are one column, or one is a field nested in the other, in any letter case."""
    shorter, longer = sorted((f"{first.lower()}.", f"{second.lower()}."), key=len)
    return longer.startswith(shorter)


class Vocabulary:
    """One node's column names. A name matches exactly first, then in any letter case."""

    def __init__(self, declared: Sequence[str]) -> None:
        self.declared = declared
        self._declared = set(declared)
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for name in declared:
            self._spellings[name.lower()].append(name)

    def meanings(self, name: str) -> Sequence[str]:
        """Return the columns that a name may mean. `Col` beside a declared `col` and `COL` may mean both."""
        spellings = self._spellings[name.lower()]
        if not spellings:
            spellings.append(name)
        return [name] if name in spellings else spellings

    def declares(self, name: str) -> bool:
        return not self._declared.isdisjoint(self.meanings(name))

    def implies(self, name: str) -> bool:
        """Say whether a name is a struct of declared fields, or a field of a struct whose fields are not declared."""
        holders = [struct for struct in structs_around(name) if self.declares(struct)]
        if holders:
            return not self._has_declared_fields(holders[-1])
        return self._has_declared_fields(name)

    def _has_declared_fields(self, struct: str) -> bool:
        return any(name.lower().startswith(f"{struct.lower()}.") for name in self.declared)
