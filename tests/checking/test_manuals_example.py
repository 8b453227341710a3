import shlex

from tests.support.projects import Shop
from tests.support.readme import console_example


def test_the_manual_shows_what_check_prints(cli_alone, tmp_path, monkeypatch):
    [line], shown = console_example("docs/check-dbt.md")
    Shop().write(tmp_path / "shop-main/target")
    Shop().replace("fct_shipments", "shipments.carrier,", "shipments.carrier as courier,").write(
        tmp_path / "shop/target"
    )
    monkeypatch.chdir(tmp_path / "shop")
    code, printed, warnings = cli_alone.run(*shlex.split(line)[1:])
    assert (code, bool(shown.fullmatch(printed)), warnings) == (1, True, ""), printed
