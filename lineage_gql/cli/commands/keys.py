from typing import Annotated

import typer

from lineage_gql.cli import options
from lineage_gql.cli.terminal import print_json, print_table
from lineage_gql.client import admin
from lineage_gql.errors import BadInput
from lineage_gql.model.entities import DEFAULT_NAME, ApiKey
from lineage_gql.model.kinds import Role
from lineage_gql.model.text import plain
from lineage_gql.model.times import SECOND, format_time

app = typer.Typer(help="Make, list and revoke API keys. Running servers follow at once.", no_args_is_help=True)


@app.command()
def create(
    role: Annotated[Role, typer.Option(help="What the key may do.")],
    account: Annotated[str, typer.Option(metavar="NAME", help="Its account, made if it is new.")] = DEFAULT_NAME,
    description: Annotated[str | None, typer.Option(help="What it is for.")] = None,
    resource: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|UUID", help="Limit an ingest key to this resource. May be repeated."),
    ] = None,
    database: options.Database = None,
    as_json: options.Json = False,
) -> None:
    """Make a key. From the first one on, every request needs a key."""
    if resource and role is not Role.INGEST:
        raise BadInput("only a key with the role ingest can be limited to resources", "--resource")
    made = admin.create_key(database, account, role, description, resource or ())
    if as_json:
        print_json(made)
        return
    for name, value in made.items():
        print(f"{name + ':':12}{plain(value)}")
    print("\nThe secret is not shown again. Send x-mcd-id with x-mcd-token, or Authorization: Bearer <secret>.")


@app.command("list")
def list_keys(database: options.Database = None, as_json: options.Json = False) -> None:
    """List every account's keys, without their secrets."""
    listed = [_described(key) for key in admin.list_keys(database)]
    if as_json:
        print_json(listed)
    elif listed:
        print_table([name.upper() for name in listed[0]], [[v or "" for v in key.values()] for key in listed])
    else:
        print("There are no keys, so a server on this database is open to its own machine.")


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="The key's id.")], database: options.Database = None
) -> None:
    """Revoke a key for good."""
    admin.revoke_key(database, key_id)
    print(f"Revoked {key_id}.")


def _described(key: ApiKey) -> dict[str, str | None]:
    return {
        "id": key.id,
        "account": key.account.name,
        "role": key.role,
        "created": format_time(key.created_at // SECOND * SECOND),
        "revoked": format_time(key.revoked_at // SECOND * SECOND) if key.revoked_at else None,
        "description": key.description,
    }
