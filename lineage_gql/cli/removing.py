"""Removing a producer or a resource: show what would go, and ask."""

import sys
from typing import Annotated

import typer

from lineage_gql.cli.naming import NAMED_LINEAGE, amounts, print_lineage
from lineage_gql.client import Where, ask
from lineage_gql.errors import BadInput
from lineage_gql.model.text import plain

YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def remove_after_asking(where: Where, kind: str, name: str, is_confirmed: bool, dry_run: bool) -> None:
    """Remove the `producer` or the `resource` of this name."""
    mutation = f"""mutation ($name: String!, $dryRun: Boolean!) {{
      removeLineage{kind.title()}({kind}: $name, dryRun: $dryRun) {{ name removed {{ {NAMED_LINEAGE} }} }} }}"""
    if dry_run or not is_confirmed:
        trial = where.run(lambda target: ask(target, mutation, name=name, dryRun=True))
        print_lineage("would remove", trial["removed"], dry_run)
        subject = f"the {kind} {plain(trial['name'])}, with {amounts(trial['removed'])}"
        if dry_run:
            print(f"dry run: would remove {subject}")
            return
        print(f"Remove {subject}? [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise BadInput("nothing was removed; answer y, or give --yes")
    done = where.run(lambda target: ask(target, mutation, name=name, dryRun=False), writes=True)
    if is_confirmed:
        print_lineage("removed", done["removed"], is_whole=False)
    print(f"removed the {kind} {plain(done['name'])}, with {amounts(done['removed'])}")
