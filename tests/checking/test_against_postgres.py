"""`check sql` against what PostgreSQL does with generated migrations.

LINEAGE_GQL_TEST_MIGRATIONS sets how many are tried: `500`, or `500@7000` to begin at the seed 7000.
`-s` prints the figures.
"""

import os
import subprocess
from collections import Counter
from itertools import groupby
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.support.cli import Cli, Outcome
from tests.support.migration_judge import Judge, script
from tests.support.postgres import find_binaries
from tests.support.seeded_migrations import migration
from tests.support.seeded_schemas import Schema

COUNT, _, FIRST = os.environ.get("LINEAGE_GQL_TEST_MIGRATIONS", "60").partition("@")
SEEDS = range(int(FIRST or 0), int(FIRST or 0) + int(COUNT))
MIGRATIONS_OF_A_SCHEMA = 10
IMPORTS = ["scripts", "warehouse", "pg_dump"]


class Trial(NamedTuple):
    seed: int
    imported_from: str
    sql: str
    failures: list
    outcome: Outcome

    def __str__(self):
        heading = f"--- seed {self.seed}, imported from {self.imported_from}, exit {self.outcome.code}"
        return f"{heading}\n{self.sql}PostgreSQL: {self.failures or 'harmless'}\n{self.outcome.out}{self.outcome.err}"


def naming(url):
    return ["--dialect", "postgres", "--default-database", urlsplit(url).path[1:], "--default-schema", "public"]


def fill_graph(cli, folder, url, schema, imported_from):
    def write(name, statements):
        (path := folder / f"{name}.sql").write_text(script(statements))
        return path

    if imported_from == "warehouse":
        cli("import", "warehouse", url)
    else:
        ddl = write("schema", schema.ddl)
        if imported_from == "pg_dump":
            subprocess.run([find_binaries() / "pg_dump", "--schema-only", "--file", ddl, url], check=True)
        cli("import", "sql", ddl, *naming(url))
    for name, statements in schema.queries.items():
        cli("import", "sql", write(name, statements), "--target-type", "query", *naming(url))
    for name, statements in schema.scripts.items():
        cli("import", "sql", write(name, statements), *naming(url))


def trials(server, folder, capsys):
    for number, seeds in groupby(SEEDS, lambda seed: seed // MIGRATIONS_OF_A_SCHEMA):
        schema, imported_from = Schema(number), IMPORTS[number % len(IMPORTS)]
        cli = Cli(str(folder / f"{number}.db"), capsys)
        with server.new_database() as url:
            judge = Judge(url, schema)
            fill_graph(cli, folder, url, schema, imported_from)
            for seed in seeds:
                statements = migration(schema, seed)
                (path := folder / "migration.sql").write_text(sql := script(["BEGIN", *statements, "COMMIT"]))
                outcome = cli.run("check", "sql", path, "--fail-on", "breaking", *naming(url))
                yield Trial(seed, imported_from, sql, judge.failures(statements), outcome)


def test_no_break_passes_and_few_harmless_migrations_are_stopped(postgres_server, tmp_path, capsys):
    tried = list(trials(postgres_server, tmp_path, capsys))
    breaks = [trial for trial in tried if trial.failures]
    harmless = [trial for trial in tried if not trial.failures]
    passed = [trial for trial in breaks if trial.outcome.code == 0]
    stopped = [trial for trial in harmless if trial.outcome.code != 0]

    print(*passed, *stopped, sep="\n")
    for name, group in [("breaks", breaks), ("harmless", harmless)]:
        print(f"{len(group)} {name}, by exit status: {dict(sorted(Counter(t.outcome.code for t in group).items()))}")
    assert [trial.seed for trial in passed] == []
    assert len(stopped) <= 0.05 * len(harmless)
