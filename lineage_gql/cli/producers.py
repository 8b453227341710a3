"""`lineage-gql producers`."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from lineage_gql.cli.naming import print_named
from lineage_gql.cli.options import AccountOption, DatabaseOption, DryRunOption, LabelOption, UrlOption, moment
from lineage_gql.cli.terminal import counted
from lineage_gql.client import Where, ask
from lineage_gql.model.text import plain

app = typer.Typer(help="Work on all that one import, job or script claims.", no_args_is_help=True)

NAMED_LINEAGE = "nodeCount edgeCount nodes edges { source destination }"
_REVERT = f"""mutation ($producer: String!, $to: DateTime!, $dryRun: Boolean!, $label: String) {{
  revertProducer(producer: $producer, to: $to, dryRun: $dryRun, label: $label) {{
    restored {{ {NAMED_LINEAGE} }} retired {{ {NAMED_LINEAGE} }} nodesChanged warnings }} }}"""


@app.command()
def revert(
    name: Annotated[str, typer.Argument(help="Such as dbt:warehouse:shop. `changes` shows each change's producer.")],
    to: Annotated[str, typer.Option(metavar="WHEN", help="A date, a time, or an age such as 3d.")],
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Put a producer's claims back as they were. That is itself a change, and touches no other producer."""
    variables = {"producer": name, "to": moment(to, "--to"), "dryRun": dry_run, "label": label}
    answer = Where(database, url, account).run(lambda target: ask(target, _REVERT, **variables))
    restored, retired = answer["restored"], answer["retired"]
    print_lineage("would restore" if dry_run else "restored", restored, dry_run)
    print_lineage("would retire" if dry_run else "retired", retired, dry_run)
    for warning in answer["warnings"]:
        print(f"warning: {plain(warning)}")
    first, second = ("dry run: would restore", "retire") if dry_run else ("restored", "retired")
    changed = counted(answer["nodesChanged"], "node")
    print(f"{first} {amounts(restored)}, {second} {amounts(retired)}; {changed} changed in all")


def print_lineage(verb: str, named: Mapping[str, Any], is_whole: bool) -> None:
    edges = [(edge["source"], edge["destination"]) for edge in named["edges"]]
    print_named(verb, named["nodes"], edges, named["nodeCount"] + named["edgeCount"], is_whole)


def amounts(named: Mapping[str, Any]) -> str:
    return f"{counted(named['nodeCount'], 'node')} and {counted(named['edgeCount'], 'edge')}"
