"""One way out: `reading/visible.py` alone says which rows a read sees."""

import re
from pathlib import Path

import pytest

import lineage_gql

PACKAGE = Path(lineage_gql.__file__).parent
READING = PACKAGE / "repository" / "reading"
VISIBLE = READING / "visible.py"
BESIDE_THE_GRAPH = [PACKAGE / f"repository/{name}.py" for name in ("downloads", "keys", "sessions")]

EXPIRY = r"[\w.]*expir\w*"
NOW = r"(?::|[\w.]*[._])?now\b"
COMPARED = r"\s*(?<!-)[<>]=?\s*"
EXPIRY_AGAINST_NOW = re.compile(rf"{EXPIRY}[^<>\n]{{0,20}}{COMPARED}{NOW}|\bnow{COMPARED}[^<>\n]{{0,20}}{EXPIRY}")
GRAPH_TABLE_READ = re.compile(
    r"\b(?:FROM|JOIN|JOIN_IN_ORDER)\s+(?:nodes|node_claims|node_facts|edges|edge_columns|output_columns)\b"
)


def breaches(rule, folder):
    return [
        f"{path.relative_to(PACKAGE)}: {found}"
        for path in sorted(folder.rglob("*.py"))
        if path not in (VISIBLE, *BESIDE_THE_GRAPH)
        for found in rule.findall(path.read_text(encoding="utf-8"))
    ]


def test_no_other_module_compares_an_expiry_with_now():
    assert breaches(EXPIRY_AGAINST_NOW, PACKAGE) == []


def test_no_other_reader_names_a_table_of_the_graph():
    assert breaches(GRAPH_TABLE_READ, READING) == []


@pytest.mark.parametrize(
    ("rule", "source", "is_breach"),
    [
        (EXPIRY_AGAINST_NOW, "WHERE e.expire_at > :now", True),
        (EXPIRY_AGAINST_NOW, "WHERE n.expire_at + 0 > :now", True),
        (EXPIRY_AGAINST_NOW, "WHERE :now < (SELECT c.expire_at", True),
        (EXPIRY_AGAINST_NOW, "if node.expire_at <= self._view.now:", True),
        (EXPIRY_AGAINST_NOW, "max([write.expire_at, *others]) > self._now", True),
        (EXPIRY_AGAINST_NOW, "if now >= stored_expiry:", True),
        (EXPIRY_AGAINST_NOW, "WHERE e.expire_at <= :cutoff", False),
        (EXPIRY_AGAINST_NOW, "if is_live(node, now):", False),
        (GRAPH_TABLE_READ, "SELECT 1 FROM nodes n", True),
        (GRAPH_TABLE_READ, "JOIN_IN_ORDER edges e ON", True),
        (GRAPH_TABLE_READ, "LEFT JOIN\n    edge_columns c", True),
        (GRAPH_TABLE_READ, "JOIN_IN_ORDER resources r ON", False),
    ],
)
def test_the_rules_tell_a_breach(rule, source, is_breach):
    assert bool(rule.search(source)) is is_breach
