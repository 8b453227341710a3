"""One way in: `writing/changes.py` alone writes the graph's tables, and is told the truth about each old row."""

import re
from pathlib import Path

import pytest

import lineage_gql
from lineage_gql import demo
from lineage_gql.model.facts import FactRow
from lineage_gql.repository.rows import EdgeRow, MappingsRow, NodeClaimRow, NodeRow, OutputMappingsRow
from lineage_gql.repository.writing import changes, purge, transaction
from tests.support.api import FOREVER, PAST, declared, mapped, properties, ref

PACKAGE = Path(lineage_gql.__file__).parent
# A table's name that is filled in later may be one of the graph's.
GRAPH_WRITE = re.compile(
    r"\b(?:INSERT\s+INTO|UPDATE|DELETE\s+FROM)\s+(?:(?:nodes|node_claims|node_facts|edges|edge_columns|output_columns)\b|\{)"
)
STORED_ROWS = {
    NodeRow: "(SELECT n.*, r.uuid AS resource_uuid FROM nodes n JOIN resources r ON r.id = n.resource_id) AS nodes",
    NodeClaimRow: "node_claims",
    FactRow: "node_facts",
    EdgeRow: "edges",
    MappingsRow: "edge_columns",
    OutputMappingsRow: "output_columns",
}


def test_one_module_writes_the_tables_of_the_graph():
    # importers/ and sql/ spell out statements only to parse them, and the import rules keep them from any database.
    sources = [
        p for p in PACKAGE.rglob("*.py") if not {"migrations", "importers", "sql"} & set(p.relative_to(PACKAGE).parts)
    ]
    writers = [path for path in sources if GRAPH_WRITE.search(path.read_text(encoding="utf-8"))]
    # The others name their tables the same way, and touch only those of history, runs and usage.
    assert sorted(writers) == [Path(changes.__file__), Path(purge.__file__), Path(transaction.__file__)]
    assert len(GRAPH_WRITE.findall(Path(purge.__file__).read_text(encoding="utf-8"))) == 1  # in `_delete_some`


class Replica:
    """Knows the graph from the (old, new) pairs alone."""

    def __init__(self):
        self.rows = {}
        self.false_old_rows = []

    def follow(self, pairs):
        for old, new in pairs:
            if row := old or new:
                if self.rows.pop((type(row), row.key), None) != old:
                    self.false_old_rows.append((old, new))
                if new:
                    self.rows[type(new), new.key] = new


@pytest.fixture
def replica(monkeypatch):
    replica, statements = Replica(), changes._statements

    def follow_and_save(session, account, given):
        listed = changes.Changes(*map(list, given))
        for pairs in listed:
            replica.follow(pairs)
        return statements(session, account, listed)

    monkeypatch.setattr(changes, "_statements", follow_and_save)
    return replica


def test_every_kind_of_write_is_a_true_set_of_old_and_new_rows(replica, api, cli, clock, tmp_path):
    def assert_replica_is_true():
        stored = {
            (row_type, row.key): row
            for row_type, source in STORED_ROWS.items()
            for row in map(row_type._make, api.stored(f"SELECT {', '.join(row_type._fields)} FROM {source}"))
        }
        assert (replica.false_old_rows, replica.rows) == ([], stored)

    orders = api.node("table/orders", columns=declared("id"), properties=properties(owner="ann", tier="1"))["mcon"]
    twin = ref("table/orders", resourceName="old")
    delete_tier = f'mutation {{ deleteObjectProperty(mconId: "{orders}", propertyName: "tier") {{ success }} }}'
    writes = [
        lambda: api.flow("table/orders", "view/daily", "id>id", expireAt=FOREVER),
        lambda: api.flow("table/orders", "view/daily", "id>key"),
        lambda: api.node("table/orders", name="Orders", columns=[], properties=properties(owner="bo")),
        lambda: api.query(delete_tier),
        lambda: api.graph("a>b>c table/orders>a", producer="crm", columns=mapped("x>x")),
        lambda: api.bulk(nodes=[{**ref("c"), "properties": properties(tier="2")}], producer="crm"),
        lambda: api.graph("a>b", producer="crm", replace=True),
        lambda: api.flow(twin, "view/daily", "total>total"),
        lambda: api.node(twin, properties=properties(owner="cy")),
        lambda: api.query('mutation { aliasLineageResource(resource: "default", alias: "old") { uuid } }'),
        lambda: cli("import", "dbt", demo.FOLDER),
        lambda: cli("export", tmp_path / "dump.jsonl"),
        lambda: api.edge("a", "gone", expireAt=PAST),
        lambda: api.delete_edge("a", "b"),
        lambda: api.delete(orders),
        lambda: cli("import", "dump", tmp_path / "dump.jsonl"),
        lambda: clock.advance(100),
        lambda: api.wait_for(api.database.purge),
    ]
    for write in writes:
        clock.advance(0.01)
        write()
        assert_replica_is_true()
    assert "gone" not in {row.object_id for row in replica.rows.values() if isinstance(row, NodeRow)}
