"""The tags and tests that guard an entry, in a form that two versions of a project can be compared by."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lineage_gql.importers.dbt import describing
from lineage_gql.importers.dbt.artifacts import Entry, Manifest
from lineage_gql.model.entities import Column, Property


class Guards(NamedTuple):
    tagged: list[Column]  # the one without a name stands for the entry itself
    tests: list[tuple[str, str]]  # each one's column, if it has one, and what it is, such as `not_null`

    def as_lists(self) -> list[object]:
        return [[(c.name, c.tags, [fact[:2] for fact in c.meta]) for c in self.tagged], self.tests]

    @classmethod
    def from_lists(
        cls, tagged: Iterable[tuple[str, list[str], list[list[str]]]], tests: Iterable[list[str]]
    ) -> "Guards":
        columns = [Column(name, tags=tags, meta=[Property(*fact) for fact in meta]) for name, tags, meta in tagged]
        return cls(columns, [(column, name) for column, name in tests])


def guards_of(manifest: Manifest) -> dict[str, Guards]:
    """Return each entry's, by unique_id. A test goes by what it is, so an edit of its arguments is no removal."""
    tests: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for test in manifest.tests():
        name = test.test_metadata.name if test.test_metadata else test.name
        # dbt attaches a source's test to nothing, and lists the source last, after any that it is compared with.
        tested = (
            [test.attached_node] if test.attached_node else test.depends_on.nodes[-1 if test.test_metadata else 0 :]
        )
        for key in tested:
            tests[key].append(((test.column_name or "").strip('"`').lower(), name))
    for unit_test in manifest.unit_tests.values():
        tests[unit_test.tested].append(("", unit_test.name))
    return {key: Guards(_tagged(entry), sorted(tests[key])) for key, entry in manifest.entries().items()}


def _tagged(entry: Entry) -> list[Column]:
    own = Column("", tags=entry.tags, meta=[fact for fact in describing.properties_of(entry) if fact.property_value])
    columns = describing.notes_on_other_columns((), [entry]) if entry.columns else []
    return [column._replace(name=column.name.lower()) for column in [own, *columns] if column.tags or column.meta]
