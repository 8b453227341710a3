"""`Client` and `AsyncClient`."""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from lineage_gql import AsyncClient, Client, errors
from lineage_gql.client import remote
from tests.support.api import edges, mapped
from tests.support.processes import ROOT, create_key, succeed

FAN = edges(" ".join(f"a>b{n}" for n in range(7)), columns=mapped("x>y"))


def test_the_example_runs_on_a_file_and_on_a_server(server, tmp_path):
    for place in ([], [server.url]):
        said = succeed(ROOT / "examples/with_client.py", *place, program=[sys.executable], cwd=tmp_path)
        assert said.splitlines()[0] == "BREAKING weekly-sales"


@pytest.mark.parametrize("is_served", [False, True], ids=["database", "server"])
def test_it_pages_by_itself(serve, database_url, monkeypatch, is_served):
    small = {"LINEAGE_GQL_MAX_PAGE_SIZE": "3"}
    monkeypatch.setenv(*small, *small.values())
    place = {"url": serve("--database", database_url, env=small).url} if is_served else {"database": database_url}
    with Client(**place) as client:
        assert client.write(edges=FAN)["edgesWritten"] == 7
        for answer in (client.downstream("a"), client.trace("a", "x")):
            assert (len(answer["nodes"]), len(answer["edges"]), answer["truncated"]) == (7, 7, False)
        assert len(client.impact("a", "x")["assets"]) == len(client.search("b")["assets"]) == 7
        changes = client.changes(since="1d")
        assert len(changes["changes"]) == changes["totalChanges"] > 7
        assert not client.downstream("a", depth=1)["truncated"]
        assert not client.trace("a", "x", depth=1)["truncated"]
        assert not client.impact("a", "x", depth=1)["truncated"]
        cut = client.downstream("a", limit=4)
        assert (len(cut["nodes"]), cut["hasNextPage"], cut["truncated"]) == (4, True, True)
        assert client.critical()["assets"][0]["assetsBelow"] == 7

        beyond = {"source": FAN[0]["destination"], "destination": FAN[0]["source"] | {"objectId": "z"}}
        client.write(edges=[FAN[0] | beyond])
        assert client.downstream("a", depth=1)["truncated"]
        assert client.trace("a", "x", depth=1)["truncated"]
        assert client.impact("a", depth=1)["truncated"]


async def test_it_raises_coded_errors(serve, sqlite_path, tmp_path):
    key, url = create_key(sqlite_path, "reader")["secret"], serve("--database", sqlite_path).url
    async with AsyncClient(url, key=key) as reader, AsyncClient(url, key="wrong") as stranger:
        for error, asked in (
            (errors.NotFound, reader.upstream("nothing")),
            (errors.BadInput, reader.unused(limit=-1)),
            (errors.Forbidden, reader.write(edges=FAN)),
            (errors.Unauthenticated, stranger.describe("a")),
        ):
            with pytest.raises(error):
                await asked
    with pytest.raises(errors.LineageError):
        await AsyncClient(database=tmp_path / "typo.db").unused()
    assert not (tmp_path / "typo.db").exists()


def test_it_retries_a_503_and_then_gives_up(monkeypatch):
    statuses = [503, 503, 200, 503, 503, 503]

    class Busy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(status := statuses.pop(0))
            self.end_headers()
            self.wfile.write(json.dumps({"data": {"n": 1}}).encode() if status == 200 else b"busy")

    monkeypatch.setattr(remote, "_SECONDS_BEFORE_RETRIES", (0, 0))
    with HTTPServer(("127.0.0.1", 0), Busy) as busy, Client(f"http://127.0.0.1:{busy.server_port}") as client:
        Thread(target=busy.serve_forever, daemon=True).start()
        assert client.query("{ n }") == 1
        with pytest.raises(errors.Unavailable):
            client.query("{ n }")
        busy.shutdown()
    assert statuses == []


def test_importing_it_loads_none_of_the_servers_libraries():
    code = "import sys; from lineage_gql import Client; print(*sys.modules)"
    loaded = set(succeed("-c", code, program=[sys.executable]).split())
    assert not loaded & {"sqlalchemy", "sqlglot", "strawberry", "starlette", "pydantic", "httpx"}


def test_a_client_that_is_never_closed_lets_its_program_end(sqlite_path):
    code = f"from lineage_gql import Client; c = Client(database={sqlite_path!r}); c.write(); print(c.describe('a'))"
    assert succeed("-c", code, program=[sys.executable]).strip() == "None"
