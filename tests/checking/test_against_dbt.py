"""`check dbt` against what `dbt build` does with generated pull requests, on DuckDB.

LINEAGE_GQL_TEST_PULL_REQUESTS sets how many are tried: `100`, or `100@7000` to begin at the seed 7000.
`-s` prints the figures.
"""

import difflib
import json
import os
import shlex
import shutil
from collections import Counter
from itertools import groupby
from typing import NamedTuple

import duckdb
import pytest

from tests.support import real_dbt
from tests.support.cli import Cli, Outcome
from tests.support.seeded_projects import RAW_SQL, Project
from tests.support.seeded_pull_requests import pull_request

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("dbt")]

COUNT, _, FIRST = os.environ.get("LINEAGE_GQL_TEST_PULL_REQUESTS", "12@4").partition("@")
SEEDS = range(int(FIRST or 0), int(FIRST or 0) + int(COUNT))
PULL_REQUESTS_OF_A_PROJECT = 10
REBUILD_EVERY = 7
PROFILE = "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb, settings: {threads: 1}}}}"


class Trial(NamedTuple):
    seed: int
    edits: list
    diff: str
    failures: dict
    outcome: Outcome
    rebuild_failures: dict | None

    def __str__(self):
        heading = f"--- seed {self.seed}, {self.edits}, exit {self.outcome.code}"
        verdicts = f"dbt: {self.failures or 'harmless'}\nrebuild: {self.rebuild_failures}"
        return f"{heading}\n{self.diff}\n{verdicts}\n{self.outcome.out}{self.outcome.err}"


class Checkout:
    """The one folder in which dbt runs, so that it parses only the files that differ from the base's."""

    def __init__(self, folder, dbt):
        self.folder, self.dbt = folder, dbt
        self.warehouse = folder / "shop.duckdb"

    def write(self, project):
        for part in ["models", "seeds", "snapshots", "macros", "tests"]:
            shutil.rmtree(self.folder / part, ignore_errors=True)
            (self.folder / part).mkdir()
        for path, text in {**project.files(), "profiles.yml": PROFILE}.items():
            (self.folder / path).write_text(text)

    def empty_warehouse(self):
        """Leave only the sources."""
        self.warehouse.unlink(missing_ok=True)
        with duckdb.connect(self.warehouse) as connection:
            connection.execute(RAW_SQL)

    def build_base(self, project, saved_as, has_catalog):
        self.write(project)
        self.empty_warehouse()
        shutil.rmtree(self.folder / "target", ignore_errors=True)
        assert self.dbt("build") == {}
        if has_catalog:
            assert self.dbt("docs", "generate") == {}
        self.base = shutil.copytree(self.folder, saved_as)
        (self.folder / "target/catalog.json").unlink(missing_ok=True)

    def reset(self):
        for path in ["shop.duckdb", "target/partial_parse.msgpack"]:
            shutil.copy(self.base / path, self.folder / path)

    def compile_pull_request(self, project, seed):
        """Draw again where `dbt compile` fails, since no check is run then."""
        for attempt in range(10):
            head, edits = pull_request(project, f"{seed}.{attempt}")
            self.write(head)
            self.reset()
            if not self.dbt("compile"):
                return head, edits
        pytest.fail(f"dbt compiles no pull request of the seed {seed}")

    def build(self, *options):
        return self.dbt("build", "--no-write-json", *options)

    def build_from_nothing(self):
        self.empty_warehouse()
        return self.build()

    def columns(self):
        """Read each table and view, as the warehouse's users would."""
        with duckdb.connect(self.warehouse) as connection:
            names = connection.sql("select table_name from information_schema.tables where table_schema = 'main'")
            found = {}
            for (name,) in names.fetchall():
                try:
                    found[name] = set(connection.sql(f"from {name}").columns)
                except duckdb.Error as error:
                    found[name] = str(error)
            return found

    def rebuild(self, command):
        """Return what is wrong after the command. A whole build must then work, and find no columns out of date."""
        self.reset()
        for step in command.split(" && ") if command else []:
            if failures := self.dbt(*shlex.split(step)[1:]):
                return failures
        rebuilt = self.columns()
        return self.build() or {name: "left behind" for name, now in self.columns().items() if rebuilt.get(name) != now}


def diff(base, head):
    old, new = base.files(), head.files()
    return "\n".join(
        line
        for path in sorted(old | new)
        for line in difflib.unified_diff(*(files.get(path, "").splitlines() for files in (old, new)), path, lineterm="")
    )


def trials(checkout, folder, capsys):
    for number, seeds in groupby(SEEDS, lambda seed: seed // PULL_REQUESTS_OF_A_PROJECT):
        project = Project(number)
        checkout.build_base(project, folder / f"base_{number}", has_catalog=number % 2 == 0)
        is_imported = number % 3 == 1
        cli = Cli(str(folder / f"{number}.db") if is_imported else None, capsys)
        if is_imported:
            cli("import", "dbt", checkout.base)
        check = ["check", "dbt", checkout.folder, "--fail-on", "breaking"]
        check += [] if is_imported else ["--base", checkout.base]
        for seed in seeds:
            head, edits = checkout.compile_pull_request(project, seed)
            outcome = cli.run(*check)
            answer = cli.run(*check, "--format", "json").out if seed % REBUILD_EVERY == 0 else None
            failures, rebuild_failures = checkout.build(), None
            # No command can mend a project that fails in a full refresh, or again after it.
            if answer and not (checkout.build("--full-refresh") or (failures and checkout.build())):
                rebuild_failures = checkout.rebuild(json.loads(answer)["rebuildCommand"])
            # What builds only while dbt keeps an old table is a break too, since every base was built from nothing.
            failures = failures or checkout.build_from_nothing()
            yield Trial(seed, edits, diff(project, head), failures, outcome, rebuild_failures)


def test_no_break_passes_and_few_harmless_pull_requests_are_stopped(tmp_path, capsys):
    (folder := tmp_path / "shop").mkdir()
    with real_dbt.kept_running(folder) as dbt:
        tried = list(trials(Checkout(folder, dbt), tmp_path, capsys))
    breaks = [trial for trial in tried if trial.failures]
    harmless = [trial for trial in tried if not trial.failures]
    passed = [trial for trial in breaks if trial.outcome.code == 0]
    stopped = [trial for trial in harmless if trial.outcome.code != 0]
    rebuilt = [trial for trial in tried if trial.rebuild_failures is not None]
    badly_rebuilt = [trial for trial in rebuilt if trial.rebuild_failures]

    print(*passed, *stopped, *badly_rebuilt, sep="\n")
    for name, group in [("breaks", breaks), ("harmless", harmless)]:
        print(f"{len(group)} {name}, by exit status: {dict(sorted(Counter(t.outcome.code for t in group).items()))}")
    print(f"{len(rebuilt)} rebuilt with the printed command, {len(badly_rebuilt)} of them badly")
    assert [trial.seed for trial in passed + badly_rebuilt] == []
    assert len(stopped) <= 0.05 * len(harmless)
