"""Making, listing and revoking keys: an account's, and a person's own."""

from typing import Annotated, NamedTuple

import strawberry

from lineage_gql.errors import BadInput, Forbidden, NotFound, quoted
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.kinds import Role
from lineage_gql.model.people import ApiKey, is_within
from lineage_gql.model.text import check_name
from lineage_gql.model.times import days_after
from lineage_gql.repository.keys import NewKey
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, derived, described, resolver
from lineage_gql.server.graphql.scalars import DateTime
from lineage_gql.settings import variable

_NAME = "What it is for. History calls its writes by this."


@strawberry.type(description="A key, without its secret.")
class LineageKey:
    id: str = described("For the header x-mcd-id.")
    account: str = derived("account.name", "Its account's name.")
    account_id: str = derived("account.uuid", "Its account's UUID.")
    role: Role = described("What it may do.")
    name: str | None = derived("description", _NAME)
    person: str | None = derived(lambda key: key.person and key.person.name, "Whose own key it is.")
    created_at: DateTime = described("When it was made.")
    expire_at: DateTime | None = described("When it stops working. Null: never.")
    revoked_at: DateTime | None = described("When it was revoked.")


@strawberry.type(description="A key that was just made.")
class NewLineageKey:
    key: LineageKey = described("The key.")
    secret: str = described("For `Authorization: Bearer`. It is not shown again.")


@strawberry.type(description="The result of revokePerson.")
class RevokedPerson:
    sessions_ended: int = described("How many sessions ended.")
    keys_revoked: int = described("How many of the person's own keys were revoked.")


class _Made(NamedTuple):
    key: ApiKey
    secret: str


class _Revoked(NamedTuple):
    sessions_ended: int
    keys_revoked: int


async def _keys_in_reach(info: Info) -> list[ApiKey]:
    """A key that leaks must not reach further than its role, so only a session reaches the person's own."""
    caller = info.context.caller
    keys = await info.context.database.keys.listed(caller.account)
    if caller.role is Role.ADMIN:
        return keys
    if not (caller.person and caller.is_signed_in):
        raise Forbidden("only an admin, or a person who has signed in, can see or revoke keys")
    return [key for key in keys if key.person and key.person.subject == caller.person.subject]


async def _key(info: Info, key_id: str) -> ApiKey:
    for key in await _keys_in_reach(info):
        if key.id == key_id:
            return key
    raise NotFound(f"no key has the id {quoted(key_id)}")


async def _made(info: Info, new: NewKey) -> _Made:
    return _Made(await _key(info, new.id), new.secret)


@strawberry.type
class LineageKeyQueries:
    @resolver(list[LineageKey])
    async def lineage_keys(self, info: Info) -> list[ApiKey]:
        """All the account's keys for an admin, and their own for anyone else who has signed in. The oldest first."""
        return await _keys_in_reach(info)


@strawberry.type
class LineageKeyMutations:
    @resolver(NewLineageKey | None)
    async def create_lineage_key(
        self,
        info: Info,
        role: Annotated[Role, about("What it may do.")],
        name: Annotated[str | None, about(_NAME)] = None,
        expire_at: Annotated[DateTime | None, about("When it stops working. Null: never.")] = None,
        resources: Annotated[list[str] | None, about("Limit an ingest key to these, by name or UUID.")] = None,
    ) -> _Made:
        """Make a key in the caller's account. Needs an admin. The first one closes an open server."""
        if resources and role is not Role.INGEST:
            raise BadInput("only a key with the role ingest can be limited to resources", "resources")
        context = info.context
        uuids = [await context.repository.resources.for_key(ResourceRef.parse(one)) for one in resources or ()]
        return await _made(
            info, await context.database.keys.create(context.caller.account, role, name, uuids, expire_at)
        )

    @resolver(NewLineageKey | None)
    async def create_personal_key(
        self,
        info: Info,
        role: Annotated[Role | None, about("What it may do, which is no more than you may. Null: all that.")] = None,
        name: Annotated[str | None, about("What it is for.")] = None,
        expire_at: Annotated[
            DateTime | None, about("When it stops working. Null: as late as the server allows.")
        ] = None,
    ) -> _Made:
        """Make a key of your own. Needs a person who has signed in, in any role."""
        caller, repository = info.context.caller, info.context.repository
        if not caller.is_signed_in:  # or a key could renew itself after its person has left
            raise Forbidden("only a person who has signed in can make a key of their own")
        role = role or caller.role
        if not is_within(role, caller.role):
            raise Forbidden(f"role: yours is {caller.role}, so your key cannot have the role {role}")
        days = repository.settings.personal_key_days
        latest = days_after(repository.now, days)
        if expire_at is not None and expire_at > latest:
            raise BadInput(f"a personal key lasts at most {days:g} days ({variable('personal_key_days')})", "expireAt")
        until = latest if expire_at is None else expire_at
        new = await info.context.database.keys.create(caller.account, role, name, (), until, caller.person)
        return await _made(info, new)

    @resolver(LineageKey | None)
    async def revoke_lineage_key(self, info: Info, id: Annotated[str, about("The key's id.")]) -> ApiKey:
        """Revoke a key for good: any of the account's for an admin, and their own for anyone else who has signed in."""
        key = await _key(info, id)
        await info.context.database.keys.revoke(key)
        return key._replace(revoked_at=key.revoked_at or info.context.repository.now)

    @resolver(RevokedPerson | None)
    async def revoke_person(self, info: Info, person: Annotated[str, about("As history names them.")]) -> _Revoked:
        """End a person's sessions and revoke their own keys. Needs an admin."""
        database, account = info.context.database, info.context.caller.account
        check_name(person, "person", database.settings)
        keys = await database.keys.listed(account)
        theirs = [
            key for key in keys if key.person and key.person.name.lower() == person.lower() and not key.revoked_at
        ]
        for key in theirs:
            await database.keys.revoke(key)
        return _Revoked(await database.sessions.end_all_of(account, person), len(theirs))
