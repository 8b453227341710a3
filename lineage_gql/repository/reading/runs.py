"""The runs of nodes. A run is stored with the node as it was written, and shown where that lies."""

from collections.abc import Collection, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from lineage_gql.model.kinds import RuleKind, RunKind, RunState
from lineage_gql.model.outcomes import Outcome
from lineage_gql.model.paging import Page
from lineage_gql.model.rules import Identity
from lineage_gql.model.subscriptions import FailedRun
from lineage_gql.model.times import EARLIEST
from lineage_gql.repository.drivers.session import Row
from lineage_gql.repository.reading.nodes import WITH_RESOURCE, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import NODES
from lineage_gql.repository.reading.written import written_names

OUTCOME_COLUMNS = [f"r.{name}" for name in Outcome._fields]

_ORDER = attrgetter("outcome.began_at", "outcome.reported_at", "outcome.run_id", "outcome.name")
_GIVEN = "FROM ROWS(:keys, node_id bigint, kind text) AS given"
_WITH_PRODUCER = "JOIN_IN_ORDER producers p ON p.id = r.producer_id"


class Run(NamedTuple):
    producer: str
    recorded_at: int
    outcome: Outcome


class RunPage(NamedTuple):
    runs: Sequence[Run]
    has_next_page: bool


def as_outcome(fields: Row) -> Outcome:
    stored = Outcome._make(fields)
    return stored._replace(state=RunState(stored.state), kind=RunKind(stored.kind))


class Runs:
    """Lists are in the order in which runs began, the latest first."""

    def __init__(self, view: ReadView) -> None:
        self._view = view

    async def last(self, keys: Collection[int]) -> dict[int, Run | None]:
        """Return each node's last run. Tests and checks of freshness do not count."""
        return await self._last(keys, "true")

    async def last_success(self, keys: Collection[int]) -> dict[int, Run | None]:
        return await self._last(keys, f"r.state = '{RunState.SUCCEEDED}' AND r.reported_at <= :until")

    async def last_attempt(self, keys: Collection[int]) -> dict[int, Run | None]:
        """Return each node's last run that came to an end of its own: one that was skipped tells nothing."""
        ended = f"r.state NOT IN ('{RunState.SKIPPED}', '{RunState.RUNNING}') AND r.reported_at <= :until"
        return await self._last(keys, ended)

    async def last_unknown(self, keys: Collection[int]) -> dict[int, Run | None]:
        """Return the last word, for each node, that the results of its runs were overwritten."""
        return await self._last(keys, "true", RunKind.UNKNOWN)

    async def _last(self, keys: Collection[int], where: str, kind: RunKind = RunKind.RUN) -> dict[int, Run | None]:
        found = await self._latest(keys, [kind], 1, where)
        return {key: next(iter(runs), None) for key, runs in found.items()}

    async def pages(self, keys: Collection[int], kind: RunKind | None, page: Page) -> dict[int, RunPage]:
        page = page.checked(self._view.settings)
        found = await self._latest(keys, [kind] if kind else list(RunKind), page.end + 1)
        return {key: RunPage(page.of(runs), len(runs) > page.end) for key, runs in found.items()}

    async def reported_after(
        self, keys: Collection[int], time: int, states: Collection[RunState]
    ) -> dict[int, list[Run]]:
        listed = ", ".join(f"'{state}'" for state in sorted(states))
        where = f"r.reported_at > :after AND r.reported_at <= :until AND r.state IN ({listed})"
        return await self._read(keys, list(RunKind), where, after=time)

    async def still_failing(self, failed: Iterable[FailedRun]) -> list[tuple[int, Outcome]]:
        """Return those runs, each after its node, that no later attempt at the same job or test has followed."""
        later = f"""SELECT 1 FROM runs later WHERE later.node_id = r.node_id AND later.kind = r.kind
            AND later.began_at > r.began_at AND later.name = r.name
            AND later.state NOT IN ('{RunState.SKIPPED}', '{RunState.RUNNING}')"""
        source = f"""FROM ROWS(:keys, node_id bigint, digest text) AS given
            JOIN_IN_ORDER runs r ON r.node_id = given.node_id AND r.digest = given.digest WHERE NOT EXISTS ({later})"""
        rows = await self._view.rows(["r.node_id", *(f"r.{name}" for name in Outcome._fields)], source, failed)
        return [(key, outcome) for key, *fields in rows if (outcome := as_outcome(fields)).has_failed]

    async def _latest(
        self, keys: Collection[int], kinds: Sequence[RunKind], most: int, where: str = "true"
    ) -> dict[int, list[Run]]:
        """Read at least the latest so many, at a cost that does not grow with the runs before them."""
        oldest_wanted = f"""SELECT r.began_at FROM runs r WHERE r.node_id = given.node_id AND r.kind = given.kind
            AND r.began_at <= :until AND {where} ORDER BY r.began_at DESC LIMIT 1 OFFSET :skipped"""
        is_recent = f"r.began_at >= coalesce(({oldest_wanted}), {EARLIEST}) AND r.began_at <= :until"
        return await self._read(keys, kinds, f"{is_recent} AND {where}", skipped=most - 1)

    async def _written_nodes(self, keys: Collection[int]) -> dict[int, int]:
        """Return the key of each node that lies on one of these, with the key of that."""
        view = self._view
        merged = view.visible.from_stored(NODES, "n.merged_into IS NOT NULL AND n.merged_into IN :keys")
        owners = {key: key for key in keys} | dict(map(tuple, await view.rows(["id", "merged_into"], merged, keys)))
        rules = await view.rules()
        if not rules.has(RuleKind.RENAME):
            return owners
        # A renamed node that is itself the place of another name points nowhere, so only the claims tell where it lies.
        places = await Nodes(view).load(keys)
        names = await written_names(view, places.values())
        for key, node in places.items():
            if rules.renamed(node) != node.object_id and all(n.object_id != node.object_id for n in names[key]):
                del owners[key]
        wanted = {name: key for key in places for name in names[key] if name.object_id != places[key].object_id}
        source = view.visible.from_stored(NODES, "n.object_id IN :keys AND n.merged_into IS NULL", WITH_RESOURCE)
        select = ["n.id", "r.uuid", "n.object_type", "n.object_id", "n.account_id"]
        for key, *name, account in await view.rows(select, source, {name.object_id for name in wanted}):
            if account == view.account.key and Identity(*name) in wanted:
                owners[key] = wanted[Identity(*name)]
        return owners

    async def _read(
        self, keys: Collection[int], kinds: Sequence[RunKind], where: str, **parameters: int
    ) -> dict[int, list[Run]]:
        view = self._view
        owners = await self._written_nodes(keys)
        source = f"""{_GIVEN} JOIN_IN_ORDER runs r ON r.node_id = given.node_id AND r.kind = given.kind AND {where}
            {_WITH_PRODUCER}"""
        given = [(key, kind) for key in owners for kind in kinds]
        select = ["r.node_id", "p.name", "r.recorded_at", *OUTCOME_COLUMNS]
        found: dict[int, list[Run]] = {key: [] for key in keys}
        for key, producer, recorded_at, *fields in await view.rows(
            select, source, given, until=view.until, **parameters
        ):
            found[owners[key]].append(Run(producer, recorded_at, as_outcome(fields).as_of(view.until)))
            await view.pace(1)
        return {key: sorted(runs, key=_ORDER, reverse=True) for key, runs in found.items()}
