"""One owner may be written as a name in dbt, as an address in a BI tool and as a channel in a property."""

from collections import defaultdict
from collections.abc import Iterable

from lineage_gql.model.entities import Contact


class Owners:
    """Tells which spellings are one owner. An address makes them so; a channel only if no other owner has it too.

    With the contact ("Finance", "fin@example.com", "#fin"), all three are called "Finance".
    """

    def __init__(self, contacts: Iterable[Contact]) -> None:
        self._names: dict[str, str] = {}  # by each spelling
        self._in_channel: dict[str, set[str]] = defaultdict(set)
        # A real name comes before an address, so it is the one that is shown.
        contacts = sorted(contacts, key=lambda contact: ("@" in contact.owner, contact.owner, contact.email or ""))
        for owner, email, _ in contacts:
            spellings = [_folded(text) for text in (owner, email) if text]
            name = next((self._names[one] for one in spellings if one in self._names), owner)
            self._names |= {one: name for one in spellings if one not in self._names}
        for owner, _, slack in contacts:
            if slack:
                self._in_channel[_folded(slack)].add(self.name_of(owner))

    def name_of(self, written: str) -> str:
        sharing = self._in_channel.get(_folded(written), ())
        return self._names.get(_folded(written)) or (next(iter(sharing)) if len(sharing) == 1 else written)

    def names_of(self, written: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(map(self.name_of, written)))

    def is_among(self, asked: str, written: Iterable[str]) -> bool:
        """Say whether one of an asset's owners is the one asked for. A shared channel asks for all who share it."""
        meant = {self.name_of(asked), *self._in_channel.get(_folded(asked), ())}
        return not {*map(_folded, meant)}.isdisjoint(map(_folded, self.names_of(written)))


def _folded(spelling: str) -> str:
    return spelling.strip().lstrip("#@").casefold()
