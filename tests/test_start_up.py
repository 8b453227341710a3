"""What a command loads, which decides how soon it answers."""

import sys

import pytest

from tests.support.processes import command

SERVER_SIDE = {"strawberry", "graphql", "starlette", "aiosqlite"}
NEVER_FOR_A_READ = {"sqlglot", "sqlalchemy", "alembic", "rich", "lineage_gql.server.graphql.root"}


def modules_of(*arguments):
    done = command(*arguments, program=[sys.executable, "-X", "importtime", "-m", "lineage_gql"])
    assert "1 breaking" in done.stdout, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.slow
def test_impact_loads_only_what_it_uses(server, database_url):
    server.api.graph("A>B")
    on_server, on_database = (
        modules_of("impact", "A", *at) for at in (["--url", server.url], ["--database", database_url])
    )
    assert ("httpx" in on_server, "strawberry" in on_database) == (True, True)
    assert (on_server & (SERVER_SIDE | NEVER_FOR_A_READ), on_database & NEVER_FOR_A_READ) == (set(), set())
