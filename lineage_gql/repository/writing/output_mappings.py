"""The mappings of jobs' inputs, kept output by output so that a run's cost does not grow with the runs before it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from lineage_gql.model.entities import ColumnMapping, distinct_mappings
from lineage_gql.model.kinds import EdgeType
from lineage_gql.repository.drivers.session import Session
from lineage_gql.repository.pacing import chunks, paced
from lineage_gql.repository.rows import EdgeClaimKey, OutputMappingsRow, mappings_json, parse_mappings, prefixed
from lineage_gql.repository.writing.changes import Change

_ROWS_IN_A_TURN = 200  # before other requests get the event loop

_OF_INPUT = "o.source_id = wanted.source_id AND o.job_id = wanted.job_id AND o.producer_id = wanted.producer_id"
_BY_INPUT = f"""ROWS(:keys, source_id bigint, job_id bigint, producer_id bigint) AS wanted
    JOIN_IN_ORDER output_columns o ON {_OF_INPUT}"""
_BY_KEY = f"""ROWS(:keys, source_id bigint, job_id bigint, producer_id bigint, output_id bigint) AS wanted
    JOIN_IN_ORDER output_columns o ON {_OF_INPUT} AND o.output_id = wanted.output_id"""
_BY_OUTPUT = "(SELECT * FROM output_columns WHERE output_id IN :keys) AS o"


class JobInput(NamedTuple):
    """A producer's claim that a job reads a source."""

    source_id: int
    job_id: int
    producer_id: int

    @classmethod
    def of(cls, claim: EdgeClaimKey) -> "JobInput | None":
        source, destination, edge_type, producer = claim
        return cls(source, destination, producer) if edge_type == EdgeType.IS_READ_BY else None


class OutputMappings:
    """Notes changes as they come, and reads the rows that they touch only when it is time to save."""

    def __init__(self) -> None:
        self._added: dict[JobInput, dict[int, list[ColumnMapping]]] = defaultdict(dict)  # then by output
        self._cleared: set[JobInput] = set()
        self._removed: set[OutputMappingsRow] = set()

    def add(self, read: JobInput, output: int, mappings: Iterable[ColumnMapping]) -> None:
        self._added[read].setdefault(output, []).extend(mappings)

    def clear(self, read: JobInput) -> None:
        """Forget what an input feeds, for all outputs."""
        self._cleared.add(read)
        self._added.pop(read, None)

    def remove(self, stored: OutputMappingsRow) -> None:
        self._removed.add(stored)

    async def changes(self, session: Session) -> list[Change[OutputMappingsRow]]:
        gone = {row.key: row for row in (*self._removed, *await rows_of_inputs(session, self._cleared))}
        added = {(*read, output): new for read, outputs in self._added.items() for output, new in outputs.items()}
        kept = {row.key: row for row in await _load(session, _BY_KEY, added.keys() - gone.keys())}
        changes: list[Change[OutputMappingsRow]] = []
        async for chunk in paced(added.items(), _ROWS_IN_A_TURN):
            for key, mappings in chunk:
                if key in kept and kept[key].mappings == mappings_json(mappings):
                    continue  # as each run of a job says again
                earlier = parse_mappings(kept[key].mappings) if key in kept else []
                old = kept.get(key) or gone.pop(key, None)
                new = OutputMappingsRow(*key, mappings_json(distinct_mappings([*earlier, *mappings])))
                if old != new:
                    changes.append((old, new))
        return [*changes, *((row, None) for row in gone.values())]


async def rows_of_inputs(session: Session, inputs: Collection[JobInput]) -> list[OutputMappingsRow]:
    return await _load(session, _BY_INPUT, inputs)


async def rows_of_outputs(session: Session, outputs: Collection[int]) -> list[OutputMappingsRow]:
    return await _load(session, _BY_OUTPUT, outputs)


async def _load(session: Session, source: str, keys: Collection[object]) -> list[OutputMappingsRow]:
    select = prefixed("o", OutputMappingsRow._fields)
    return [
        OutputMappingsRow._make(row)
        for chunk in chunks(keys)
        for row in await session.rows(select, f"FROM {source}", keys=chunk)
    ]
