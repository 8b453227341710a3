"""What a change does to a dbt project's models, and what the import keeps beside lineage."""

import pytest

from tests.support.api import declared, places, severities
from tests.support.dbt import model, source, write_project
from tests.support.processes import ROOT

B, A, P = "BREAKING", "AFFECTED", "POSSIBLE"


def rated(api, asset, column, change="DELETION"):
    found = severities(api.impact(asset, columns=[column], changeType=change))
    return {name.rpartition(".")[2]: severity for name, severity in found.items()}


def import_case(cli, name):
    return cli("import", "dbt", ROOT / "tests/cases/dbt" / name)


def test_a_nested_field_follows_its_struct(api, cli):
    import_case(cli, "nested")
    assert rated(api, "u", "address.city") == rated(api, "u", "address") == {"m": B, "star": A}


def test_a_header_that_reads_a_table_makes_its_model_incomplete(api, cli):
    import_case(cli, "sql_header")
    assert rated(api, "u", "secret") == {"hdr": P}


def test_a_column_that_is_named_only_below_a_star_is_not_doubted(api, cli):
    import_case(cli, "seven")
    warnings = {name: " ".join(api.impact("a5", columns=[name])["warnings"]) for name in ("x", "typo")}
    assert {name: "check its spelling" in text for name, text in warnings.items()} == {"x": False, "typo": True}


def test_seven_ways_to_look_safe(api, cli):
    output = import_case(cli, "seven")
    assert rated(api, "a1", "x", "DATA_CHANGE") == {"inc": A, "inc_reader": A}
    assert rated(api, "a2", "x") == {"no_ref": B}
    assert "model.p.no_ref: reads d.s.a2 without ref()" in output
    assert "model.p.unread: column lineage is incomplete" in output
    assert rated(api, "pivoted", "status") == {"pivot_reader": B}
    assert rated(api, "a4", "value") == {"pivoted": P, "pivot_reader": P}
    assert rated(api, "a7", "x") == {"eph": B, "inliner": B}
    assert rated(api, "a5", "x") == {"tmp": A, "uses_x": B}
    assert rated(api, "a6", "x") in ({"plain": B, "shadow": B}, {"plain": B, "shadow": P})
    assert f"{13 - output.count('is incomplete')} of 13 models have complete" in output


@pytest.mark.parametrize("columns", ["id x", ""])
def test_how_a_model_is_built_decides_what_its_star_does(api, cli, tmp_path, columns):
    star = "select * from {a}"
    expected = {
        "plain": (model(star), A, B),
        "inc": (model(star, "incremental"), B, B),
        "synced": (model(star, "incremental", on_schema_change="sync_all_columns"), A, B),
        "snap": (model(star, "snapshot") | {"resource_type": "snapshot"}, A, B),
        "contract": (model(star, contract={"enforced": True}), B, A),
        "clustered": (model(star, cluster_by=["X"]), B, None),
        "hooked": (model(star, post_hook=[{"sql": "create index on {{ this }} (id, x)"}]), B, None),
        "indexed": (model(star, indexes=[{"columns": ["id"], "type": "x"}]), A, B),
    }
    models = {name: entry for name, (entry, _, _) in expected.items()}
    readers = {f"{name}_reader": model(f"select x from {{{name}}}") for name in expected}
    cli("import", "dbt", write_project(tmp_path, a=source(columns), **models, **readers))
    found = rated(api, "a", "x")
    assert {name: found[name] for name in expected} == {name: own for name, (_, own, _) in expected.items()}
    assert all(found[f"{name}_reader"] == below for name, (_, _, below) in expected.items() if below), found


def test_a_table_outside_the_project_gets_an_edge(api, cli, tmp_path):
    cli("import", "dbt", write_project(tmp_path, m=model("select t.x from other.t join near on true")))
    assert api.upstream("m") == {"d:other.t": 1, "d:s.near": 1}


def test_a_file_is_not_taken_for_a_table(api, cli, tmp_path):
    output = cli("import", "dbt", write_project(tmp_path, m=model('select x from "data/x.csv"')))
    assert ("it reads the file data/x.csv" in output, api.upstream("m")) == (True, {})


def test_a_stub_changes_nothing_and_stored_columns_expand_a_star(api, cli, tmp_path):
    up = model("select 1 x, 2 y", meta={"owner": "ann"}) | {"description": "Ours"}
    cli("import", "dbt", write_project(tmp_path, "core", up=up))
    api.node("table/d:s.raw", columns=declared("z"))
    fields = "mcon tableType owners description columns { name }"
    before = api.find("up", fields)
    stub = model("", "view", meta={"owner": "bo"}) | {"package_name": "core", "original_file_path": ""}
    folder = write_project(tmp_path, up=stub, raw=source(), m=model("select * from {up}, {raw}"))
    assert "1 of 1 models have complete" in cli("import", "dbt", folder)
    assert api.find("up", fields) == before
    assert api.find("m", "columns { name }")["columns"] == declared("x y z")
    assert places(api.trace("up", "y")) == {"d:s.m.y": 1}


def test_tags_meta_and_contacts_are_kept_through_a_dump_and_retired_by_a_snapshot(api, cli, tmp_path):
    api.node("table/d:s.a", columns=declared("X"))
    x = {"name": "x", "tags": ["pii"], "meta": {"old": "1"}, "config": {"tags": ["gdpr"], "meta": {"new": [1]}}}
    owners = [{"name": "Fin", "email": "fin@example.com", "slack": "#fin"}, "bo"]
    documented = {"columns": {"x": x, "gone": {"name": "gone", "tags": ["pii"]}}}
    m = model("select x from {a}", meta={"Owner": owners, "tier": 1, "area": "sales"})
    cli("import", "dbt", write_project(tmp_path, a=source() | documented, m=m | documented))

    fields = "owners ownerContacts { owner email slack } properties { n: propertyName v: propertyValue }"
    contact = {"owner": "Fin", "email": "fin@example.com", "slack": "#fin"}
    properties = [{"n": "area", "v": "sales"}, {"n": "tier", "v": "1"}]
    assert api.find("m", fields) == {"owners": ["Fin", "bo"], "ownerContacts": [contact], "properties": properties}
    columns = "columns { tags meta { n: propertyName v: propertyValue } }"
    tagged = {"tags": ["pii", "gdpr"], "meta": [{"n": "new", "v": "[1]"}, {"n": "old", "v": "1"}]}
    assert api.find("a", columns) == api.find("m", columns) == {"columns": [tagged]}
    assert api.query('{ impact(assets: ["a"]) { owners { owner email slack } } }')["owners"][0] == contact

    cli("export", tmp_path / "dump.jsonl")
    cli("import", "dump", tmp_path / "dump.jsonl", "--database", tmp_path / "copy.db")
    assert cli.graph("--database", tmp_path / "copy.db") == cli.graph()
    cli("import", "dbt", write_project(tmp_path, a=source(), m=model("select x from {a}")))
    assert api.find("m", fields) == {"owners": [], "ownerContacts": [], "properties": []}
    assert api.find("a", columns) == {"columns": [{"tags": [], "meta": []}]}
