"""The dbt tests that a change stops from running. They hang on the nodes that they read, and no walk visits them."""

from collections.abc import Iterator
from typing import NamedTuple

from lineage_gql.graph.ratings import Cause, Ratings, Reason
from lineage_gql.model.entities import ANY_COLUMN, DataTest, Node
from lineage_gql.model.kinds import DataTestKind
from lineage_gql.repository.reading.impact_reasons import explain
from lineage_gql.repository.reading.nodes import Nodes


class FailingTest(NamedTuple):
    unique_id: str
    name: str
    kind: DataTestKind
    file: str | None
    reason: str
    columns: list[str]
    mcon: str
    owners: list[str]
    node: Node


class TestsHit(NamedTuple):
    failing: list[FailingTest]
    in_doubt: list[str]  # the names of those that read a table that loses a column, and may name it


async def tests_hit(nodes: Nodes, ratings: Ratings, changed_whole: set[int]) -> TestsHit:
    """Judge the tests of every node that fails or loses a column, however deep it lies."""
    by_node = await nodes.tests(sorted(ratings.failing.union(ratings.lost)))
    known, owners = await nodes.load(by_node), await nodes.owners(sorted(by_node))
    failing: dict[str, FailingTest] = {}
    in_doubt: dict[str, str] = {}
    for key in sorted(by_node, key=lambda key: known[key].mcon):
        node = known[key]
        for test in by_node[key]:
            lost = list(_lost_columns(test, key, ratings))
            if reason := _reason(lost, key, ratings, key in changed_whole):
                described = test.unique_id, test.name, test.kind, test.file, explain(reason, None, node)
                failing.setdefault(test.unique_id, FailingTest(*described, lost, node.mcon, owners.get(key, []), node))
            elif not test.columns_complete:
                in_doubt[test.unique_id] = test.name
    return TestsHit(
        [failing[unique_id] for unique_id in sorted(failing)],
        sorted(name for unique_id, name in in_doubt.items() if unique_id not in failing),
    )


def _lost_columns(test: DataTest, node: int, ratings: Ratings) -> Iterator[str]:
    if ANY_COLUMN in test.columns:
        return iter(sorted(column or ANY_COLUMN for column in ratings.lost.get(node, ())))
    return (column for column in test.columns if ratings.loses(node, column))


def _reason(lost: list[str], node: int, ratings: Ratings, is_changed_whole: bool) -> Reason | None:
    if is_changed_whole:
        return Reason(Cause.READS_CHANGED_ASSET)
    if lost and None not in ratings.lost[node]:
        return Reason(Cause.NAMES_LOST_COLUMN, lost[0])
    if node in ratings.failing:
        return Reason(Cause.READS_FAILING_VIEW)
    return Reason(Cause.MAY_NAME_LOST_COLUMN) if lost else None
