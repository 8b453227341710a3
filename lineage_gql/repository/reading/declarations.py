"""What each producer has said of a table's columns, now and before."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from lineage_gql.model.facts import DECLARING_KINDS, ColumnsFact, FactKind, FactRow
from lineage_gql.model.history import ALL_OF_HISTORY, STILL_STANDS
from lineage_gql.repository.reading.history import History, Versions
from lineage_gql.repository.reading.view import PastView, ReadView
from lineage_gql.repository.rows import Version
from lineage_gql.repository.writing.producers import load_claimants


class Declaration(NamedTuple):
    """A producer's word that a table exists, from one commit up to another."""

    producer: str
    since: int
    until: int  # STILL_STANDS if it does
    columns: Sequence[str] | None  # None: this is its query or its dbt id, which says only that it exists
    dbt_id: str = ""

    @property
    def is_source(self) -> bool:
        """Say whether it is a dbt source, which only reads the table."""
        return self.dbt_id.startswith("source.")

    @property
    def stands(self) -> bool:
        return self.until == STILL_STANDS


async def declarations(view: ReadView, keys: Collection[int]) -> dict[int, list[Declaration]]:
    """Return those that history still has, as the view's own moment knew them."""
    last_commit = view.span.last_commit if isinstance(view, PastView) else STILL_STANDS - 1
    versions = Versions(PastView(view, ALL_OF_HISTORY))
    facts = [fact for fact in await versions.facts(keys, map(int, DECLARING_KINDS)) if fact.since <= last_commit]
    claimants = await load_claimants(view, {fact.row.producer_id for fact in facts})
    still_there = {(row.node_id, row.producer_id) for _, until, row in facts if until > last_commit}
    found = defaultdict(list)
    for fact in facts:
        producer, written, _ = claimants[fact.row.producer_id]
        # What a rule had put here, and has left, was not dropped from this table.
        if not written or (fact.row.node_id, fact.row.producer_id) in still_there:
            found[fact.row.node_id].append(_declaration(fact, producer, last_commit))
    return found


def _declaration(fact: Version[FactRow], producer: str, last_commit: int) -> Declaration:
    since, until, row = fact
    columns = ColumnsFact.names(row.value) if row.kind == FactKind.COLUMNS else None
    dbt_id = row.name if row.kind == FactKind.ALIAS else ""
    return Declaration(producer, since, until if until <= last_commit else STILL_STANDS, columns, dbt_id)


async def commit_times(view: ReadView, numbers: Collection[int]) -> dict[int, int]:
    return {number: commit.committed_at for number, commit in (await History(view).commits(numbers)).items()}
