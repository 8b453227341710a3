import pytest

from tests.support.api import places

PLAIN = """source,destination,destination_type,source_column,destination_column
db.raw.café,db.mart.daily,,id,order_id
db.raw.café,db.mart.daily,,total,
db.mart.daily,"Sales, weekly",dashboard,,
"""
AS_SAVED = {
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.encode("utf-16"),
    "windows": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": PLAIN.replace("\n", "\r").encode(),
    "semicolons": ("sep=;\n" + PLAIN.replace(",", ";").replace("; ", ", ")).encode(),
    "tabs": PLAIN.replace(",", "\t").replace("\t ", ", ").encode(),
    "title and blank rows": ("Our lineage, 2025\n\n" + PLAIN.replace("\n", "\n,,,,\n\n")).encode(),
    "case and spaces": PLAIN.replace("source,destination,destination_type", " Source , DESTINATION,Target Type")
    .replace("db.raw.", "\u00a0DB.Raw.")
    .encode(),
    "names from SQL": PLAIN.replace("db.raw.café", "[db].`raw`.café").replace("db.mart", 'db."MART"').encode(),
    "a hard space": PLAIN.replace(", w", ",\u00a0w").encode(),
    "two files joined": (PLAIN + PLAIN).encode(),
    "joined by Windows' copy": PLAIN.encode("utf-8-sig") * 2 + b"\x1a",
    "accents apart": PLAIN.replace("é", "e\u0301", 1).encode(),
    "pasted": PLAIN.replace("db.raw.café", "“db”.raw.\u200bcafé").replace("order_id", "order_\u00adid").encode(),
    "a ruler": PLAIN.replace("\n", "\n------,------,---,---,---\n", 1).encode(),
    "words for nothing": PLAIN.replace(",,id", ",NULL,id").replace("total,", "total,-").encode(),
}


@pytest.fixture
def sheet(tmp_path):
    def write(content):
        (tmp_path / "edges.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "edges.csv"

    return write


def test_rows_about_one_edge_add_up_and_are_permanent(api, cli, sheet, clock):
    assert "wrote 3 nodes and 2 edges" in cli("import", "csv", sheet(PLAIN))
    clock.advance(1000)
    assert api.downstream("db:raw.café") == {"db:mart.daily": 1, "Sales, weekly": 2}
    assert places(api.trace("café", "total")) == {"db:mart.daily.*": 1}


def test_a_file_gives_the_same_graph_however_it_was_saved(cli, sheet, tmp_path):
    cli("import", "csv", sheet(PLAIN))
    for name, content in AS_SAVED.items():
        elsewhere = ("--database", tmp_path / f"{name}.db")
        cli("import", "csv", sheet(content), *elsewhere)
        assert cli.graph(*elsewhere) == cli.graph(), name


def test_resources_types_and_expiry(api, cli, sheet):
    rows = "source,source_type,source_resource,destination,edge_type,expire_at,note\n"
    rows += "J,job,airflow,t,modifies,13.1.2999,hi"
    assert "the column 'note' is not read" in cli("import", "csv", sheet(rows), "--resource", "prod")
    assert [api.find(name, "resourceName expireAt") for name in "Jt"] == [
        {"resourceName": name, "expireAt": "2999-01-13T00:00:00+00:00"} for name in ("airflow", "prod")
    ]


def test_a_bad_row_is_named_and_nothing_is_written(api, cli, sheet):
    cases = {
        "title\nsource,destination\na,b\n\nc,": "row 5: destination: must not be empty",
        "source,destination,expiry\na,b,01/02/2030": "row 2: expire_at: '01/02/2030' may have the day or the month",
        "source,destination,source_type\na,b,table.": "row 2: source type: 'table.' has stray punctuation",
        "source,destination\na,#REF!": "row 2: holds #REF!, the error of a formula",
        "source,destination\na,b,c": "row 2: has more cells",
        'source,destination\na,"b\nc,d"': "row 2: destination: runs over several lines",
        'source,destination,note\na,b,"12\nc,d,': "row 2: is not valid CSV, perhaps for an unclosed quote",
        'source,destination,note\na,b,"12\nc,d,"x"\ne,f,': "row 2: is not valid CSV, perhaps for an unclosed quote",
        "source,destination\na,b\nDestination,Source\nd,c": "row 3: is a second header, with other columns",
        "source,destination,edge_type\na,b,feeds": "row 2: edge_type: 'feeds' is not one of",
        "source,Source,destination\na,b,c": "row 1: the heading 'source' is there twice",
        "from,to\na,b": "has the headings `source` and `destination`",
        b"PK\x03\x04": "is a workbook",
    }
    for content, expected in cases.items():
        assert expected in cli.fails("import", "csv", sheet(content))
    assert api.count("nodes") == 0


def test_rows_sorted_above_the_header_are_a_warning(cli, sheet):
    said = cli("import", "csv", sheet("a,b\nsource,destination\nx,y\n"))
    assert "warning: the header is row 2, and the rows above it are not read" in said


def test_a_header_alone_is_a_warning(cli, sheet):
    assert "warning: no row follows the header" in cli("import", "csv", sheet("source,destination\n"))


def test_a_dry_run_changes_nothing_and_makes_no_file(api, cli, sheet, tmp_path):
    assert "would write 3 nodes and 2 edges" in cli("import", "csv", sheet(PLAIN), "--dry-run")
    cli("import", "csv", sheet(PLAIN), "--dry-run", "--database", tmp_path / "new.db")
    assert (api.count("nodes"), api.count("resources"), (tmp_path / "new.db").exists()) == (0, 0, False)
