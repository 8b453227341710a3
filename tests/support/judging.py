"""What `check dbt` answers, held against what a rebuild of the project really did."""

import json


def check(cli, head, base=None):
    """Check against a base with no database, or else against the test's database."""
    place, cli.place = cli.place, (["--base", str(base)] if base else cli.place)
    outcome = cli.run("check", "dbt", head, "--format", "json", "--fail-on", "breaking")
    cli.place = place
    assert outcome.out, outcome.err
    answer = json.loads(outcome.out)
    assert outcome.code == (1 if breaking(answer) or answer["tests"] else 2 if answer["unjudged"] else 0), outcome.err
    assert not any("cut short" in doubt["reason"] for doubt in answer["unjudged"])
    return answer


def changes(answer):
    return {(change["name"], change["kind"], change["column"]) for change in answer["changes"]}


def breaking(answer):
    return {asset["name"] for asset in answer["assets"] if asset["severity"] == "BREAKING"}


def listed(answer):
    return {entry["name"] for entry in [*answer["changes"], *answer["assets"]]}


def findings(answer):
    """Return what must be the same whether the base is a folder or a stored import."""
    return {
        "changes": {(change["asset"], change["kind"], change["column"]) for change in answer["changes"]},
        "assets": {asset["objectId"]: asset["severity"] for asset in answer["assets"]},
        "tests": answer["tests"],
    }


def differing(before, after):
    """Name the tables that both builds made, with other columns or rows."""
    return {name for name in before.tables.keys() & after.tables.keys() if before.tables[name] != after.tables[name]}


def faults(answer, before, after):
    """Name the models that the answer gets wrong, by the kind of fault."""
    called_breaking = breaking(answer)
    found = {
        "fails, but is not BREAKING": {name: why for name, why in after.failed.items() if name not in called_breaking},
        "builds, but is BREAKING": called_breaking & (after.tables.keys() if after.failed else _models(answer)),
        "differs, but is not listed": differing(before, after) - listed(answer),
    }
    return {fault: models for fault, models in found.items() if models}


def _models(answer):
    return {asset["name"] for asset in answer["assets"] if not asset["objectId"].startswith("exposure.")}
