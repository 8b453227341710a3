"""How a verdict is printed, in each format."""

import csv
import io
import json
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from lineage_gql.check.verdict import Change, ChangeKind, Verdict, verdict_json
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.markdown import as_markdown
from lineage_gql.cli.output.verdicts import VerdictReport
from lineage_gql.cli.output.verdicts.comment import verdict_comment
from lineage_gql.cli.output.verdicts.text import verdict_text
from lineage_gql.cli.output.verdicts.wording import describe
from lineage_gql.model.kinds import Severity
from tests.support.verdicts import RENAME, SAMPLE, TEST, hit

HOSTILE = [
    *("@ann", "a @org/team b", "#123", "org/repo#1", "GH-12", "ann@example.com", "a1b2c3d4e5", ":tada:", "&commat;ann"),
    *("https://example.com", "www.example.com", "[a](b)", "![a](b)", "<a href=b>", "<!-- a", "</details>", "$a$"),
    *("a|b", r"a\|b", "a\\", "`", "`` @a `", "`@a`", "\\`@a", "```\n@a", "a\r\n\r\n# b", "*a* _b_ ~c~", "---", "1. a"),
    *('"] --> x["', "a'; echo $(b) \"", "\x1b[31m", "\u202eabc"),
]


def parsed(markdown):
    return MarkdownIt("gfm-like", {"linkify": False}).parse(markdown)


def shape(markdown):
    return [token.type for token in parsed(markdown)]


def spans(markdown):
    return [span for token in parsed(markdown) for span in token.children or ()]


def fences(markdown):
    return {token.info: token.content for token in parsed(markdown) if token.type == "fence"}


def named(text):
    change = Change(text, text, ChangeKind.COLUMN_RENAMED, text, text, text)
    changes = [change, change._replace(kind=ChangeKind.UNKNOWN)]
    fields = {"object_type": text, "name": text, "reason": text, "owners": [text], "file": text, "changes": changes}
    assets = [hit(severity.name, severity)._replace(**fields) for severity in Severity]
    return Verdict(changes, assets, [TEST._replace(name=text, reason=text, file=text)], [text], rebuild=[text])


