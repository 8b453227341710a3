"""`check dbt` on small projects of other shapes than the sample's. Each base is given as a folder and as an import."""

import json

import pytest

from tests.support.dbt import model, singular, source, write_project
from tests.support.judging import check, findings

pytestmark = pytest.mark.slow

RAW = {"raw": source("id x y")}
CHAIN = {**RAW, "a": model("select id, x from {raw}"), "b": model("select * from {a}"), "c": model("select x from {b}")}
WITHOUT_X = {"a": model("select id from {raw}")}
BRANCH = "select id from a {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
RUN = {"invocation_id": "0b1c2d3e-0000-4000-8000-00000000000b", "generated_at": "2026-03-02T09:00:05.100000Z"}


def write(folder, entries, schema="s", catalog=True, **metadata):
    """Write a manifest whose models stand in a schema, and whose sources stay in `s`."""
    folder.mkdir()
    write_project(folder, **{name: entry for name, entry in entries.items() if entry})
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["metadata"] |= {"adapter_type": "duckdb", **metadata}
    for node in manifest["nodes"].values():
        node["schema"] = schema
        for parent in filter(None, map(manifest["nodes"].get, node["depends_on"]["nodes"])):
            if not node.get("defers"):
                built = f"d.{schema}.{parent.get('alias', parent['name'])}"
                node["compiled_code"] = f"{node['compiled_code']} ".replace(
                    f"d.s.{parent['unique_id'][8:]} ", f"{built} "
                )
    (folder / "manifest.json").write_text(json.dumps(manifest))
    if not catalog:
        (folder / "catalog.json").unlink()
    return folder


def summary(answer):
    changes = [" ".join(filter(None, [c["name"], c["kind"], c["column"]])) for c in answer["changes"]]
    assets = [f"{asset['name']} {asset['severity']}" for asset in answer["assets"]]
    return ", ".join(sorted([*changes, *assets, *(f"{test['name']} FAILS" for test in answer["tests"])]))


@pytest.fixture
def judged(cli, tmp_path):
    def judged(base, edit, schema="s", catalog=True, **metadata):
        before = write(tmp_path / "base", base, catalog=catalog)
        after = write(tmp_path / "head", base | edit, schema, catalog, **metadata)
        cli("import", "dbt", before)
        answer = check(cli, after, before)
        assert findings(check(cli, after)) == findings(answer)
        return summary(answer)

    return judged


def renamed(entries, **names):
    """Return the edit that renames models, and each reference to them."""
    edit = dict.fromkeys(names)
    for name, entry in entries.items():
        sql = entry.get("sql", "").format(**{key: f"{{{names.get(key, key)}}}" for key in entries})
        edit[names.get(name, name)] = entry | {"sql": sql}
    return edit


def python(code):
    return model("") | {"on": ["a"], "language": "python", "compiled_code": code}


def incremental(sql, raw_code):
    return model(sql, "incremental") | {"raw_code": raw_code, "relation_name": "d.s.a_"}


def stamped(run, time):
    return model(f"select id, '{run}' as run, '{time}' as loaded from {{raw}}")


STAMPED = stamped("0b1c2d3e-0000-4000-8000-00000000000a", "2026-01-05 10:00:00.123456+00:00")
GROWN = {"raw": source("id x y") | {"columns": {"z": {"name": "z"}}}}

