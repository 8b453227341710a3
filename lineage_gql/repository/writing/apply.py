"""Store batches: load the rows that they name, apply the rules in memory, and save what changed."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby

from lineage_gql import mcon
from lineage_gql.model.batch import LIVE_CATALOG, EdgeWrite, Written, producer_family
from lineage_gql.model.entities import EPHEMERAL, Account, ColumnMapping, Node
from lineage_gql.model.expiry import Term, outlasting, renewed
from lineage_gql.model.facts import BorrowedNameFact, BorrowedTypeFact, FactKey, FactKind, ParentFact
from lineage_gql.model.kinds import Completeness, Detail, LineageOrigin, LineageType
from lineage_gql.model.node_types import SYNONYM
from lineage_gql.model.placement import Claimant, Placement
from lineage_gql.model.rules import RuleSet
from lineage_gql.repository.pacing import Overlap, paced
from lineage_gql.repository.reading.visible import is_live, standing
from lineage_gql.repository.rows import EdgeRow, NodeClaimRow, as_claim, as_edge
from lineage_gql.repository.writing.changes import save_changes
from lineage_gql.repository.writing.copies import link_copies
from lineage_gql.repository.writing.derived_edges import link_locations, link_shards
from lineage_gql.repository.writing.edge_set import JobInput
from lineage_gql.repository.writing.fact_set import has_facts
from lineage_gql.repository.writing.folders import prepare_folders, take_over
from lineage_gql.repository.writing.hiding import hide_written
from lineage_gql.repository.writing.late import Heard, nodes_heard, settle_paths, timely_edge
from lineage_gql.repository.writing.logged import replace_by_time
from lineage_gql.repository.writing.mentions import link_afresh, link_mentions
from lineage_gql.repository.writing.merge import former_nodes, repoint_locations
from lineage_gql.repository.writing.new_resources import warn_of_new_resources
from lineage_gql.repository.writing.node_set import NodeState
from lineage_gql.repository.writing.placing import merge_written, stand_ins
from lineage_gql.repository.writing.producers import producers_and_corrections
from lineage_gql.repository.writing.retiring import load_holdings, retire_inputs, retire_left_out
from lineage_gql.repository.writing.runs import claims_to_renew, record_report, reports_in, save_runs
from lineage_gql.repository.writing.steps import EdgeStep, NodeStep, Plan, Step, Work, WriteRequest
from lineage_gql.repository.writing.strays import LooseEnds
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.usage import save_usage
from lineage_gql.repository.writing.working_copy import WorkingCopy
from lineage_gql.settings import Settings

_STEPS_IN_A_TURN = 500  # before other requests get the event loop
_CONFIDENCE_DIGITS = 9  # as many as come back the same through SQLite's JSON


async def apply_writes(
    session: Transaction, account: Account, requests: Sequence[WriteRequest], settings: Settings
) -> list[Written]:
    """Store the requests as if one ran after another, in the same few statements however many there are."""
    now = max(request.now for request in requests)
    names = {batch.producer for request in requests for batch in request.batches}
    producers, in_use = await producers_and_corrections(session, account, names)
    rules = RuleSet(in_use.rules, settings)
    copy = WorkingCopy(session, account, now, Placement(rules, in_use.aliases))
    copy.placement.moves_any |= in_use.has_guesses
    loose = LooseEnds(copy, in_use.has_loose_names)
    plan = Plan(await loose.resolve(requests), producers, settings)
    if plan.snapshots:
        await load_holdings(copy, plan.snapshots)
    await plan.resolve(copy)
    merges = [*await former_nodes(copy, plan.works), *plan.merges()]
    await warn_of_new_resources(copy, plan.works)
    await replace_by_time(copy, plan.works)
    for work in plan.works:
        await work.register_claimants(copy)
    takeovers = await prepare_folders(copy, plan.works)
    await loose.remember(plan.works)
    await _apply_in_chunks(copy, plan)
    if plan.snapshots:
        await retire_left_out(copy, plan.snapshots)
    copy.nodes.vacate_placed()
    await copy.save()
    session.is_import = True
    # What lies beside the graph, and what follows from it as it is now stored.
    await save_runs(session, account, await reports_in(plan.works, copy))
    await save_usage(session, account, plan.works, copy.nodes)
    await link_afresh(copy, await take_over(copy, takeovers), rules)
    await retire_inputs(copy, plan.works)
    await link_shards(copy, rules)
    await link_locations(copy, rules)
    await link_mentions(copy, plan.works, rules)
    merges += await stand_ins(copy, (node for work in plan.works for node in work.nodes))
    await merge_written(copy, merges)
    await settle_paths(copy, plan.works)
    await repoint_locations(copy)
    await loose.meet_arrivals(plan.works)
    await link_copies(session, account, rules.rules, rules.rules)
    await hide_written(session, account, plan.works, rules)
    for written in plan.results:
        written.nodes_changed = len(session.changed_nodes)
    return plan.results


async def _apply_in_chunks(copy: WorkingCopy, plan: Plan) -> None:
    """Apply every step. The database stores each chunk while the next is applied, and the last is left unsaved."""
    saved_sources: set[NodeState] = set()
    previous: list[Step] = []
    async with Overlap() as saving:
        for steps in plan.chunks_of_steps():
            if previous:
                await saving.finish()
                save = partial(save_changes, copy.session, copy.account, await copy.take_edges_and_facts())
                await saving.start(save, in_background=True)
                saved_sources.update(step.source for step in previous if isinstance(step, EdgeStep))
            edges = [step.key for step in steps if isinstance(step, EdgeStep) and _may_be_stored(step, saved_sources)]
            described = {step.node.key for step in steps if isinstance(step, NodeStep) and has_facts(step.write)}
            described.update(nodes_heard(steps))
            if edges or described:
                await saving.finish()
                await copy.edges.load(edges)
                await copy.facts.load(described)
                await copy.load_written_names()
                await _load_edges_of_nodes(copy, steps)
            async for some_steps in paced(steps, _STEPS_IN_A_TURN):
                for step in some_steps:
                    _apply_step(copy, step)
            previous = steps


async def _load_edges_of_nodes(copy: WorkingCopy, steps: Sequence[Step]) -> None:
    """Load the edges that a node's write renews or clears without naming them, and their ends."""
    keys = {
        step.node.key
        for step in steps
        if isinstance(step, NodeStep)
        and (Detail.MAPPINGS in step.write.forgets or (step.write.run and step.write.run.renews))
    }
    if keys:
        await copy.edges.load_touching(keys)
        ends = (end for _, claim in copy.edges for end in (claim.source_id, claim.destination_id))
        await copy.nodes.load(ends)
        await copy.load_written_names()
        if copy.placement.moves_any:  # a renewed edge keeps its ends alive under their written names
            names = ((name, copy.claimants.names(claim.producer_id)) for name, claim in copy.edges)
            await copy.claimants.register(Claimant(name, end) for name, ends in names for end in ends)


