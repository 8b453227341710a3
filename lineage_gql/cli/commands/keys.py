"""`lineage-gql keys`."""

from typing import Annotated, Any

import typer

from lineage_gql.cli import options
from lineage_gql.cli.terminal import counted, print_json, print_table
from lineage_gql.client import Where, admin, fields
from lineage_gql.errors import BadInput, NotFound, quoted
from lineage_gql.model.entities import DEFAULT_NAME
from lineage_gql.model.kinds import Role
from lineage_gql.model.sources import parse_every
from lineage_gql.model.text import plain
from lineage_gql.model.times import FOREVER, SECOND, format_time, from_datetime, parse_time, system_clock

app = typer.Typer(help="Make, list and revoke API keys. Running servers follow at once.", no_args_is_help=True)


@app.command()
@options.takes_where
def create(
    where: Where,
    role: Annotated[Role, typer.Option(help="What the key may do.")],
    name: Annotated[
        str | None, typer.Option("--name", "--description", help="What it is for. History calls its writes by this.")
    ] = None,
    expires: Annotated[
        str | None, typer.Option(metavar="AGE", help="How long it lasts, such as 12h or 30d. Default: for ever.")
    ] = None,
    resource: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|UUID", help="Limit an ingest key to this resource. May be repeated."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Make a key, and with --account its account. From the first one on, every request needs a key."""
    if resource and role is not Role.INGEST:
        raise BadInput("only a key with the role ingest can be limited to resources", "--resource")
    expire_at = None
    if expires is not None:
        expire_at = format_time(min(from_datetime(system_clock()) + parse_every(expires, "--expires"), FOREVER))
    if not where.server_url():
        admin.ensure_account(where.database, DEFAULT_NAME if where.account is None else where.account)
    made = where.ask(fields.CREATE_KEY, role=role.name, name=name, expireAt=expire_at, resources=resource)
    key = made["key"]
    shown = {"id": key["id"], "secret": made["secret"], "role": role, "account": key["account"]}
    shown |= {"account_id": key["accountId"]} | ({"expires": _to_the_second(key["expireAt"])} if expires else {})
    if as_json:
        print_json(shown)
        return
    for heading, value in shown.items():
        print(f"{heading + ':':12}{plain(value)}")
    print("\nThe secret is not shown again. Send x-mcd-id with x-mcd-token, or Authorization: Bearer <secret>.")


@app.command("list")
@options.takes_where
def list_keys(where: Where, as_json: options.Json = False) -> None:
    """List the keys, without their secrets: in a database every account's, and on a server your own account's."""
    listed = [_described(key) for account in _accounts(where) for key in account.ask(fields.KEYS)]
    if as_json:
        print_json(listed)
    elif listed:
        print_table([name.upper() for name in listed[0]], [[v or "" for v in key.values()] for key in listed])
    else:
        print("There are no keys. Until an account has one, or people sign in, a server is open to its own machine.")


@app.command()
@options.takes_where
def revoke(
    where: Where,
    key_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="The key's id.")] = None,
    person: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="Instead, end this person's sessions and revoke their own keys.")
    ] = None,
) -> None:
    """Revoke a key for good."""
    if (key_id is None) == (person is None):
        raise BadInput("give either a key's id or --person")
    if person is not None:
        _revoke_person(where, person)
        return
    for account in _accounts(where):
        if any(key["id"] == key_id for key in account.ask(fields.KEYS)):
            account.ask(fields.REVOKE_KEY, id=key_id)
            print(f"Revoked {key_id}.")
            return
    raise NotFound(f"no key has the id {quoted(str(key_id))}")


def _revoke_person(where: Where, person: str) -> None:
    results = [account.ask(fields.REVOKE_PERSON, person=person) for account in _accounts(where)]
    sessions, keys = (sum(result[name] for result in results) for name in ("sessionsEnded", "keysRevoked"))
    if not (sessions or keys):  # more likely a typo than a person who is shut out already
        raise NotFound(f"nobody called {quoted(person)} has a session or a key of their own")
    print(f"Ended {counted(sessions, 'session')}, and revoked {counted(keys, 'key')}.")


def _accounts(where: Where) -> list[Where]:
    if where.account is not None or where.server_url():
        return [where]
    return [where._replace(account=name) for name in admin.account_names(where.database)]


def _described(key: dict[str, Any]) -> dict[str, str | None]:
    return {
        "id": key["id"],
        "account": key["account"],
        "role": key["role"].lower(),
        "created": _to_the_second(key["createdAt"]),
        "expires": _to_the_second(key["expireAt"]),
        "revoked": _to_the_second(key["revokedAt"]),
        "person": key["person"],
        "description": key["name"],
    }


def _to_the_second(time: str | None) -> str | None:
    return time and format_time(parse_time(time) // SECOND * SECOND)
