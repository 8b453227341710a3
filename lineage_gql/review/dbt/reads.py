"""What each entry of the head reads, also where `ref()` does not show it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lineage_gql.ingest.dbt.artifacts import Entry
from lineage_gql.model.names import TableName
from lineage_gql.review.dbt import failures
from lineage_gql.review.dbt.comparison import Comparison, is_built

_WORD = re.compile(r"\w+")

ByName = dict[str, list[str]]  # the unique_ids of the project's own tables that each entry reads by their names


def declared_reads(comparison: Comparison) -> ByName:
    """Return the tables of the project that its sources name. Such a source stands for the table."""
    builders = _builders(comparison)
    sources = (entry for entry in comparison.head.entries.values() if entry.resource_type == "source")
    relations = {source.unique_id: comparison.relation(source) for source in sources}
    return {key: [builders[relation]] for key, relation in relations.items() if relation and relation in builders}


def undeclared_reads(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """Yield each model that spells out the name of a table which the pull request touches, with that table."""
    touched = {relation: key for relation, key in _builders(comparison).items() if comparison.fates.get(key)}
    by_word = defaultdict(list)
    for relation, key in touched.items():
        by_word[relation.table].append(key)
    for model in comparison.head.entries.values() if touched else ():
        suspects = {key for word in by_word.keys() & _words(model) for key in by_word[word]}
        if suspects - {model.unique_id, *model.depends_on.nodes}:
            lineage = failures.lineage_of(model, comparison.head.definitions)
            for table in lineage.undeclared:
                entry = comparison.head.definitions.meant_by(table, model)
                if table in touched:
                    yield model.unique_id, touched[table]
                elif entry and entry.unique_id in suspects:
                    yield model.unique_id, entry.unique_id


def _words(model: Entry) -> set[str]:
    return set(_WORD.findall((model.compiled_code or "").lower())) if model.has_sql else set()


def _builders(comparison: Comparison) -> dict[TableName, str]:
    """Return what builds each relation: in the head, or else what built it in the base."""
    built = [entry for entry in comparison.head.entries.values() if is_built(entry)]
    builders = {old.relation: key for key, old in comparison.removed.items()}
    builders |= {old.relation: entry.unique_id for entry in built if (old := comparison.old(entry))}
    builders |= {comparison.relation(entry): entry.unique_id for entry in built}
    return {relation: key for relation, key in builders.items() if relation}
