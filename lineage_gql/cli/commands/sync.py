"""`lineage-gql sync`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from lineage_gql.cli import options
from lineage_gql.cli.sync.file import read_file
from lineage_gql.cli.sync.leftovers import left_behind
from lineage_gql.cli.sync.rules import FileRules
from lineage_gql.cli.sync.sources import Importer, Outcome
from lineage_gql.cli.sync.subscriptions import FileSubscriptions
from lineage_gql.cli.terminal import print_table
from lineage_gql.cli.writing import print_warnings
from lineage_gql.client import Target, Where, fields
from lineage_gql.errors import Forbidden, LineageError

_Kept = FileRules | FileSubscriptions


@options.takes_where
def sync(
    where: Where,
    path: Annotated[Path, typer.Argument(metavar="[FILE]", help="The sources and the rules.")] = Path("lineage.toml"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Import only this source, and remove no rule. Repeatable.")
    ] = None,
    force: options.Force = False,
    dry_run: options.DryRun = False,
    label: options.Label = None,
) -> None:
    """Import every source in lineage.toml, and keep its rules and subscriptions in force."""
    file = read_file(path)
    sources = file.only(only) if only else file.sources
    is_empty, known = where.run(_look_at, may_create=True, dry_run=True)
    with ExitStack() as held:
        if dry_run and is_empty:
            print("dry run: the graph is empty, so this fills a scratch one and throws it away")
            where = Where(str(Path(held.enter_context(TemporaryDirectory()), "scratch.db")), None, None)
        is_trial = dry_run and not is_empty
        rules = FileRules(file, where, is_trial)
        rules.check()
        rules.add()
        producers = {source["name"]: set(source["producers"]) for source in known}
        earlier = {source.name: producers.get(source.name, set()) for source in file.sources}
        importer = Importer(where, earlier, is_trial, force, label)
        for number, source in enumerate(sources, 1):
            importer.run(source, f"[{number}/{len(sources)}]")
            if rules.add():
                importer.note_change()
        if not only and any([rules.remove_left_out(), rules.put_in_order()]):
            importer.note_change()
        unsettled = importer.settle()
        for outcome in () if dry_run else importer.outcomes:
            importer.record(outcome)
        rules.show_copies()
        subscriptions = FileSubscriptions(file, where, is_trial)
        if not only:
            subscriptions.bring_in_step()
    print_warnings(f"{name} and another source keep changing what the other reads" for name in unsettled)
    print_warnings(left_behind(where, file, known, importer.outcomes))
    if only or is_trial:  # so a source that was not written may yet bring what the rule names
        print_warnings(f"not added yet: {cause}" for cause in rules.waiting.values())
    else:
        rules.errors += rules.waiting.values()
    kept: dict[str, _Kept] = {"rules": rules, "subscriptions": subscriptions}
    shown = {name: part for name, part in kept.items() if getattr(file, name) or part.done or part.errors}
    _conclude(importer.outcomes, shown, dry_run)


async def _look_at(target: Target) -> tuple[bool, list[Any]]:
    """Say whether the graph is known to be empty, and return the sources that it has heard of."""
    with suppress(Forbidden):  # each source will say what the key may not do
        known = await fields.SOURCES.ask(target)
        return target.is_new and not known and not await fields.RULES.ask(target), known
    return False, []


def _conclude(outcomes: list[Outcome], kept: dict[str, _Kept], dry_run: bool) -> None:
    rows = [
        [one.source.name, one.source.type, "FAILED" if one.error else one.changes, str(one.warnings or "")]
        for one in outcomes
    ]
    failures = [f"{one.source.name}: {one.error}" for one in outcomes if one.error]
    for name, part in kept.items():
        results = [f"{number:,} {verb}" for verb, number in part.done.items()] + (["FAILED"] if part.errors else [])
        rows.append([f"({name})", "", ", ".join(results) or "no change", ""])
        failures += part.errors
    print()
    print_table(["SOURCE", "TYPE", "RESULT", "WARNINGS"], rows)
    if dry_run:
        print("dry run: nothing was changed", flush=True)
    if failures:
        print(end="", flush=True)  # so that in a log the table comes first
        raise LineageError("; ".join(failures))
