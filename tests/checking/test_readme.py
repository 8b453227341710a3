import shlex

from tests.support.processes import ROOT
from tests.support.projects import Shop


def test_the_readme_shows_what_check_prints(cli_alone, tmp_path, monkeypatch):
    shown = (ROOT / "README.md").read_text().partition("```console\n$ lineage-gql ")[2].partition("```")[0]
    arguments, _, output = shown.partition("\n")
    Shop().write(tmp_path / "shop-main/target")
    Shop().replace("fct_shipments", "shipments.carrier,", "shipments.carrier as courier,").write(
        tmp_path / "shop/target"
    )
    monkeypatch.chdir(tmp_path / "shop")
    assert cli_alone.run(*shlex.split(arguments)) == (1, output, "")
