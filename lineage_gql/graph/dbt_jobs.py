"""dbt-ol's jobs in an impact answer: a model's run is the model, and a test is no consumer."""

from collections.abc import Callable, Collection, Iterable, Mapping

from lineage_gql.graph.causes import Children
from lineage_gql.graph.ratings import Findings
from lineage_gql.model.entities import EPHEMERAL, Node
from lineage_gql.model.node_types import DBT_TEST_RUN, is_model_run, is_test_run, made_up_name

KnownNodes = Mapping[int, Node]
Step = Callable[[int], Iterable[int]]


def without_dbt_jobs(children: Children, nodes: KnownNodes) -> Children:
    """Drop the edges into tests whose failures nobody reads, and into runs that repeat an edge to their model."""
    return {parent: _consumers(parent, children, nodes) for parent in children}


def _consumers(parent: int, children: Children, nodes: KnownNodes) -> list[int]:
    described = {parent, *through_ephemerals(parent, children.__getitem__, nodes)}  # a model may read itself

    def is_consumer(child: int) -> bool:
        if is_model_run(nodes[child]):
            return not only_repeats(child, described, children.__getitem__, nodes)
        return not is_test_run(nodes[child], nodes[parent]) or any(children[output] for output in children[child])

    return list(filter(is_consumer, children[parent]))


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


def move_ratings_to_models(findings: Findings, runs: Mapping[int, Iterable[int]]) -> None:
    """Rate each model as badly as its run, which may know more where the model's own lineage is incomplete."""
    for run in runs.keys() & findings.set_aside.keys():
        for reason, (_, route_to_input), causes in list(findings.set_aside[run]):
            for model in runs[run]:
                findings.rate(model, reason, (model, route_to_input), causes & findings.hitting(model))