CASES = {
    "two models of a chain are renamed": (CHAIN, renamed(CHAIN, a="a2", b="b2"), "a RENAMED, b RENAMED"),
    "a model is renamed below a star, and a column goes above": (
        CHAIN,
        renamed(CHAIN | WITHOUT_X, c="c2") | {"c2": model("select id, x from {b}")},
        "a COLUMN_REMOVED x, b AFFECTED, c REMOVED, c2 ADDED, c2 BREAKING",
    ),
    "a model goes, and a new one has a typo behind a star": (
        CHAIN,
        {"c": None, "d": model("select * from {b}"), "e": model("select typo from {d}")},
        "c REMOVED, d ADDED, e ADDED, e BREAKING",
    ),
    "a model is renamed and edited": (
        CHAIN,
        renamed(CHAIN | {"a": model("select id, x, y from {raw}")}, a="a2"),
        "a COLUMN_ADDED y, a RENAMED, b AFFECTED",
    ),
    "two models swap their names": (
        {**RAW, "a": model("select x from {raw}"), "b": model("select y from {raw}"), "c": model("select x from {a}")},
        {"a": model("select y from {raw}"), "b": model("select x from {raw}")},
        "a COLUMN_ADDED y, a COLUMN_REMOVED x, b COLUMN_ADDED x, b COLUMN_REMOVED y, c BREAKING",
    ),
    "a column is renamed twice down a chain": (
        CHAIN | {"d": model("select x from {c}")},
        {"a": model("select id, x as x2 from {raw}"), "c": model("select x2 as x3 from {b}")},
        "a COLUMN_RENAMED x, b AFFECTED, c COLUMN_RENAMED x, d BREAKING",
    ),
    "a reader is mended in part": (
        CHAIN | {"c": model("select x from {a} where x > 0")},
        {"a": model("select id, x as x2 from {raw}"), "c": model("select x2 as x from {a} as a where a.x > 0")},
        "a COLUMN_RENAMED x, b AFFECTED, c BREAKING, c ROW_LOGIC_CHANGED",
    ),
    "a model reads its own table through a source": (
        {
            "c": CHAIN["c"],
            **CHAIN,
            "own": source() | {"identifier": "a"},
            "a": model("select id, x from {raw} where id not in (select id from d.s.a)") | {"on": ["own"]},
            "e": model("select x from d.s.a") | {"on": ["own"]},
        },
        {"a": model("select id from {raw} where id not in (select id from d.s.a)") | {"on": ["own"]}},
        "a COLUMN_REMOVED x, b AFFECTED, c BREAKING, e BREAKING",
    ),
    "a chain spells out its tables": (
        {**RAW, "c": model("select x from d.s.b"), "b": model("select * from d.s.a"), "a": CHAIN["a"]},
        WITHOUT_X,
        "a COLUMN_REMOVED x, b AFFECTED, c BREAKING",
    ),
    "a Python model has only compiled code": (
        CHAIN | {"py": python("return 1")},
        {"py": python("return 2")},
        "py WHOLLY_CHANGED",
    ),
    "a Python model reads a lost column": (
        {**RAW, "a": CHAIN["a"], "py": python("return 1")},
        WITHOUT_X,
        "a COLUMN_REMOVED x, py POSSIBLE",
    ),
    "a snapshot loses its key": (
        {
            **RAW,
            "a": CHAIN["a"],
            "b": model("select * from {a}", "snapshot", unique_key="x") | {"resource_type": "snapshot"},
        },
        WITHOUT_X,
        "a COLUMN_REMOVED x, b BREAKING",
    ),
    "a reader is not compiled": (
        CHAIN,
        WITHOUT_X | {"c": CHAIN["c"] | {"compiled_code": ""}},
        "a COLUMN_REMOVED x, b AFFECTED, c POSSIBLE, c UNKNOWN",
    ),
    "a branch changes in a model whose name begins its parent's": (
        {**RAW, "a_b": CHAIN["a"], "a_": incremental("select id from {a_b}", BRANCH)},
        {"a_": incremental("select id from {a_b}", BRANCH.replace(">", "<"))},
        "a_ UNKNOWN",
    ),
    "a macro's branch is compiled on one side": (
        {**RAW, "a_": incremental("select id from {raw} where id > (select max(id) from d.s.a_)", "{{ new_rows() }}")},
        {"a_": incremental("select id from {raw}", "{{ new_rows() }}")},
        "",
    ),
    "only the base's branch names a lost column": (
        {**RAW, "a": CHAIN["a"], "a_": incremental("select id from {a} where x > (select 1 from d.s.a_)", BRANCH)},
        WITHOUT_X | {"a_": incremental("select id from {a}", BRANCH)},
        "a COLUMN_REMOVED x, a_ BREAKING",
    ),
    "the base's branch does not name a lost column": (
        {**RAW, "a": CHAIN["a"], "a_": incremental("select id from {a} where id > (select 1 from d.s.a_)", BRANCH)},
        WITHOUT_X | {"a_": incremental("select id from {a}", BRANCH)},
        "a COLUMN_REMOVED x",
    ),
    "the run's id and time are compiled in": (
        {**RAW, "a": STAMPED},
        {"a": stamped(RUN["invocation_id"], "2026-03-02 09:00:01.654321+00:00")},
        "",
    ),
    "another id and time are typed in": (
        {**RAW, "a": STAMPED},
        {"a": stamped("0b1c2d3e-0000-4000-8000-00000000000c", "2025-03-02 09:00:01.654321+00:00")},
        "a COLUMN_LOGIC_CHANGED loaded, a COLUMN_LOGIC_CHANGED run",
    ),
    "a source's new column is used below a star": (
        CHAIN | {"a": model("select * from {raw}")},
        GROWN | {"c": model("select x, z from {b}")},
        "c COLUMN_ADDED z",
    ),
    "a source's new column is not passed on": (
        CHAIN,
        GROWN | {"c": model("select x, z from {b}")},
        "c BREAKING, c COLUMN_ADDED z",
    ),
    "a test is edited to name what is not there": (
        CHAIN | {"t": singular("select x from {a}") | {"raw_code": "x"}},
        {"t": singular("select y from {a}") | {"raw_code": "y"}},
        "t FAILS",
    ),
}


