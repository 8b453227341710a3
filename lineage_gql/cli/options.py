"""The options and decorators that several subcommands share."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Annotated, Any

import typer

from lineage_gql.check.verdict import Verdict
from lineage_gql.cli import gate
from lineage_gql.cli.output import Format
from lineage_gql.client.where import Where, check_url
from lineage_gql.errors import BadInput, quoted
from lineage_gql.settings import Settings

ASSET = "A table's name, an objectId, a dbt unique_id or an MCON."

_WHEN = "A date or a time, in UTC unless it has an offset, or an age such as 3d."
_SHORTEST_MAX_LENGTH = 1_000  # room for the verdict, and for saying what is left out


def _checked_webhook(url: str | None) -> str | None:
    if url is not None:
        check_url(url, "--webhook")
    return url


Database = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="PATH|URL",
        help="A SQLite file or a postgresql:// URL. Default: LINEAGE_GQL_DATABASE, else lineage.db.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        metavar="URL",
        help="Use this server instead, with the key in LINEAGE_GQL_KEY. Default: LINEAGE_GQL_URL.",
    ),
]
Account = Annotated[
    str | None, typer.Option("--account", metavar="NAME", help="With --database: an account other than the default.")
]
Depth = Annotated[int | None, typer.Option(min=0, help="How many hops to follow. Default: the whole way.")]
Limit = Annotated[int | None, typer.Option(min=1, help="The most to list. Default: all.")]
Top = Annotated[int, typer.Option(min=1, help="The most to list.")]
Asset = Annotated[str, typer.Argument(help=ASSET)]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Output = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the answer.")]
FailOn = Annotated[
    gate.FailOn | None,
    typer.Option(
        "--fail-on",
        case_sensitive=False,
        help="Exit 1 when an asset is hit this badly or worse, and else 2 when something was not judged.",
    ),
]
Accept = Annotated[
    list[str] | None,
    typer.Option("--accept", metavar="NAME", help="Let the change to this `table` or `table.column` pass. Repeatable."),
]
FailOnTag = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-on-tag",
        metavar="TAG",
        help="Exit 1 when data with this tag goes somewhere new, or the tag is removed. Repeatable.",
    ),
]
Notify = Annotated[bool, typer.Option("--notify", help="Tell the subscribers whose assets are hit. Needs a writer.")]
Publish = Annotated[
    bool | None,
    typer.Option(
        "--publish/--no-publish", help="Keep the answer as a page, and link to it. Default: for Markdown from a server."
    ),
]
Webhook = Annotated[
    str | None,
    typer.Option("--webhook", metavar="URL", callback=_checked_webhook, help="Post a Slack message for each owner."),
]
MaxLength = Annotated[
    int | None,
    typer.Option(
        "--max-length",
        metavar="N",
        min=_SHORTEST_MAX_LENGTH,
        help="The most characters of Markdown. Default: all for impact, and a GitHub comment's 65,536 for check.",
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The files' encoding, such as cp1250. Default: UTF-8.")
]
AsOf = Annotated[str | None, typer.Option("--as-of", metavar="WHEN", help=f"Answer as at a past moment. {_WHEN}")]
Since = Annotated[str, typer.Option("--since", metavar="WHEN", help=f"Look at what came after this. {_WHEN}")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")]
Force = Annotated[bool, typer.Option("--force", help="Go on even if more than half of the producer's edges retire.")]
Label = Annotated[str | None, typer.Option("--label", help="Marks the write in the history: a git commit, say.")]
Resource = Annotated[
    str | None, typer.Option(metavar="NAME|UUID", help="The warehouse that holds the tables. Default: `default`.")
]
Dialect = Annotated[str | None, typer.Option(help="Such as snowflake, bigquery or postgres.")]
DefaultName = Annotated[str | None, typer.Option(help="For table names that give none.")]
Variables = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="The value of {{ NAME }} or ${NAME}. Repeatable.")
]


def name_and_value(assignment: str) -> tuple[str, str]:
    """Split the argument of --var."""
    name, sign, value = assignment.partition("=")
    if not (name and sign):
        raise BadInput(f"{quoted(assignment)} is not NAME=VALUE", "--var")
    return name, value


def takes_where(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --database, --url and --account, which it gets as its first parameter, a `Where`."""

    @wraps(command)
    def with_options(*arguments: Any, **options: Any) -> None:
        given = Where(*(options.pop(name, None) for name in Where._fields))
        command(options.pop("where", given), *arguments, **options)  # `sync` hands over its own

    _, *own = inspect.signature(command).parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in {"database": Database, "url": Url, "account": Account}.items()
    ]
    with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    return with_options


def takes_gate(check: Callable[..., Verdict]) -> Callable[..., None]:
    """Give a check the options of a `Gate`, which ends it. It gets a `Where` and the tags, and returns its verdict."""

    @wraps(check)
    def with_options(where: Where, **options: Any) -> None:
        chosen = gate.Gate(*(options.pop(name) for name in gate.Gate._fields))
        chosen.conclude(where, check(where, chosen.tags, **options))

    declared = {
        "fail_on": (FailOn, None),
        "fail_on_tag": (FailOnTag, None),
        "accept": (Accept, None),
        "webhook": (Webhook, None),
        "notify": (Notify, False),
        "publish": (Publish, None),
        "output": (Output, Format.TEXT),
        "max_length": (MaxLength, None),
    }
    where, _, *own = inspect.signature(check).parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=option)
        for name, (option, default) in declared.items()
    ]
    with_options.__signature__ = inspect.Signature([where, *own, *added])  # type: ignore[attr-defined]
    return with_options


@contextmanager
def statement_limits() -> Iterator[None]:
    """Hold each statement to the time and memory that a server would give it."""
    from lineage_gql.sql.limits import Watch

    with Watch(Settings.from_environment()).on():
        yield
