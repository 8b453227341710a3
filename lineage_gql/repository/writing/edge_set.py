"""The claims to some edges: loaded together, changed in memory and saved together."""

from collections.abc import Sequence
from typing import Self

from lineage_gql.model.batch import EdgeWrite
from lineage_gql.model.entities import ColumnMapping, distinct_mappings
from lineage_gql.model.expiry import Term, renewed
from lineage_gql.model.kinds import Completeness, LineageOrigin, LineageType
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.rows import (
    CLAIMS_TO_EDGES,
    SAME_CLAIM,
    EdgeClaimKey,
    EdgeKey,
    EdgeRow,
    parse_mappings,
    prefixed,
    to_json,
)
from lineage_gql.repository.tables import EdgeColumnsTable, EdgesTable
from lineage_gql.repository.writing.author import Author

_CONFIDENCE_DIGITS = 9  # as many as come back the same through SQLite's JSON
_SELECT = ["p.name", "c.mappings", *prefixed("e", EdgeRow._fields)]
_SOURCE = f"""FROM {CLAIMS_TO_EDGES} JOIN_IN_ORDER producers p ON p.id = e.producer_id
    LEFT JOIN edge_columns c ON {SAME_CLAIM}"""


class EdgeSet:
    def __init__(self) -> None:
        self.claims: dict[EdgeKey, dict[str, EdgeRow]] = {}  # by producer
        self._changed: dict[EdgeClaimKey, EdgeRow] = {}
        self._stored_mappings: dict[EdgeClaimKey, str] = {}
        self._new_mappings: dict[EdgeClaimKey, list[ColumnMapping]] = {}

    @classmethod
    async def load(cls, session: Session, keys: Sequence[EdgeKey]) -> Self:
        edges = cls()
        for producer, mappings, *fields in await session.rows(_SELECT, _SOURCE, keys=keys) if keys else ():
            row = EdgeRow._make(fields)
            edges.claims.setdefault(row[:3], {})[producer] = row
            if mappings:
                edges._stored_mappings[row[:4]] = mappings
        return edges

    def write(self, key: EdgeKey, write: EdgeWrite, author: Author) -> Term:
        batch, now = author.batch, author.now
        claim_key = (*key, author.producer)
        stored = self.claims.get(key, {}).get(batch.producer)
        term = renewed(stored.term if stored else None, write.expire_at, author.default_term)

        # A snapshot states a claim's columns anew, and events do not build on lineage that has lapsed.
        is_anew = bool(stored and batch.accumulate and stored.expire_at <= now)
        if author.kept is not None:
            is_anew |= claim_key not in author.kept.edges
            author.kept.edges.add(claim_key)
        if stored and is_anew:
            self._new_mappings[claim_key] = []
        if write.columns is not None:
            earlier = self.mappings(claim_key) if batch.accumulate else []
            self._new_mappings[claim_key] = distinct_mappings([*earlier, *write.columns])

        if stored:
            seen = stored.first_seen, max(stored.last_seen, now)
            lineage_type, origin, confidence = stored.lineage_type, stored.origin, stored.confidence
        else:
            seen = now, now
            lineage_type, origin, confidence = LineageType.DIRECT, LineageOrigin.MANUAL, 1.0
        before = stored.completeness if stored and not is_anew else Completeness.UNKNOWN
        row = EdgeRow(
            *claim_key,
            *term,
            *seen,
            int(batch.is_custom),
            lineage_type if write.lineage_type is None else write.lineage_type,
            origin if write.origin is None else write.origin,
            confidence if write.confidence is None else round(abs(write.confidence), _CONFIDENCE_DIGITS),
            _completeness(before, write, batch.accumulate),
        )
        self.put(batch.producer, row)
        return term

    def put(self, producer: str, row: EdgeRow, mappings: list[ColumnMapping] | None = None) -> None:
        self.claims.setdefault(row[:3], {})[producer] = self._changed[row[:4]] = row
        if mappings is not None:
            self._new_mappings[row[:4]] = mappings

    def mappings(self, key: EdgeClaimKey) -> list[ColumnMapping]:
        new = self._new_mappings.get(key)
        return parse_mappings(self._stored_mappings.get(key)) if new is None else new

    async def save(self, session: Session) -> None:
        await session.upsert(EdgesTable, EdgeRow._fields, self._changed.values())
        stored = self._stored_mappings
        new = {key: to_json(mappings) for key, mappings in self._new_mappings.items() if mappings}
        changed = ((*key, mappings) for key, mappings in new.items() if mappings != stored.get(key))
        await session.upsert(EdgeColumnsTable, (*EdgeRow._fields[:4], "mappings"), changed)
        await session.delete(EdgeColumnsTable, (key for key in self._new_mappings if key in stored and key not in new))


def _completeness(before: int, write: EdgeWrite, accumulate: bool) -> int:
    if write.completeness is None:
        # Were the claim to stay complete, clearing its mappings would say "uses no column at all".
        is_cleared = write.columns is not None and not write.columns and not accumulate
        return Completeness.UNKNOWN if is_cleared else before
    # One statement read in full does not make up for another that was not.
    is_sum_of_statements = accumulate and write.origin is LineageOrigin.QUERY_ANALYSIS
    return before if is_sum_of_statements and before == Completeness.PARTIAL else write.completeness
