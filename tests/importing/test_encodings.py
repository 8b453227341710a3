import json

import pytest

from lineage_gql.errors import BadInput
from lineage_gql.ingest.decoding import decode
from lineage_gql.model.text import parse_json

UTFS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
WESTERN = ["café", "crème", "año", "Müller", "città", "país", "août", "Noël", "ação", "Straße", "€", "Bob’s"]
OTHER_ALPHABETS = {"заказы": "cp1251", "παραγγελίες": "cp1253", "הזמנות": "cp1255", "العملاء": "cp1256"}
FILES = {
    "short": "source,destination\r\ndb.raw.NAME,db.mart.daily\r\n",
    "last byte": "source,destination\na,NAME",
    "late": "source,destination\n" + "t1,t2\n" * 50_000 + "NAME,b\n",
    "begins as a bitmap does": "BMW\nsource,destination\nNAME,b\n",
    "mostly digits": "source,destination,expire_at\n" + "NAME,b,2999-06-15\n" * 50,
    "sql": "create table t as select * from NAME;\n",
}


@pytest.mark.parametrize("layout", FILES)
def test_the_encoding_is_detected(layout):
    cases = [(name, utf) for name in ("plain", "é", "заказы") for utf in UTFS]
    cases += [(name, "cp1252") for name in WESTERN]
    for name, encoding in [*cases, *OTHER_ALPHABETS.items()]:
        text = FILES[layout].replace("NAME", name)
        is_right = decode(text.encode(encoding)).text == text  # pytest would take minutes to show a difference
        assert is_right, (name, encoding)


def event(name):
    run = {"runId": "0190c0de-0000-7000-8000-000000000000"}
    start = {"eventTime": "2025-01-01T00:00:00Z", "eventType": "COMPLETE", "run": run}
    return {**start, "job": {"namespace": "n", "name": "j"}, "inputs": [{"namespace": "n", "name": name}]}


def manifest(name):
    seed = {"unique_id": "seed.p.s", "resource_type": "seed", "name": name, "database": "d", "schema": "s"}
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    return {"metadata": {"dbt_schema_version": version, "project_name": "p"}, "nodes": {"seed.p.s": seed}}


IMPORTS = {
    "csv": lambda name: f"source,destination\n{name},b\n",
    "sql": lambda name: f"-- {name}{name}\ncreate table t as select * from {name};",
    "openlineage": lambda name: json.dumps(event(name), ensure_ascii=False),
    "dbt": lambda name: json.dumps(manifest(name), ensure_ascii=False),
}


@pytest.mark.parametrize("kind", IMPORTS)
def test_an_import_says_which_code_page_it_took_and_shows_a_name(kind, cli, tmp_path):
    path = tmp_path / "file"
    path.write_text(IMPORTS[kind]("заказы"), encoding="cp1251")
    assert f"read {path} as cp1251, in which it has 'заказы'; that is a guess" in cli("import", kind, path)

    path.write_text(IMPORTS[kind]("łódź"), encoding="cp1250")
    assert "as cp1250, in which it has 'łódź'\n" in cli("import", kind, path, "--encoding", "Windows-1250")
    stored = json.dumps(cli.records("node"), ensure_ascii=False)
    assert ("заказы" in stored, "łódź" in stored) == (True, True)

    path.write_text(IMPORTS[kind]("заказы"), encoding="utf-16")
    assert "in which it has" not in cli("import", kind, path)


def test_an_unknown_or_wrong_encoding_is_refused_with_its_cause(cli, tmp_path):
    path = tmp_path / "edges.csv"
    cases = [
        ("utf-8", "klingon", "--encoding: 'klingon' is not a known encoding"),
        ("utf-8", "base64", "--encoding: 'base64' is not a known encoding"),
        ("utf-8", "", "--encoding: '' is not a known encoding"),
        ("cp1252", "utf-8", "edges.csv: is not text in utf-8 (byte 0xE9 on line 2)"),
        ("utf-8-sig", "cp1252", "is not text in cp1252 (it begins with the mark of UTF-8)"),
        ("utf-16", "cp1252", "is not text in cp1252 (it would begin"),
        ("cp1252", "utf-16", "is not text in utf-16 (it would begin"),
    ]
    for saved_as, named, cause in cases:
        path.write_bytes("source,destination\ncafé,b\n".encode(saved_as))
        assert cause in cli.fails("import", "csv", path, "--encoding", named)


@pytest.mark.parametrize("escapes", [r"\ud800", r"\udc00", r"\ud800\u0041", r"\ud800\n"])
def test_a_lone_surrogate_in_json_is_named_with_its_place(escapes):
    with pytest.raises(BadInput, match=r"must not contain a lone surrogate: line 2 column 3$"):
        parse_json(f'[\n "{escapes}"]'.encode(), "it")
