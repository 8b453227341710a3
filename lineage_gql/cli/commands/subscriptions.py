"""`lineage-gql subscriptions`."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from lineage_gql import mcon
from lineage_gql.cli import options
from lineage_gql.cli.terminal import counted, print_json, print_table, short_time
from lineage_gql.cli.writing import print_warnings
from lineage_gql.client import Where, fields
from lineage_gql.errors import BadInput
from lineage_gql.model.text import plain

Name = Annotated[str, typer.Argument(help="As `subscriptions list` shows it.")]

app = typer.Typer(help="Tell people when something hits their assets.", no_args_is_help=True)


@app.command()
@options.takes_where
def add(
    where: Where,
    to: Annotated[
        str,
        typer.Option(
            metavar="URL",
            envvar="LINEAGE_GQL_DESTINATION",
            help="A webhook of Slack, Teams or your own, or mailtos://USER:PASSWORD@HOST?to=ADDRESS.",
        ),
    ],
    owner: Annotated[
        str | None, typer.Option(help="About this owner's assets: a name, an address or a channel.")
    ] = None,
    tag: Annotated[
        str | None, typer.Option(help="About the assets that have this tag, or a column that has it.")
    ] = None,
    asset: Annotated[str | None, typer.Option(help="About this asset.")] = None,
    name: Annotated[str | None, typer.Option(help="Default: the owner, the tag or the asset's name.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a subscription of that name.")] = False,
) -> None:
    """Send lost columns, failed runs and late sources to a destination, which is never shown again."""
    if [owner, tag, asset].count(None) != 2:
        raise BadInput("give exactly one of --owner, --tag and --asset")
    added = where.ask(
        fields.ADD_SUBSCRIPTION, destination=to, owner=owner, tag=tag, asset=asset, name=name, replace=replace
    )
    print_added(added)


def print_added(added: Mapping[str, Any], prefix: str = "") -> None:
    verb = "added" if added["isNew"] else "changed" if added["isChanged"] else "kept"
    name, channel, count = (added["subscription"][key] for key in ("name", "channel", "assetCount"))
    print(plain(f"{prefix}{verb} the subscription {name} ({channel}), which is about {counted(count, 'asset')}"))
    if not count:
        print_warnings([f"no asset falls under {name} yet; `lineage-gql list` shows the owners and tags"])


@app.command("list")
@options.takes_where
def list_subscriptions(where: Where, as_json: options.Json = False) -> None:
    """List the subscriptions, with how their messages went."""
    subscriptions = where.ask(fields.SUBSCRIPTION_STATES)
    if as_json:
        print_json(subscriptions)
    else:
        print_table(
            ["NAME", "ABOUT", "ASSETS", "CHANNEL", "LAST SENT", "WAITING", "LAST ERROR"], map(_row, subscriptions)
        )


def _row(one: Mapping[str, Any]) -> list[str]:
    subject = mcon.parse(one["subject"]).object_id if one["kind"] == "ASSET" else one["subject"]
    sent = short_time(one["lastSentAt"]) if one["lastSentAt"] else "never"
    about = f"{one['kind'].lower()} {subject}"
    return [
        one["name"],
        about,
        str(one["assetCount"]),
        one["channel"],
        sent,
        str(one["waiting"]),
        one["lastError"] or "",
    ]


@app.command()
@options.takes_where
def remove(where: Where, name: Name) -> None:
    """Remove a subscription, with the messages that wait for it."""
    print(plain(f"removed the subscription {where.ask(fields.REMOVE_SUBSCRIPTION, name=name)['name']}"))


@app.command()
@options.takes_where
def test(where: Where, name: Name) -> None:
    """Send a subscription a message now, and say whether it went out."""
    sent = where.ask(fields.TEST_SUBSCRIPTION, name=name)
    print(plain(f"sent a test to {sent['name']} ({sent['channel']})"))