def huge(size):
    changes = [Change(f"c{n}", f"changed_{n}", ChangeKind.REMOVED) for n in range(size)]
    assets = [hit(f"{s.name}_{n}", s, changes=changes, owners=[f"team{n % 7}"]) for s in Severity for n in range(size)]
    warnings = [f"warning {n} " + "@`" * 2_000 for n in range(size // 100)]
    return Verdict(changes, assets, [TEST], warnings, rebuild=[asset.name for asset in assets])


@pytest.fixture
def printed(capsys):
    def run(verdict, chosen):
        VerdictReport(verdict).print(Format(chosen))
        return capsys.readouterr()

    return run


def test_text():
    assert verdict_text(SAMPLE).splitlines() == [
        "changed   stg_orders       column status renamed to state",
        "",
        "BREAKING  orders           names status [ann]",
        "                           orders.sql",
        "BREAKING  not_null (test)  names status [bob]",
        "                           tests.yml",
        "",
        "AFFECTED  sales            names status",
        "",
        "rebuild   dbt build --select stg_orders orders",
        "",
        "1 change: 1 breaking, 1 affected; 1 test would fail to run; 1 warning",
    ]


def test_text_is_wrapped_between_words_and_its_command_still_runs():
    names = [*(f"model_{n}" for n in range(30)), "it's", "$(x)", "-f", "a b,c+"]
    text = verdict_text(Verdict([RENAME], [hit("x" * 70), hit("y", reason="long " * 60)], rebuild=names))
    assert max(map(len, text.splitlines())) <= 100
    command = text.split("\n\n")[-2].removeprefix("rebuild")
    ran = subprocess.run(["sh", "-c", f"dbt() {{ printf '%s\\n' \"$@\"; }}; {command}"], capture_output=True, text=True)
    assert ran.stdout.split() == ["build", "--select", *names[:-2], "?f", "a?b?c?"]


@pytest.mark.parametrize("kind", ChangeKind)
def test_every_kind_of_change_is_told_with_its_column_and_detail(kind):
    assert re.fullmatch("column status .+ state", describe(RENAME._replace(kind=kind)))


def test_data_and_diagrams(printed):
    answer = json.loads(printed(SAMPLE, "json").out)
    assert [(c["asset"], c["kind"], c["column"]) for c in answer["changes"]] == [
        (RENAME.asset, "COLUMN_RENAMED", "status")
    ]
    assert answer["changes"][0].pop("summary") == "column status renamed to state"  # which no asset repeats
    assert [(a["objectId"], a["severity"], a["owners"], a["changes"]) for a in answer["assets"]] == [
        ("db:s.orders", "BREAKING", ["ann"], answer["changes"]),
        ("db:s.sales", "AFFECTED", [], answer["changes"]),
    ]
    assert (answer["breakingCount"], answer["selector"], answer["truncated"]) == (1, "stg_orders orders", False)
    rows = csv.DictReader(io.StringIO(printed(SAMPLE, "csv").out))
    assert [row["severity"] + " " + row["asset"] for row in rows] == [
        *("changed stg_orders", "BREAKING orders", "AFFECTED sales", "BREAKING not_null")
    ]
    for chosen in ("mermaid", "dot"):
        assert re.findall(r"n(\d) -+> n(\d)", printed(SAMPLE, chosen).out) == [("1", "2"), ("0", "1"), ("0", "3")]


@pytest.mark.parametrize("chosen", Format)
def test_a_cut_answer_says_so_in_every_format(printed, chosen):
    assert "cut short" in printed(Verdict(truncated=True), chosen).err


def test_json_grows_with_the_assets_and_not_with_their_causes():
    assets = verdict_json(huge(1_000))["assets"]
    assert sum(len(asset["changes"]) for asset in assets) <= 100_000
    assert {(bool(asset["changes"]), asset["changeCount"]) for asset in assets} == {(True, 1_000)}


@pytest.mark.parametrize(
    ("verdict", "headline"),
    [
        (Verdict(), "✅ No model or table changes"),
        (Verdict([RENAME]), "✅ This change breaks nothing"),
        (Verdict([RENAME], [hit("a", Severity.AFFECTED)]), "🟡 This change breaks nothing, and affects 1 asset"),
        (Verdict([RENAME], [hit("a", Severity.POSSIBLE)]), "⚠️ Nothing is known to break"),
        (Verdict([RENAME._replace(kind=ChangeKind.UNKNOWN)]), "⚠️ Nothing is known to break"),
        (Verdict(warnings=["w"]), "⚠️ Nothing is known to break"),
        (Verdict(truncated=True), "⚠️ The check was cut short"),
        (Verdict([RENAME], tests=[TEST], truncated=True), "❌ This change breaks at least 1 test"),
        (SAMPLE, "❌ This change breaks 1 asset and 1 test"),
    ],
)
def test_a_comment_never_looks_safer_than_its_verdict(verdict, headline):
    assert verdict_comment(verdict, 65_536).startswith(f"### {headline}")


def test_a_comment_lists_what_breaks_by_owner():
    assets = [hit("a"), hit("b", owners=["zoe"]), hit("c", owners=["ann"]), hit("d", owners=["zoe"])]
    comment = verdict_comment(Verdict([RENAME], assets), 65_536)
    assert re.findall(r"^\| (.*) \| `(\w)` \(table\) .* `\2.sql` \|$", comment, re.MULTILINE) == [
        *(("`ann`", "c"), ("`zoe`", "b"), ("", "d"), ("no known owner", "a"))
    ]


@pytest.mark.parametrize("text", HOSTILE)
def test_a_name_stays_text(text):
    writers = [
        lambda name: verdict_comment(named(name), 65_536),
        lambda name: as_markdown(f"of {name}.", ["a", "b"], [[name, "x"]], [name], None),
    ]
    for write in writers:
        markdown, harmless = write(text), write("name")
        assert shape(markdown) == shape(harmless)
        marks = [[s.type for s in spans(m) if s.type not in ("text", "code_inline")] for m in (markdown, harmless)]
        assert marks[0] == marks[1]
        prose = " ".join(span.content for span in spans(markdown) if span.type == "text")
        assert not re.search(r"@|#\d|GH-|://|www\.|a1b2|:tada", prose)
        if text.isprintable():
            cells = ["".join(span.content for span in token.children or ()) for token in parsed(markdown)]
            assert text in cells
    diagram = fences(writers[0](text))["mermaid"]
    assert re.fullmatch(r'flowchart LR\n(  n\d\["[^"\]<>`@]+"\]\n){4}(  n0 --> n\d\n){3}', diagram)


@pytest.mark.parametrize("length", [1_000, 1_500, 5_000, 65_536])
def test_a_comment_fits_and_counts_what_it_left_out(length):
    comment = verdict_comment(huge(1_000), length)
    assert length - 2_500 < len(comment) <= length
    assert "1,000 breaking, 1,000 affected, 1,000 possible; 1 test would fail to run; 10 warnings" in comment
    assert comment.count("<details>") == comment.count("</details>")
    for noun, row, total in [("breaking item", r"`BREAKING_\d+` ", 1_001), ("change", r"\| `changed_", 1_000)]:
        missing = re.search(rf"Left out for length: ([\d,]+) {noun}", comment)[1]
        assert len(re.findall(row, comment)) + int(missing.replace(",", "")) == total
    assert "Left out for length: the dbt selector" in comment


def test_a_comment_loses_its_least_important_part_first():
    whole = verdict_comment(SAMPLE, 65_536)
    assert (set(fences(whole)), verdict_comment(SAMPLE, len(whole))) == ({"mermaid", "sh"}, whole)
    assert re.findall("Left out.*", verdict_comment(SAMPLE, len(whole) - 1)) == ["Left out for length: the graph._"]


def test_impact_takes_the_same_cap(api, cli):
    for number in range(12):
        api.edge("A", f"report/{'long' * 20}{number}")
    assert "Left out" not in cli("impact", "A", "--format", "markdown")
    cut = cli("impact", "A", "--format", "markdown", "--max-length", 1_000)
    assert (len(cut) <= 1_000, f"Left out for length: {12 - cut.count('| BREAKING')} rows" in cut) == (True, True)
    cut = as_markdown("@` " * 900 + ": 3 breaking", ["a"], [["b"]], ["w" * 2_000], 1_000)
    assert (len(cut) <= 1_000, ": 3 breaking" in cut, "1 warning" in cut) == (True, True, True)
