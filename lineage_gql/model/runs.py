"""What a job's last few runs have said of its edges. Reports come late, twice and out of order."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_gql.model.kinds import Completeness

MOST_RUNS = 10
MOST_EDGES = 1000  # remembered of one run


class RunReport(NamedTuple):
    """Makes a batch one of the reports of a run of a node."""

    run_id: str
    at: int | None = None  # when the report was made. None: as it is received
    is_whole: bool = True  # false when the reporter could not read all that the run did
    renews: bool = False  # the run goes on, and its edges with it


class Word(NamedTuple):
    """What a run has said of one edge."""

    completeness: Completeness | None
    at: int
    is_retired: bool

    def joined(self, other: "Word") -> "Word":
        """Keep the more doubtful completeness, and the later word on whether the edge stands."""
        stated = [word.completeness for word in (self, other) if word.completeness is not None]
        later = other if other.at >= self.at else self
        return later._replace(completeness=min(stated, default=None))


@dataclass(slots=True)
class Run:
    run_id: str
    started: int
    is_whole: bool = True
    words: dict[str, Word] = field(default_factory=dict)  # by `edge_digest`

    @property
    def vouches(self) -> bool:
        """Say whether the run was read in full, and has complete column lineage for anything."""
        return self.is_whole and any(word.completeness is Completeness.COMPLETE for word in self.words.values())


def edge_digest(*names: str) -> str:
    """Shorten the names of an edge's ends. Unlike their keys, names are the same after a restore."""
    return hashlib.blake2b("\0".join(names).encode(), digest_size=8).hexdigest()


def add_report(runs: list[Run], report: RunReport, at: int, words: dict[str, Word]) -> Run:
    """Add a report to its run, keep the runs in the order in which they started, and return that run."""
    run = next((run for run in runs if run.run_id == report.run_id), None)
    if run is None:
        run = Run(report.run_id, at)
        runs.append(run)
    run.started = min(run.started, at)
    run.is_whole &= report.is_whole
    for edge, word in words.items():
        run.words[edge] = run.words.pop(edge, word).joined(word)
    runs.sort(key=_start_order)
    return run


def last_word(runs: list[Run], edge: str) -> Word:
    """Return what the latest run that names an edge says of it."""
    run = next(run for run in reversed(runs) if edge in run.words)
    word = run.words[edge]
    return word if run.is_whole else word._replace(completeness=Completeness.PARTIAL)


def forget_oldest(runs: list[Run]) -> None:
    del runs[:-MOST_RUNS]
    for run in runs:
        if len(run.words) > MOST_EDGES:
            run.words = dict(list(run.words.items())[-MOST_EDGES:])


def _start_order(run: Run) -> tuple[int, str]:
    """Order runs that started together by their ids, if those are UUIDv7s, which begin with a time."""
    is_timed = len(run.run_id) == 36 and run.run_id[14] == "7"
    return run.started, run.run_id.lower() if is_timed else ""
