"""`lineage-gql producers`."""

from typing import Annotated

import typer

from lineage_gql.cli.naming import NAMED_LINEAGE, amounts, print_lineage
from lineage_gql.cli.options import (
    AccountOption,
    DatabaseOption,
    DryRunOption,
    JsonOption,
    LabelOption,
    UrlOption,
    moment,
)
from lineage_gql.cli.removing import YesOption, remove_after_asking
from lineage_gql.cli.terminal import counted, print_json, print_table, short_time
from lineage_gql.client import Where, ask
from lineage_gql.model.text import plain

app = typer.Typer(help="Work on all that one import, job or script claims.", no_args_is_help=True)

_LIST = "{ lineageProducers { name nodeCount edgeCount lastWrite } }"
_REVERT = f"""mutation ($producer: String!, $to: DateTime!, $dryRun: Boolean!, $label: String) {{
  revertProducer(producer: $producer, to: $to, dryRun: $dryRun, label: $label) {{
    restored {{ {NAMED_LINEAGE} }} retired {{ {NAMED_LINEAGE} }} nodesChanged warnings }} }}"""


@app.command("list")
def list_producers(
    as_json: JsonOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """List the producers, with how much each claims and when it last wrote."""
    producers = Where(database, url, account).run(lambda target: ask(target, _LIST))
    if as_json:
        print_json(producers)
    else:
        rows = [
            (p["name"], f"{p['nodeCount']:,}", f"{p['edgeCount']:,}", short_time(p["lastWrite"])) for p in producers
        ]
        print_table(["NAME", "NODES", "EDGES", "LAST WRITE"], rows)


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="As `producers list` shows it.")],
    yes: YesOption = False,
    dry_run: DryRunOption = False,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Retire all that a producer claims. What others claim too stays."""
    remove_after_asking(Where(database, url, account), "producer", name, yes, dry_run)


@app.command()
def revert(
    name: Annotated[str, typer.Argument(help="As `producers list` shows it.")],
    to: Annotated[str, typer.Option(metavar="WHEN", help="A date, a time, or an age such as 3d.")],
    dry_run: DryRunOption = False,
    label: LabelOption = None,
    database: DatabaseOption = None,
    url: UrlOption = None,
    account: AccountOption = None,
) -> None:
    """Put a producer's claims back as they were. That is itself a change, and touches no other producer."""
    variables = {"producer": name, "to": moment(to, "--to"), "dryRun": dry_run, "label": label}
    answer = Where(database, url, account).run(lambda target: ask(target, _REVERT, **variables), writes=not dry_run)
    restored, retired = answer["restored"], answer["retired"]
    print_lineage("would restore" if dry_run else "restored", restored, dry_run)
    print_lineage("would retire" if dry_run else "retired", retired, dry_run)
    for warning in answer["warnings"]:
        print(f"warning: {plain(warning)}")
    first, second = ("dry run: would restore", "retire") if dry_run else ("restored", "retired")
    changed = counted(answer["nodesChanged"], "node")
    print(f"{first} {amounts(restored)}, {second} {amounts(retired)}; {changed} changed in all")