@pytest.mark.parametrize("title", CASES)
def test_an_edit_is_judged(judged, title):
    base, edit, expected = CASES[title]
    assert judged(base, edit, **RUN) == expected


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({}, ""),
        ({"a": model("select id from {raw}")}, "a COLUMN_REMOVED x, b AFFECTED, c BREAKING"),
        ({"a": model("select id, x + 1 as x from {raw}")}, "a COLUMN_LOGIC_CHANGED x, b AFFECTED, c AFFECTED"),
        ({"a": model("select id + 1 as id, x from {raw}")}, "a COLUMN_LOGIC_CHANGED id, b AFFECTED"),
        ({"d": model("select typo from {b}")}, "d ADDED, d BREAKING"),
    ],
)
@pytest.mark.parametrize("defers", [False, True])
def test_a_schema_of_its_own_is_no_change_even_if_it_defers_to_the_base(judged, edit, expected, defers):
    head = {name: entry | {"defers": defers} for name, entry in (CHAIN | edit).items()}
    assert judged(CHAIN, head, schema="dbt_pr_12") == expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("*", "* /* all */", ""),
        ("*", "id", "a COLUMN_ADDED id, a UNKNOWN, b AFFECTED, c BREAKING"),
        ("*, id as x", "*", "a COLUMN_REMOVED x, b AFFECTED, c BREAKING"),
        ("*", "*, 1 as one", "a COLUMN_ADDED one, b AFFECTED"),
        ("id, x", "*", "a UNKNOWN, b AFFECTED, c AFFECTED"),
    ],
)
def test_a_star_over_a_source_that_no_catalog_lists(judged, before, after, expected):
    base = CHAIN | {"a": model(f"select {before} from {{raw}}")}
    assert judged(base, {"a": model(f"select {after} from {{raw}}")}, catalog=False) == expected


def test_entries_that_an_old_dbt_copies_from_the_base_do_not_hide_the_pull_requests_schema(cli_alone, tmp_path):
    base = write(tmp_path / "base", CHAIN)
    manifest = json.loads((base / "manifest.json").read_text())
    for node in manifest["nodes"].values():
        node |= {"schema": "dbt_pr_12"} if node["name"] == "c" else {"deferred": True}
    (tmp_path / "head.json").write_text(json.dumps(manifest))
    assert summary(check(cli_alone, tmp_path / "head.json", base)) == ""
