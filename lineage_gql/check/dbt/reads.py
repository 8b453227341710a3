"""What each entry of the head reads, also where `ref()` does not show it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from lineage_gql.check.dbt import failures
from lineage_gql.check.dbt.comparison import Comparison
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.model.names import TableName

_WORD = re.compile(r"\w+")

ByName = dict[str, list[str]]  # the unique_ids of the project's own tables that each entry reads by their names


def declared_reads(comparison: Comparison) -> ByName:
    """Return the tables of the project that its sources name. Such a source stands for the table."""
    builders = _builders(comparison)
    sources = (entry for entry in comparison.head.entries.values() if entry.resource_type == "source")
    relations = {source.unique_id: comparison.relation(source) for source in sources}
    return {key: [builders[relation]] for key, relation in relations.items() if relation and relation in builders}


def undeclared_reads(comparison: Comparison, known: ByName) -> Iterator[tuple[str, str]]:
    """Yield each further model that spells out the name of a table which the pull request may touch, with the table."""
    if not comparison.fates:
        return
    builders = _builders(comparison)
    names, readers = defaultdict(set), defaultdict(list)
    for relation, key in builders.items():
        names[key].add(relation.table)
    for key, entry in comparison.head.entries.items():
        for parent in (*entry.depends_on.nodes, *known.get(key, ())):
            readers[parent].append(key)
    mentions = _mentions(comparison, {relation.table for relation in builders})

    past_limit = comparison.head.definitions.tables.past_limit  # such a model may read whatever it mentions

    @cache
    def tables_read_by(key: str) -> set[str]:
        model, definitions = comparison.head.entries[key], comparison.head.definitions
        tables = failures.lineage_of(model, definitions).undeclared
        meant = filter(None, (definitions.meant_by(table, model) for table in tables if table not in builders))
        return {*(builders[table] for table in tables if table in builders), *(entry.unique_id for entry in meant)}

    # All that lies below a find may be touched too. Searching it at once saves a walk for each link of a chain.
    pending, seen = list(comparison.fates), set(comparison.fates)
    while pending:
        table = pending.pop()
        suspects = {key for name in names[table] for key in mentions[name]} - {table, *readers[table]}
        found = [key for key in sorted(suspects) if table in tables_read_by(key) or key in past_limit]
        yield from ((key, table) for key in found)
        below = found if table in comparison.fates else [*found, *readers[table]]
        pending += [key for key in below if key not in seen]
        seen.update(below)


def _mentions(comparison: Comparison, names: set[str]) -> dict[str, list[str]]:
    """Return the models whose SQL has each name as a word."""
    mentions = defaultdict(list)
    for key, model in comparison.head.entries.items():
        for name in names & _words(model):
            mentions[name].append(key)
    return mentions


def _words(model: Entry) -> set[str]:
    return set(_WORD.findall((model.compiled_code or "").lower())) if model.has_sql else set()


def _builders(comparison: Comparison) -> dict[TableName, str]:
    """Return what builds each relation: in the head, or else what built it in the base."""
    builders = {relation: comparison.head_key(old.unique_id) for relation, old in comparison.base_builders.items()}
    builders |= {relation: entry.unique_id for relation, entry in comparison.head_builders.items()}
    return {relation: key for relation, key in builders.items() if relation}
