"""An impact's paths as shared steps, and the command line on a chain too long for anything else."""

import csv
import json
import random

import pytest

pytestmark = pytest.mark.slow


def chain(api, hops):
    api.graph(">".join(f"n{n}" for n in range(hops + 1)))


def paths(printed):
    """Spell out each asset's path from the steps that the paths share."""
    spelt = []
    for step in printed["steps"]:
        spelt.append([*([] if step["previous"] is None else spelt[step["previous"]]), step["mcon"]])
    return [spelt[asset["lastStep"]] for asset in printed["assets"]]


@pytest.mark.parametrize("columns", [None, ["x"]])
def test_the_steps_spell_each_assets_path(api, cli, columns):
    rng = random.Random(0)
    for source, destination in [(n, n + 1) for n in range(12)] + [rng.sample(range(13), 2) for _ in range(15)]:
        if rng.random() < 0.7 or source == 0:
            api.flow(f"n{source}", f"n{destination}", rng.choice(["x>x", "x>y y>x"]))
        else:
            api.edge(f"n{source}", f"n{destination}")
    document = 'query ($columns: [String!]) { impact(assets: ["n0"], columns: $columns) { assets { mcon path } } }'
    expected = api.query(document, columns=columns)["assets"]
    printed = json.loads(cli("impact", "n0", "--format", "json", *(["--column", "x"] if columns else [])))
    assert paths(printed) == [asset["path"] for asset in expected]
    assert len(expected) > 5


def test_a_chain_of_three_thousand_hops_answers_within_a_budget_that_grows_with_it(api, cli, monkeypatch):
    chain(api, 3000)
    monkeypatch.setenv("LINEAGE_GQL_MAX_WALKED_NODES", "30000")
    assert "1 breaking, 2,999 affected" in cli("impact", "n0")
    assert cli("impact", "n0", "--format", "mermaid").count("-->") == 3000
    assert cli("impact", "n0", "--format", "dot").count("->") == 3000
    table = cli("impact", "n0", "--format", "markdown")
    assert (r"n0 \> (2,982 more) \> n2983 " in table, len(table) < 3000 * 400) == (True, True)
    assert len(cli("impact", "n0", "--format", "markdown", "--max-length", 5000)) <= 5000


def test_json_and_csv_have_every_path_whole(api, cli, monkeypatch):
    chain(api, 300)
    monkeypatch.setenv("LINEAGE_GQL_MAX_WALKED_NODES", "3000")
    expected = [[f"n{n}" for n in range(depth + 1)] for depth in range(1, 301)]
    printed = json.loads(cli("impact", "n0", "--format", "json"))
    assert [[step.rpartition("++")[2] for step in path] for path in paths(printed)] == expected
    rows = csv.DictReader(cli("impact", "n0", "--format", "csv").splitlines())
    assert [row["path"].split(" > ") for row in rows] == expected
