"""Who may call: keys, and people who sign in, with the role that their groups or their domain give them."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from lineage_gql.errors import CannotStart, quoted
from lineage_gql.model.entities import Account
from lineage_gql.model.kinds import Role
from lineage_gql.model.outcomes import fitted
from lineage_gql.settings import Settings, variable

_WEAKEST_FIRST = (Role.READER, Role.WRITER, Role.ADMIN)


class Person(NamedTuple):
    subject: str  # the provider's id, which stays when an address changes
    name: str


class ApiKey(NamedTuple):
    id: str
    account: Account
    role: Role
    description: str | None
    resource_ids: tuple[str, ...]  # empty: every resource
    created_at: int
    revoked_at: int | None
    expire_at: int | None
    person: Person | None  # whose own key it is

    @property
    def author(self) -> str | None:
        """Return what history calls its writes."""
        if self.person and self.description:
            return f"{self.person.name} ({self.description})"
        return self.person.name if self.person else self.description


def is_within(role: Role, limit: Role | None) -> bool:
    """Say whether a role may do nothing that the limit may not."""
    if limit not in _WEAKEST_FIRST:
        return role is limit
    return _WEAKEST_FIRST.index(Role.WRITER if role is Role.INGEST else role) <= _WEAKEST_FIRST.index(limit)


def person_in(claims: Mapping[str, Any]) -> Person:
    # Some providers never say whether an address is verified. One that they doubt could be anybody's.
    email = claims.get("email") if _is_true(claims.get("email_verified", True)) else None
    names = email, claims.get("preferred_username"), claims.get("name"), claims["sub"]
    return Person(str(claims["sub"]), next(filter(None, map(fitted, names)), "?"))


class Admissions:
    """Who gets in. A membership is `group:NAME` or `domain:NAME`."""

    def __init__(self, settings: Settings) -> None:
        self._groups_claim = settings.oidc_groups_claim
        self._roles = {f"group:{name}": role for name, role in _roles_in(settings, "oidc_groups")}
        self._roles |= {
            f"domain:{name.lower().lstrip('@')}": role for name, role in _roles_in(settings, "oidc_domains")
        }

    def __bool__(self) -> bool:
        return bool(self._roles)

    def memberships(self, claims: Mapping[str, Any]) -> list[str]:
        """Return those of a person's memberships that give a role."""
        groups = claims.get(self._groups_claim)
        held = [f"group:{group}" for group in (groups if isinstance(groups, list) else [groups]) if group]
        mailbox, _, domain = str(claims.get("email")).rpartition("@")
        if mailbox and _is_true(claims.get("email_verified")):
            held.append(f"domain:{domain.lower()}")
        return [membership for membership in held if membership in self._roles]

    def role_of(self, memberships: Iterable[str]) -> Role | None:
        return max(filter(None, map(self._roles.get, memberships)), key=_WEAKEST_FIRST.index, default=None)


def _roles_in(settings: Settings, setting: str) -> Iterable[tuple[str, Role]]:
    for entry in getattr(settings, setting):
        name, _, role = (part.strip() for part in entry.rpartition("="))
        if not name or role.lower() not in _WEAKEST_FIRST:
            raise CannotStart(f"{variable(setting)}: {quoted(entry)} is not NAME=reader, NAME=writer or NAME=admin")
        yield name, Role(role.lower())


def _is_true(claim: object) -> bool:
    return claim is True or claim == "true"  # Cognito sends a text
