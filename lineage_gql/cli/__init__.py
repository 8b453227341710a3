"""The `lineage-gql` command. Subcommands import the server's libraries only when they run."""

import io
import sys
import traceback
from typing import Annotated

import typer

from lineage_gql.cli import (
    backup,
    check,
    export,
    history,
    impact,
    importing,
    keys,
    mcp,
    producers,
    report,
    resources,
    rules,
    schema,
    serve,
    walk,
)
from lineage_gql.cli.terminal import ERROR_EXIT, offer
from lineage_gql.errors import LineageError
from lineage_gql.model.kinds import Direction
from lineage_gql.model.text import plain

app = typer.Typer(
    help="A data lineage server: what will this change break, and whose is it?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.add_typer(importing.app, name="import")
app.command("downstream", help="Show what an asset feeds.")(walk.command(Direction.DOWNSTREAM))
app.command("upstream", help="Show what feeds an asset.")(walk.command(Direction.UPSTREAM))
app.command()(impact.impact)
app.add_typer(check.app, name="check")
app.command()(history.changes)
app.command()(history.why)
app.command()(report.search)
app.command("list")(report.list_assets)
app.add_typer(report.app, name="report")
app.command()(report.tag)
app.command()(mcp.mcp)
app.command()(export.export)
app.command()(backup.backup)
app.command()(schema.schema)
app.add_typer(resources.app, name="resources")
app.add_typer(producers.app, name="producers")
app.add_typer(rules.app, name="rules")
app.add_typer(keys.app, name="keys")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version  # slow to import, and seldom needed

        print(f"lineage-gql {version('lineage-gql')}")
        raise typer.Exit


@app.callback()
def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Declare the options that come before a subcommand."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not stop a terminal that lacks its letters
    try:
        app(prog_name="lineage-gql")
    except (LineageError, OSError) as error:
        offer(f"lineage-gql: {plain(str(error))}\n", sys.stderr)
        sys.exit(ERROR_EXIT)
    except Exception:
        # Python's own exit code, 1, would read as "the change has an impact".
        offer(traceback.format_exc(), sys.stderr)
        sys.exit(ERROR_EXIT)