def _may_be_stored(step: EdgeStep, saved_sources: set[NodeState]) -> bool:
    """Say whether the edge must be looked up. A new node has none, until an earlier chunk has saved some."""
    return step.source in saved_sources or (step.source.stored is not None and step.destination.stored is not None)


def _apply_step(copy: WorkingCopy, step: Step) -> None:
    if isinstance(step, NodeStep):
        _write_node(copy, step)
    else:
        if step.work.settled or step.work.batch.said_at is not None:
            write = timely_edge(copy, step)
            if write is None:
                return
            step.write = write
        term = _write_edge(copy, step)
        _keep_alive(copy, step.source, term, step.work, step.work.claimant(step.write.source))
        _keep_alive(copy, step.destination, term, step.work, step.work.claimant(step.write.destination))
    if step.work.request.returning:
        _return_written(copy, step)


def _write_edge(copy: WorkingCopy, step: EdgeStep) -> Term:
    """Make or renew the producer's claim to the edge, and return how long it lasts."""
    work, write, batch, now = step.work, step.write, step.work.batch, step.work.request.now
    key = (*step.key, step.claimant)
    stored = copy.edges.claims_to(step.key).get(step.claimant)
    term = renewed(stored.term if stored else None, write.expire_at, work.default_term)

    # A snapshot states a claim's columns afresh, and events do not build on lineage that has lapsed.
    starts_afresh = stored is not None and batch.accumulate and not is_live(stored, now)
    if work.kept is not None:
        starts_afresh |= key not in work.kept.edges
        work.kept.edges.add(key)
    is_replaced = starts_afresh or (write.columns is not None and not batch.accumulate)

    if stored:
        first_seen, last_seen = stored.first_seen, max(stored.last_seen, now)
        lineage_type, origin, confidence = stored.lineage_type, stored.origin, stored.confidence
    else:
        first_seen, last_seen = now, now
        lineage_type, origin, confidence = LineageType.DIRECT, LineageOrigin.MANUAL, 1.0
    was_complete = stored.completeness if stored and not starts_afresh else Completeness.UNKNOWN
    completeness = _completeness(was_complete, write, batch.accumulate)
    claim = EdgeRow(
        *key,
        *term,
        first_seen,
        last_seen,
        int(batch.is_custom),
        lineage_type if write.lineage_type is None else write.lineage_type,
        origin if write.origin is None else write.origin,
        confidence if write.confidence is None else round(abs(write.confidence), _CONFIDENCE_DIGITS),
        completeness,
    )
    copy.edges.put(batch.producer, claim, () if stored and is_replaced else None)
    if write.columns:
        _add_mappings(copy, claim, write.columns, work)
    return term


