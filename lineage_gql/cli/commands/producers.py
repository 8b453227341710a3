"""`lineage-gql producers`."""

from typing import Annotated

import typer

from lineage_gql.cli import options
from lineage_gql.cli.terminal import counted, print_json, print_table, short_time
from lineage_gql.cli.writing import amounts_of, print_lineage, print_warnings, remove_after_asking
from lineage_gql.client import Where, fields
from lineage_gql.client.fields import moment

app = typer.Typer(help="Work on all that one import, job or script claims.", no_args_is_help=True)


@app.command("list")
@options.takes_where
def list_producers(where: Where, as_json: options.Json = False) -> None:
    """List the producers, with how much each claims and when it last wrote."""
    producers = where.ask(fields.PRODUCERS)
    if as_json:
        print_json(producers)
    else:
        rows = [
            (p["name"], f"{p['nodeCount']:,}", f"{p['edgeCount']:,}", short_time(p["lastWrite"])) for p in producers
        ]
        print_table(["NAME", "NODES", "EDGES", "LAST WRITE"], rows)


@app.command()
@options.takes_where
def remove(
    where: Where,
    name: Annotated[str, typer.Argument(help="As `producers list` shows it.")],
    yes: options.Yes = False,
    dry_run: options.DryRun = False,
) -> None:
    """Retire all that a producer claims. What others claim too stays."""
    remove_after_asking(where, "producer", name, yes, dry_run)


@app.command()
@options.takes_where
def revert(
    where: Where,
    name: Annotated[str, typer.Argument(help="As `producers list` shows it.")],
    to: Annotated[str, typer.Option(metavar="WHEN", help="A date, a time, or an age such as 3d.")],
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """Put a producer's claims back as they were. That is itself a change, and touches no other producer."""
    answer = where.ask(fields.REVERT, producer=name, to=moment(to, "--to"), dryRun=dry_run, label=label)
    restored, retired = answer["restored"], answer["retired"]
    print_lineage("would restore" if dry_run else "restored", restored, dry_run)
    print_lineage("would retire" if dry_run else "retired", retired, dry_run)
    print_warnings(answer["warnings"])
    first, second = ("dry run: would restore", "retire") if dry_run else ("restored", "retired")
    changed = counted(answer["nodesChanged"], "node")
    print(f"{first} {amounts_of(restored)}, {second} {amounts_of(retired)}; {changed} changed in all")
