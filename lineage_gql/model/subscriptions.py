"""Subscriptions, and what waits in the outbox for them."""

from collections.abc import Sequence
from typing import NamedTuple

from lineage_gql.model.kinds import SubjectKind

MOST_SUBSCRIPTIONS = 1000  # in an account


class Subscription(NamedTuple):
    """Who wants to hear of what. Its destination is a secret, and so is no part of it."""

    name: str
    kind: SubjectKind
    subject: str  # an owner, a tag, or an asset's MCON
    channel: str
    managed_by: str | None  # the name of the lineage.toml that keeps it
    created_at: int
    last_sent_at: int | None = None
    last_error: str | None = None  # None once a message has gone out again


class FailedRun(NamedTuple):
    node: int
    digest: str


class Occasion(NamedTuple):
    """What a transaction did that subscribers may have to hear of. It is cheap to note, and is rated later."""

    commit: int | None = None
    redeclared: Sequence[int] = ()  # the nodes that may have lost columns, or gone
    failed_runs: Sequence[FailedRun] = ()
    late_source: str | None = None


class Notice(NamedTuple):
    """One message to one subscriber, as plain text. It holds users' names, which a channel must keep as text."""

    title: str
    lines: Sequence[str]
    query: str  # of the explorer's page that shows the answer