def _add_mappings(copy: WorkingCopy, claim: EdgeRow, mappings: Sequence[ColumnMapping], work: Work) -> None:
    """Add mappings to a claim. Those of a job's input are kept under the output that they feed, where that is known."""
    read = JobInput.of(claim.key)
    if read is None or not work.batch.accumulate:
        copy.edges.add_mappings(claim.key, mappings)
        return
    outputs = work.outputs_by_job_column()
    for output, fed in groupby(mappings, lambda mapping: outputs.get((read.job_id, mapping.destination_column))):
        if output is None:
            copy.edges.add_mappings(claim.key, list(fed))
        else:
            copy.edges.by_output.add(read, output, fed)


def _completeness(before: int, write: EdgeWrite, accumulate: bool) -> int:
    if write.completeness is None:
        # Were the claim to stay complete, clearing its mappings would say "uses no column at all".
        is_cleared = write.columns is not None and not write.columns and not accumulate
        return Completeness.UNKNOWN if is_cleared else before
    # One statement read in full does not make up for another that was not.
    is_sum_of_statements = accumulate and write.origin is LineageOrigin.QUERY_ANALYSIS
    return before if is_sum_of_statements and before == Completeness.PARTIAL else write.completeness


def _write_node(copy: WorkingCopy, step: NodeStep) -> None:
    work, write, node, claimant = step.work, step.write, step.node, step.claimant
    stored = node.claims.get(claimant)
    _claim_node(
        copy, node, renewed(stored.term if stored else None, write.expire_at, work.default_term), work, claimant
    )
    heard = Heard(copy, step) if write.precedence or write.forgets else None
    if heard:
        write = step.write = heard.timely_write()
        heard.forget()
    catalogs = _live_catalogs(node, copy.peers(claimant, node.claims), work.request.now)
    stated = copy.facts.write(node.key, write, claimant, catalogs, work.batch.is_custom)
    stated += _describe(copy, step, catalogs, stated)
    if copy.placement.aliases and write.name is not None:
        stated += _lend_name(copy, step)
    if write.parent:
        parent = work.as_written(write.parent)
        fact = ParentFact(*parent.identity)
        stated += copy.facts.replace(node.key, FactKind.PARENT, [fact], claimant)
    if heard:
        heard.keep_later_on_top()
    if write.run:
        run = record_report(copy, step, write.run)
        for claim in claims_to_renew(copy, step, run) if write.run.renews else ():
            _renew_edge(copy, claim, work)
    if work.kept is not None:
        work.kept.nodes.add((node.key, claimant))
        work.kept.facts.update(stated)


def _describe(copy: WorkingCopy, step: NodeStep, catalogs: list[int], stated: list[FactKey]) -> list[FactKey]:
    """Give the written node its name and table type. Its place borrows the type, while that has none of its own."""
    write, node = step.write, step.node
    written = step.work.elsewhere.get(write.ref, node)
    lenders = copy.facts.of_kind(node.key, FactKind.BORROWED_TYPE) if write.table_type else []
    if lenders and written is node:
        node.table_type = None
        for lender in lenders:
            copy.facts.replace(node.key, FactKind.BORROWED_TYPE, [], lender.producer_id)
    is_heard = write.table_type and (written.table_type is None or _decides_table_type(copy, step, catalogs, stated))
    written.describe(write.name, write.table_type if is_heard else None)
    if written is node or not write.table_type or (node.table_type and not lenders):
        return []
    node.table_type = written.table_type
    return [copy.facts.say(node.key, BorrowedTypeFact(None), step.claimant)]


