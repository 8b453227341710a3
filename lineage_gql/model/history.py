"""Commits, and the stretches of the past that a read can ask for."""

from typing import NamedTuple

from lineage_gql.model.times import EARLIEST, FOREVER

STILL_STANDS = 2**63 - 1  # the `until` of a row that no commit has replaced


class Author(NamedTuple):
    key_id: str | None = None  # None on an open server, and straight on the database
    label: str | None = None
    name: str | None = None  # the person's or the key's


NOBODY = Author()


class Commit(NamedTuple):
    """A transaction that changed what an account's graph means. An account's commits are numbered from 1."""

    number: int
    committed_at: int
    key_id: str | None
    label: str | None
    author: str | None


class Span(NamedTuple):
    """A moment, or the time between two, with the number of the last commit that each had seen."""

    start: int
    end: int
    first_commit: int
    last_commit: int


ALL_OF_HISTORY = Span(EARLIEST, FOREVER, 0, STILL_STANDS)
