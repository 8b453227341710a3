"""The `lineage-gql` command. Subcommands import the server's libraries only when they run."""

import sys
import traceback

import typer

from lineage_gql.cli import keys, schema, serve
from lineage_gql.cli.terminal import ERROR_EXIT, plain
from lineage_gql.errors import LineageError

app = typer.Typer(
    help="A data lineage server: what will this change break, and whose is it?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(schema.schema)
app.add_typer(keys.app, name="keys")


def main() -> None:
    try:
        app(prog_name="lineage-gql")
    except (LineageError, OSError) as error:
        print(f"lineage-gql: {plain(str(error))}", file=sys.stderr)
        sys.exit(ERROR_EXIT)
    except Exception:
        # Python's own exit code, 1, would read as "the change has an impact".
        traceback.print_exc()
        sys.exit(ERROR_EXIT)
