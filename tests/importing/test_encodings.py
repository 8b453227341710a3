import json

import pytest

from lineage_gql.errors import BadInput
from lineage_gql.importers.decoding import codec_named, decode
from lineage_gql.model.text import parse_json

WIDE = ["utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
NAMES = {"cp1250": "łódź", "cp1251": "заказы", "cp932": "注文", "latin-1": "año", "cp850": "Müller", "mac-roman": "é"}
TEXT = "source,destination\r\nzamówienia,b\r\n"


@pytest.mark.parametrize("named", [None, "cp1252", "utf-16"])
@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_decides(saved_as, named):
    assert decode(f"\ufeff{TEXT}".encode(saved_as), codec_named(named)) == TEXT


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("encoding", "name"), NAMES.items())
def test_a_code_page_is_read_only_when_named(encoding, name, line_end):
    text = f"source,destination{line_end}a,b{line_end}{name},b"
    assert decode(text.encode(encoding), codec_named(encoding)).splitlines() == text.splitlines()
    with pytest.raises(BadInput, match=r"is not text in utf-8 \(byte 0x.. on line 3\).*--encoding"):
        decode(text.encode(encoding), codec_named(None))


@pytest.mark.parametrize("text", [TEXT, "select 1"])
@pytest.mark.parametrize(
    ("encoding", "mark"),
    [*((wide, "") for wide in WIDE), ("utf-32-le", "\ufeff"), ("utf-32-be", "\ufeff")],
)
def test_utf_32_and_unmarked_utf_16_are_read_only_when_named(encoding, mark, text):
    content = (mark + text).encode(encoding)
    assert decode(content, codec_named(encoding)) == text
    with pytest.raises(BadInput, match=r"is not text in utf-8 .*--encoding"):
        decode(content, codec_named(None))


def test_utf_16_appended_to_utf_8_is_refused():
    with pytest.raises(BadInput, match="a NUL on line 1,001"):
        decode(b"select 1;\n" * 1000 + "drop table t;".encode("utf-16-le"), codec_named(None))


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
    "query-log": lambda name: f"query\ncreate table t as select * from {name}\n",
    "openlineage": lambda name: json.dumps(event(name), ensure_ascii=False),
    "dbt": lambda name: json.dumps(manifest(name), ensure_ascii=False),
}


@pytest.mark.parametrize("kind", IMPORTS)
def test_an_import_refuses_a_code_page_until_it_is_named(kind, cli, tmp_path):
    path = tmp_path / "file"
    path.write_text(IMPORTS[kind]("łódź"), encoding="cp1250")
    refusal = cli.fails("import", kind, path)
    assert f"{path}: is not text in utf-8 (byte 0xB3 on line " in refusal
    assert "--encoding" in refusal
    cli("import", kind, path, "--encoding", "Windows-1250")

    path.write_text(IMPORTS[kind]("заказы"), encoding="utf-16")
    cli("import", kind, path)
    stored = json.dumps(cli.records("node"), ensure_ascii=False)
    assert ("заказы" in stored, "łódź" in stored) == (True, True)


@pytest.mark.parametrize("kind", ["sql", "dbt"])
def test_a_check_refuses_a_code_page_until_it_is_named(kind, cli, tmp_path):
    path = tmp_path / "file"
    path.write_text(IMPORTS[kind]("łódź"), encoding="cp1250")
    cli("import", kind, path, "--encoding", "cp1250")
    assert "--encoding" in cli.fails("check", kind, path)
    cli("check", kind, path, "--encoding", "cp1250")


def test_an_unknown_or_wrong_encoding_is_refused_with_its_cause(cli, tmp_path):
    path = tmp_path / "edges.csv"
    cases = [
        ("utf-8", "klingon", "--encoding: 'klingon' is not a known encoding"),
        ("utf-8", "base64", "--encoding: 'base64' is not a known encoding"),
        ("utf-8", "", "--encoding: '' is not a known encoding"),
        ("cp1252", "utf-8", "edges.csv: is not text in utf-8 (byte 0xE9 on line 2)"),
        ("utf-16-le", "cp1252", "is not text in cp1252 (a NUL on line 1"),
        ("cp850", "shift_jis", "is not text in shift_jis (byte 0x82 on line 2)"),
        ("cp1252", "utf-16", "is not text in utf-16 (it would begin"),
    ]
    for saved_as, named, cause in cases:
        path.write_bytes("source,destination\ncafé,b\n".encode(saved_as))
        assert cause in cli.fails("import", "csv", path, "--encoding", named)


@pytest.mark.parametrize("escapes", [r"\ud800", r"\udc00", r"\ud800\u0041", r"\ud800\n"])
def test_a_lone_surrogate_in_json_is_named_with_its_place(escapes):
    with pytest.raises(BadInput, match=r"must not contain a lone surrogate: line 2 column 3$"):
        parse_json(f'[\n "{escapes}"]'.encode(), "it")
