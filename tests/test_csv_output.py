"""Every CSV that we write shows control characters as text."""

import csv

import pytest

NAME = "\ta\x1b[2J\r\n\x07\x7f\x9b\u202e\u2028é"
SHOWN = r"\ta\x1b[2J\r\n\x07\x7f\x9b\u202e\u2028é"
JOB = {"objectType": "job", "objectId": f"={NAME}"}


def cells(text):
    assert all(line.isprintable() for line in text.replace("\r\n", "\n").split("\n"))
    return [cell for row in csv.reader(text.splitlines()) for cell in row]


@pytest.mark.parametrize("command", ["impact", "downstream"])
def test_the_command_line(api, cli, command):
    api.edge("A", JOB)
    assert f"'={SHOWN}" in cells(cli(command, "A", "--format", "csv"))


def test_the_whole_graph(api):
    api.edge("A", JOB)
    assert f"'={SHOWN}" in cells(api.http.get(api.query("{ getDigraph { vertices } }")["vertices"]).text)


def test_the_explorer(serve, page):
    server = serve()
    server.api.edge("A", JOB)
    page.goto(f"{server.url}/?asset=A&mode=impact")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert f"'={SHOWN}" in cells(download.value.path().read_bytes().decode("utf-8-sig"))
