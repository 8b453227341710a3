"""The `lineage-gql` command. A run imports only its own subcommand, and that only the libraries that it uses."""

import atexit
import gc
import io
import sys
import traceback
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lineage_gql.cli.terminal import ERROR_EXIT, offer
from lineage_gql.errors import LineageError
from lineage_gql.model.text import plain
from lineage_gql.secrets import mask

# Each is a function or a `Typer` in a module of `commands/`.
_SUBCOMMANDS = {
    "serve": "serve.serve",
    "init": "init.init",
    "sync": "sync.sync",
    "import": "importing.app",
    "downstream": "walk.downstream",
    "upstream": "walk.upstream",
    "impact": "impact.impact",
    "check": "check.app",
    "changes": "history.changes",
    "why": "history.why",
    "search": "report.search",
    "list": "report.list_assets",
    "report": "report.app",
    "tag": "report.tag",
    "mcp": "mcp.mcp",
    "export": "upkeep.export",
    "backup": "upkeep.backup",
    "upgrade": "upkeep.upgrade",
    "schema": "serve.schema",
    "resources": "resources.app",
    "producers": "producers.app",
    "sources": "sources.app",
    "rules": "rules.app",
    "subscriptions": "subscriptions.app",
    "keys": "keys.app",
}
# A dbt project or a CSV file becomes millions of objects that all stay, which the collector would scan again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Keep secrets out of Typer's own errors, which repeat the arguments that they refuse."""
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = mask(error.message)
            raise


def build_app(subcommands: Iterable[str] = _SUBCOMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="A data lineage server: what will this change break, and whose is it?",
        cls=_Commands,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(_own_options)
    for name in subcommands:
        module, _, attribute = _SUBCOMMANDS[name].partition(".")
        subcommand = getattr(import_module(f"{__name__}.commands.{module}"), attribute)
        if isinstance(subcommand, typer.Typer):
            app.add_typer(subcommand, name=name)
        else:
            app.command(name)(subcommand)
    return app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version  # slow to import, and seldom needed

        print(f"lineage-gql {version('lineage-gql')}")
        raise typer.Exit


def _own_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Declare the options that come before a subcommand."""


def _tune_for_a_short_run() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python scans every object once more as it exits
    # httpx loads its own command line, with Rich and Pygments, unless that fails to import. It is a sixth of a run.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]


def main() -> None:
    _tune_for_a_short_run()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name must not stop a terminal that lacks its letters
    try:
        build_app([name for name in sys.argv[1:2] if name in _SUBCOMMANDS] or _SUBCOMMANDS)(prog_name="lineage-gql")
    except (LineageError, OSError) as error:
        offer(f"lineage-gql: {plain(mask(str(error)))}\n", sys.stderr)
        sys.exit(ERROR_EXIT)
    except Exception:
        # Python's own exit code, 1, would read as "the change has an impact".
        offer(mask(traceback.format_exc(), is_message=True), sys.stderr)
        sys.exit(ERROR_EXIT)
