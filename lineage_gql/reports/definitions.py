"""The text that defines an asset, for whoever means to edit it."""

from collections.abc import Collection, Iterator, Sequence

import yaml

from lineage_gql.importers.dbt.records import read_record
from lineage_gql.importers.dbt.yaml_definitions import definition_of
from lineage_gql.model.facts import DefinitionFact, FactKind, FactRow, SqlFact, StoredSqlFact
from lineage_gql.repository import Repository
from lineage_gql.repository.rows import is_of_kind


async def definitions(keys: Collection[int], repository: Repository) -> dict[int, str | None]:
    found: dict[int, str | None] = dict.fromkeys(keys)
    kinds = is_of_kind(FactKind.DEFINITION, FactKind.SQL, FactKind.STORED_SQL)
    async for key, facts in repository.nodes.facts_by_node(keys, kinds):
        found[key] = next(filter(None, _texts(facts)), None)
        await repository.view.pace(0)
    return found


def _texts(facts: Sequence[FactRow]) -> Iterator[str | None]:
    """Yield dbt's first, since what a warehouse shows of a model is made from it."""
    for fact in DefinitionFact.among(facts):
        entry = read_record(fact.text or "").entry
        yield entry.compiled_code or entry.raw_code
        if defined := {name: value for name, value in definition_of(entry).items() if value}:
            yield yaml.safe_dump(defined)
    yield from (fact.text for fact in SqlFact.among(facts))
    yield from ("\n".join(part.sql for part in fact.parts) for fact in StoredSqlFact.among(facts))