def _lend_name(copy: WorkingCopy, step: NodeStep) -> list[FactKey]:
    """Show a name that was written under an alias on the node where it lies, while that has none of its own."""
    node, written = step.node, step.work.elsewhere.get(step.write.ref, step.node)
    lenders = copy.facts.of_kind(node.key, FactKind.BORROWED_NAME)
    if written is node:
        for lender in lenders:
            copy.facts.replace(node.key, FactKind.BORROWED_NAME, [], lender.producer_id)
    elif written.object_id == node.object_id and (lenders or node.name is None):
        node.name = written.name
        return [copy.facts.say(node.key, BorrowedNameFact(None), step.claimant)]
    return []


def _live_catalogs(node: NodeState, claimants: Iterable[int], now: int) -> list[int]:
    claims = (node.claims[key] for key in claimants if producer_family(node.producers[key]) == LIVE_CATALOG)
    return [claim.producer_id for claim in claims if is_live(claim, now)]


def _decides_table_type(copy: WorkingCopy, step: NodeStep, catalogs: list[int], stated: list[FactKey]) -> bool:
    """Say whether a write's table type replaces the node's. Where a live catalog lists the table, only news does."""
    node, producer = step.node, step.claimant
    if node.table_type is None or producer in catalogs:
        return True
    # To dbt and to a script, a materialized view or an external table is just a table.
    is_less_exact = step.write.table_type == "table" and node.table_type not in ("view", SYNONYM, EPHEMERAL)
    peers = (node.claims[key] for key in copy.peers(producer, node.claims) if key != producer)
    others = (claim for claim in peers if is_live(claim, copy.now))
    listers = [
        other.producer_id for other in others if copy.facts.said_by(node.key, FactKind.COLUMNS, other.producer_id)
    ]
    if is_less_exact and listers:
        return False
    return set(listers).isdisjoint(catalogs) or any(map(copy.facts.is_news, stated))


def _renew_edge(copy: WorkingCopy, claim: EdgeRow, work: Work) -> None:
    term = renewed(claim.term, None, work.default_term)
    last_seen = max(claim.last_seen, work.request.now)
    copy.edges.put(work.batch.producer, claim._replace(expire_at=term.expire_at, basis=term.basis, last_seen=last_seen))
    for end, name in zip((claim.source_id, claim.destination_id), copy.claimants.names(claim.producer_id), strict=True):
        claimant = copy.claimants.key(Claimant(work.batch.producer, name)) if name else work.producer
        _keep_alive(copy, copy.nodes[end], term, work, claimant)


def _keep_alive(copy: WorkingCopy, end: NodeState, edge_term: Term, work: Work, claimant: int) -> None:
    """Claim an edge's end for at least as long as the edge lasts."""
    stored, now = end.claims.get(claimant), work.request.now
    if not stored or stored.last_seen < now or stored.expire_at < edge_term.expire_at:
        term = stored.term if stored else None
        _claim_node(copy, end, outlasting(term, term is not None and is_live(term, now), edge_term), work, claimant)
    if work.kept is not None:
        work.kept.nodes.add((end.key, claimant))


def _claim_node(copy: WorkingCopy, node: NodeState, term: Term, work: Work, claimant: int) -> None:
    stored, now = node.claims.get(claimant), work.request.now
    first_seen, last_seen = (stored.first_seen, max(stored.last_seen, now)) if stored else (now, now)
    claim = NodeClaimRow(node.key, claimant, *term, first_seen, last_seen, int(work.batch.is_custom))
    copy.nodes.put_claim(node, work.batch.producer, claim)


def _return_written(copy: WorkingCopy, step: Step) -> None:
    """Add what the step has just written to its request's answer, with no further query."""
    work = step.work
    if isinstance(step, NodeStep):
        work.written.nodes.append(_as_returned(copy, step.node, work))
    else:
        source, destination = _as_returned(copy, step.source, work), _as_returned(copy, step.destination, work)
        claims = [(copy.edges.producer_of(claim), claim) for claim in copy.edges.claims_to(step.key).values()]
        work.written.edges.append(as_edge(source, destination, claims, work.request.now))


def _as_returned(copy: WorkingCopy, node: NodeState, work: Work) -> Node:
    claims = (as_claim(claim, producer) for producer, claim in node.named_claims())
    work.written.node_claims[node.key] = standing(claims, work.request.now)
    identity = node.resource_uuid, node.object_type, node.object_id
    minted = mcon.mint(copy.account.uuid, *identity)
    return Node(node.key, minted, *identity, node.name or node.object_id, node.table_type, node.expire_at)
