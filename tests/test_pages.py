"""The commands and `Client`, on answers longer than a page."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from lineage_gql import Client
from tests.support.api import edges, mapped

# Seven readers of a.x with one more below each, and twenty that read only a.z.
HIT = edges(" ".join(f"a>b{n}>c{n}" for n in range(7)), columns=mapped("x>x"), columnsComplete=True)
SPARED = edges(" ".join(f"a>d{n}" for n in range(20)), columns=mapped("z>z"), columnsComplete=True)
SMALL_PAGES = {"LINEAGE_GQL_MAX_PAGE_SIZE": "3"}
YESTERDAY = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d}"


@pytest.fixture(autouse=True)
def graph(database_url):
    with Client(database=database_url) as client:
        client.write(edges=HIT + SPARED)


def shrink_pages(monkeypatch):
    monkeypatch.setenv(*SMALL_PAGES, *SMALL_PAGES.values())


def within(printed, answer):
    """Keep the fields that `Client`'s answer has too, since a command asks for more."""
    if isinstance(answer, dict):
        return {name: within(printed[name], value) for name, value in answer.items()}
    if isinstance(answer, list):
        return [within(*pair) for pair in zip(printed, answer, strict=True)]
    return printed


@pytest.mark.parametrize("is_served", [False, True], ids=["database", "server"])
def test_a_command_lists_what_the_client_does(cli, serve, database_url, monkeypatch, is_served):
    shrink_pages(monkeypatch)
    url = serve("--database", database_url, env=SMALL_PAGES).url if is_served else None
    with Client(url, database=None if url else database_url) as client:
        answers = {
            "downstream a": (client.downstream("a"), "nodes", 34),
            "downstream a --limit 4": (client.downstream("a", limit=4), "nodes", 4),
            "downstream a --column x": (client.trace("a", "x"), "nodes", 14),
            "impact a --column x": (client.impact("a", "x"), "assets", 14),
            f"changes --since {YESTERDAY} --limit 10": (client.changes(since=YESTERDAY, limit=10), "changes", 10),
            "list": (client.browse(), "assets", 35),
        }
    for command, (answer, listed, length) in answers.items():
        printed = json.loads(cli(*command.split(), "--format", "json", *(["--url", url] if url else [])))
        assert (within(printed, answer), len(answer[listed])) == (answer, length), command


def test_the_size_of_a_page_changes_nothing_that_is_printed(cli, monkeypatch):
    commands = [
        "downstream a",
        "downstream a --column x",
        "impact a --column x --unaffected --format csv",
        "impact a --column x --unaffected --limit 16",
        "impact a --change DATA_CHANGE --fail-on breaking",
        f"changes --since {YESTERDAY}",
        f"why c0 --since {YESTERDAY}",
    ]
    on_one_page = [cli.run(*command.split()) for command in commands]
    shrink_pages(monkeypatch)
    assert [cli.run(*command.split()) for command in commands] == on_one_page
    assert {outcome.code for outcome in on_one_page} == {0}
    assert (on_one_page[2].out.count("unaffected,"), "a > b6 > c6" in on_one_page[2].out) == (20, True)
