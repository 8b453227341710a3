"""`check dbt` on edits to the sample project, judged by rebuilding each in DuckDB."""

import zlib
from functools import cache

import pytest

from tests.support import edits
from tests.support.cli import Cli
from tests.support.judging import changes, check, differing, faults, findings, listed
from tests.support.projects import SHOP_CATALOG, Shop

pytestmark = pytest.mark.slow

SAMPLE = Shop()
GENERATED = edits.generated(range(12))
ALL = {**edits.BREAKING, **edits.MENDED, **edits.LOGIC, **edits.COSMETIC, **GENERATED}
built = cache(Shop.build)


def write_base(shop, folder):
    """Write a target folder as `dbt docs generate` leaves it after a build."""
    nodes = {
        key: {"columns": _catalog_columns(built(shop).tables[node["name"]])}
        for key, node in shop.manifest()["nodes"].items()
        if node["relation_name"]
    }
    catalog = {**SHOP_CATALOG, "nodes": nodes}
    return shop.write(folder, catalog=catalog), catalog


def _catalog_columns(table):
    columns = enumerate(table.columns.items(), 1)
    return {name: {"name": name, "type": kind, "index": index} for index, (name, kind) in columns}


def write_head(title, folder, stale_catalog):
    """Give about half of the edits a schema of their own, and half the base's catalog."""
    draw = zlib.crc32(title.encode())
    schema = "dbt_pr_12" if draw % 2 else None
    return ALL[title].head.write(folder, schema, catalog=stale_catalog if draw // 2 % 2 else None)


@pytest.fixture(scope="module")
def imported():
    """The database of each base that has been imported. A check never writes, so the edits share them."""
    return {}


@pytest.fixture
def judge(imported, tmp_path, capsys):
    """Check an edit both ways, hold the answer against the rebuild, and return the answer and both builds."""

    def judge(title):
        edit = ALL[title]
        shop = edit.base or SAMPLE
        before, after = built(shop), edit.head.build()
        assert not before.failed
        base, catalog = write_base(shop, tmp_path / "base")
        head = write_head(title, tmp_path / "head", catalog)
        cli = Cli(imported.get(shop, str(tmp_path / "lineage.db")), capsys)
        if shop not in imported:
            cli("import", "dbt", base)
            imported[shop] = str(tmp_path / "lineage.db")

        answer = check(cli, head, base)
        assert faults(answer, before, after) == {}
        assert changes(answer) >= set(map(_change, filter(None, edit.finds.split(", "))))
        assert listed(answer) & set(edit.spares.split()) == set()
        assert findings(check(cli, head)) == findings(answer)
        return answer, before, after

    return judge


def _change(words):
    model, kind, *column = words.split()
    return model, kind, next(iter(column), None)


@pytest.mark.parametrize("title", edits.BREAKING)
def test_every_model_that_fails_is_breaking(judge, title):
    _, _, after = judge(title)
    assert after.failed


@pytest.mark.parametrize("title", edits.MENDED)
def test_an_edit_that_builds_is_reported_but_not_breaking(judge, title):
    answer, _, after = judge(title)
    assert not after.failed
    assert answer["changes"]


@pytest.mark.parametrize("title", edits.LOGIC)
def test_every_model_whose_rows_change_is_listed(judge, title):
    _, before, after = judge(title)
    assert not after.failed
    assert differing(before, after)


@pytest.mark.parametrize("title", edits.COSMETIC)
def test_a_cosmetic_edit_lists_nothing(judge, title):
    answer, before, after = judge(title)
    assert after == before
    assert (answer["changes"], answer["assets"], answer["tests"]) == ([], [], [])


@pytest.mark.parametrize("title", GENERATED)
def test_a_random_edit_is_judged_as_it_builds(judge, title):
    answer, _, _ = judge(title)
    assert answer["changes"]


def test_a_syntax_error_is_an_unknown_change_and_never_safe(tmp_path, sqlite_path, capsys):
    """It cannot be told from syntax that the engine has and sqlglot lacks, so it is not called breaking."""
    head = Shop().replace("country_sales", "sum(lifetime_value)", "sum(lifetime_value")
    assert head.build().failed.keys() == {"country_sales"}
    base, _ = write_base(SAMPLE, tmp_path / "base")
    answer = check(Cli(sqlite_path, capsys), head.write(tmp_path / "head"), base)
    assert changes(answer) == {("country_sales", "UNKNOWN", None)}
    assert findings(answer)["assets"]["shop:marts.country_sales"] == "POSSIBLE"
    assert any("country_sales" in warning for warning in answer["warnings"])


def test_a_base_stored_in_postgres_gives_the_same_answers(postgres_url, tmp_path, capsys):
    cli = Cli(postgres_url, capsys)
    base, catalog = write_base(SAMPLE, tmp_path / "base")
    cli("import", "dbt", base)
    for title in [
        "a column is renamed, a filter changed and a model deleted",
        "a reader below a star is mended",
        "a formula changes in an ephemeral model",
        "every model goes into capitals",
    ]:
        head = write_head(title, tmp_path / title, catalog)
        assert findings(check(cli, head)) == findings(check(cli, head, base)), title
