"""`lineage-gql check`: find what a pull request changes, and say what that breaks."""

import typer

from lineage_gql.cli.commands.check import dbt, sql

app = typer.Typer(help="Say what a pull request or a migration breaks, and whose it is.", no_args_is_help=True)
app.command("dbt")(dbt.check_dbt)
app.command("sql")(sql.check_sql)
