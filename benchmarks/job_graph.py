"""A seeded graph of OpenLineage jobs with column lineage, as the events that report it."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import UUID

COLUMNS = 18
ROOT = "lake.raw.source_0"
KEY = "column_0"  # each job copies it from its first input

_SOURCES = 200
_BELOW_ROOT = 0.69  # the share of jobs whose first input derives from the root
_NAMESPACE = "snowflake://acme"
_COPIED = [{"type": "DIRECT", "subtype": "IDENTITY"}]
_COMPUTED = [{"type": "DIRECT", "subtype": "TRANSFORMATION"}]
_FILTERS = [{"type": "INDIRECT", "subtype": "FILTER"}]


class Job(NamedTuple):
    name: str
    inputs: list[str]
    outputs: list[str]
    is_below_root: bool


def jobs(count: int) -> list[Job]:
    """Make jobs that each read two earlier tables, and of which nine in ten write two."""
    chance = random.Random(count)
    below, elsewhere = [ROOT], [f"lake.raw.source_{number}" for number in range(1, _SOURCES)]
    made = []
    for number in range(count):
        is_below_root = chance.random() < _BELOW_ROOT
        side = below if is_below_root else elsewhere
        first, second = chance.choice(side), chance.choice(side if chance.random() < 0.5 else elsewhere)
        outputs = [f"lake.team_{number % 40}.table_{number}_{part}" for part in range(1 if number % 10 == 0 else 2)]
        made.append(Job(f"pipeline_{number}", list(dict.fromkeys([first, second])), outputs, is_below_root))
        side += outputs
    return made


def below_root(some: list[Job]) -> int:
    """Count the jobs and tables that derive from the root."""
    return sum(1 + len(job.outputs) for job in some if job.is_below_root)


def events(some: list[Job], width: int = COLUMNS, run: int = 0) -> Iterator[dict]:
    """Yield the COMPLETE event of one run of each job. The inputs take turns to give a column."""
    names = [f"column_{place}" for place in range(width)]
    schema = {"fields": [{"name": name, "type": "VARCHAR"} for name in names]}
    time = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=run)).isoformat()

    def used(job: Job, place: int, how: list[dict]) -> dict:
        table = job.inputs[place % len(job.inputs)]
        return {"namespace": _NAMESPACE, "name": table, "field": names[place], "transformations": how}

    for job in some:
        fields = {
            name: {"inputFields": [used(job, n, _COMPUTED if n % 3 else _COPIED)]} for n, name in enumerate(names)
        }
        facets = {"schema": schema, "columnLineage": {"fields": fields, "dataset": [used(job, 2, _FILTERS)]}}
        yield {
            "eventType": "COMPLETE",
            "eventTime": time,
            "run": {"runId": str(UUID(int=random.Random(f"{job.name} {run}").getrandbits(128), version=4))},
            "job": {"namespace": "airflow", "name": job.name},
            "inputs": [{"namespace": _NAMESPACE, "name": name, "facets": {"schema": schema}} for name in job.inputs],
            "outputs": [{"namespace": _NAMESPACE, "name": name, "facets": facets} for name in job.outputs],
        }
