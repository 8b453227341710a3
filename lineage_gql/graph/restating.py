"""Jobs that say again, more vaguely, what complete edges already say. docs/impact.md has the rule."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from operator import attrgetter

from lineage_gql.graph.hops import NONE_ASKED, Asked, ColumnSource, Hop, Hops, is_cut
from lineage_gql.graph.vocabulary import Names
from lineage_gql.model.entities import EPHEMERAL, Node
from lineage_gql.model.kinds import Direction
from lineage_gql.model.node_types import DBT_SEED_RUN, DBT_TEST_RUN, is_model_run, is_test_run, made_up_name

KnownNodes = Mapping[int, Node]
LoadNodes = Callable[[Iterable[int]], Awaitable[KnownNodes]]
Step = Callable[[int], Iterable[int]]

_MAY_RESTATE = attrgetter("may_restate")


class WithoutRestatements:
    """A column source that leaves out the hops to jobs that have nothing to add."""

    def __init__(self, source: ColumnSource, load_nodes: LoadNodes) -> None:
        self._source = source
        self._load_nodes = load_nodes
        self._hops: dict[int, Sequence[Hop]] = {}
        self._nodes: dict[int, Node] = {}
        self.restated: dict[int, dict[int, None]] = defaultdict(
            dict
        )  # by job, the nodes whose hops to it were left out
        self._ephemerals: set[str | None] = set()  # the names of those met
        self.direction = source.direction

    async def declared(self, keys: list[int]) -> Mapping[int, Names]:
        return await self._source.declared(keys)

    async def hops(self, keys: list[int], starred_only: bool = False, columns: Asked = NONE_ASKED) -> Hops:
        if starred_only:
            return await self._source.hops(keys, starred_only)
        await self._read([key for key in keys if key not in self._hops or is_cut(self._hops[key])], columns)
        hops = {key: self._hops[key] for key in keys}
        beside_jobs = [key for key in keys if any(map(_MAY_RESTATE, hops[key]))]
        await self._load_surroundings(beside_jobs)
        return hops | {key: self._telling_hops(key, hops[key]) for key in beside_jobs}

    def _telling_hops(self, near: int, hops: Sequence[Hop]) -> list[Hop]:
        described = through_ephemerals(near, self._complete_ends, self._nodes)
        kept = []
        for hop in hops:
            if not hop.is_to_job:
                kept.append(hop)
            elif self._restates(near, hop, described):
                self.restated[hop.far][near] = None
            elif not self._leads_nowhere(hop.far, near):
                kept.append(hop)
        return kept

    def _complete_ends(self, near: int) -> list[int]:
        return [hop.far for hop in self._hops[near] if hop.is_complete and not hop.is_to_job]

    def _restates(self, near: int, hop: Hop, described: set[int]) -> bool:
        if is_model_run(self._nodes[hop.far]):
            # An incremental model reads itself, for which dbt has no edge.
            return only_repeats(hop.far, {near, *described}, self._beyond_dbt_node, self._nodes)
        ends = self.far_side(hop.far)
        return not hop.is_complete and bool(ends) and ends <= described

    def _beyond_dbt_node(self, near: int) -> list[int]:
        if self.direction is Direction.UPSTREAM:
            # dbt-ol may take the name of a CTE for an input.
            return [key for key in self.far_side(near) if self._nodes[key].object_type != "dataset"]
        return [hop.far for hop in self._hops[near]]

    def _leads_nowhere(self, job: int, near: int) -> bool:
        """Say whether a job is a dbt test whose failures nobody reads or, upstream, the loading of a seed."""
        if self.direction is Direction.UPSTREAM:
            return self._nodes[job].table_type == DBT_SEED_RUN
        is_test = is_test_run(self._nodes[job], self._nodes[near])
        return is_test and not any(self._hops[output] for output in self.far_side(job))

    def far_side(self, job: int) -> set[int]:
        """Return a job's outputs, or upstream its inputs."""
        found: set[int] = set()
        pending, seen = [job], {job}
        while pending:
            for hop in self._hops[pending.pop()]:
                # A job above a job, as a DAG is above its task, adds only what it reads itself.
                if not (hop.is_to_job and self.direction is Direction.UPSTREAM):
                    found.add(hop.far)
                elif hop.far not in seen:
                    seen.add(hop.far)
                    pending.append(hop.far)
        return found

    async def _load_surroundings(self, keys: list[int]) -> None:
        """Load the nodes' neighbours, and on through jobs, ephemeral models and the tables made up for them."""
        seen = set(keys)
        while keys:
            await self._load_hops(keys)
            met = {*keys, *(hop.far for key in keys for hop in self._hops[key])}
            known = await self._load_nodes(met)
            self._nodes |= {key: known[key] for key in met}
            self._ephemerals |= {made_up_name(known[key]) for key in met if known[key].table_type == EPHEMERAL}
            onward = {hop.far for key in keys for hop in self._hops[key] if self._is_passed_through(hop)}
            await self._load_hops(onward)
            await self._load_hops(self._outputs_of_tests(keys))
            keys = sorted(onward - seen)
            seen |= onward

    def _is_passed_through(self, hop: Hop) -> bool:
        return hop.is_to_job or made_up_name(self._nodes[hop.far]) in self._ephemerals

    def _outputs_of_tests(self, tables: list[int]) -> set[int]:
        readers = ((table, hop.far) for table in tables for hop in self._hops[table] if hop.is_to_job)
        tests = {job for table, job in readers if is_test_run(self._nodes[job], self._nodes[table])}
        return {hop.far for test in tests for hop in self._hops[test]}

    async def _load_hops(self, keys: Collection[int]) -> None:
        """Load hops only to see where they lead."""
        missing = sorted(key for key in keys if key not in self._hops)
        await self._read(missing, dict.fromkeys(missing, ()))

    async def _read(self, keys: list[int], columns: Asked) -> None:
        found = await self._source.hops(keys, columns=columns) if keys else {}
        self._hops |= {key: found.get(key, ()) for key in keys}


def through_ephemerals(start: int, step: Step, nodes: KnownNodes) -> set[int]:
    """Return what is one step from a node, where a step goes on through any ephemeral model."""
    return _steps_from(start, step, passes=lambda key: nodes[key].table_type == EPHEMERAL)


def only_repeats(run: int, described: Collection[int], step: Step, nodes: KnownNodes) -> bool:
    """Say whether a model's run leads only to what other edges describe.

    dbt-ol gives an ephemeral model a table and a run, so what counts is where those lead in turn.
    """
    models = (nodes[key] for key in described if not nodes[key].is_relation)
    ephemerals = {made_up_name(model) for model in models if model.table_type == EPHEMERAL}

    def is_made_up(key: int) -> bool:
        return key not in described and (is_model_run(nodes[key]) or made_up_name(nodes[key]) in ephemerals)

    met = _steps_from(run, step, passes=is_made_up)
    others = (key for key in met if key not in described and not is_made_up(key))
    return bool(met) and all(nodes[key].table_type == DBT_TEST_RUN for key in others)


def _steps_from(start: int, step: Step, passes: Callable[[int], bool]) -> set[int]:
    found: set[int] = set()
    pending = [start]
    while pending:
        new = set(step(pending.pop())) - found
        found |= new
        pending += filter(passes, new)
    return found
