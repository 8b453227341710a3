"""The two questions that impact answers: check them, walk, rate, and warn of what the answer cannot vouch for."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.errors import MOST_NAMED, BadInput, NotFound, quoted, some_of
from lineage_gql.graph.columns import ColumnGraph
from lineage_gql.graph.walk import Walk, descendants, hops_from_another_root
from lineage_gql.impact.answer import Impact
from lineage_gql.impact.downstream import Downstream, walk_downstream
from lineage_gql.impact.findings import Change, Hit, worst_hits
from lineage_gql.impact.names import check_names
from lineage_gql.impact.spread import rate
from lineage_gql.impact.unjudged import Unjudged, have_lapsed
from lineage_gql.impact.writers import rate_writing_jobs
from lineage_gql.model.entities import Node
from lineage_gql.model.kinds import ChangeType, Direction, RuleKind, Severity, UnjudgedKind
from lineage_gql.model.paging import Page
from lineage_gql.model.text import check_name
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.blocked import blocked_warnings, collapsed_on_the_way
from lineage_gql.repository.reading.finder import names_several
from lineage_gql.repository.reading.late_sources import late_warnings
from lineage_gql.threads import in_thread

_MOST_HINTS = 3  # unknown names that get near ones, for which each needs a search of the graph


class NamedChange(NamedTuple):
    asset: str
    change_type: ChangeType
    columns: Sequence[str] | None
    is_sure: bool = False  # the columns were there, so one that nobody names is not misspelt


async def impact_of(
    repository: Repository,
    roots: Sequence[Node],
    change_type: ChangeType,
    page: Page,
    columns: Sequence[str] | None = None,
    max_depth: int | None = None,
    field: str = "columns",  # as the caller names them, for errors
) -> Impact:
    """Rate one change. What rules collapse is not listed."""
    page = page.checked(repository.settings)
    if not roots:
        raise BadInput("must name at least one asset", "assets")
    _check_columns(repository, columns, field)
    if columns is not None and len(set(roots)) > 1:
        raise BadInput(f"needs exactly one asset, not {len(set(roots))}", "columns")
    change = Change(list(dict.fromkeys(roots)), change_type, columns)
    return await _answer(repository, [change], page, max_depth, [field], collapses=True)


async def impact_of_changes(
    repository: Repository,
    named: Sequence[NamedChange],
    settled_names: Sequence[str],
    skips_unknown: bool,
    page: Page,
    max_depth: int | None = None,
) -> Impact:
    """Rate several changes. No edge into a settled asset from a settled or changed one is followed."""
    page, finder, enforce = page.checked(repository.settings), repository.finder, repository.settings.enforce
    if not named:
        raise BadInput("must have at least one change", "changes")
    enforce("max_bulk_items", len(named), "changes", "changes")
    enforce("max_bulk_items", sum(len(change.columns or ()) for change in named), "columns", "changes")
    enforce("max_bulk_items", len(settled_names), "assets", "settled")
    fields = [f"changes[{index}].columns" for index in range(len(named))]
    for change, field in zip(named, fields, strict=True):
        _check_columns(repository, change.columns, field)

    changes: list[Change] = []
    left_out: dict[str, list[int]] = defaultdict(list)  # by the reason
    whys: dict[str, str] = {}  # by the name
    meanings = await finder.meanings([change.asset for change in named], "changes")
    for index, (change, nodes) in enumerate(zip(named, meanings, strict=True)):
        if len(nodes) != 1 and not skips_unknown:
            nodes = [await finder.get(change.asset, f"changes[{index}].asset")]  # for its fuller errors
        elif len(nodes) != 1:
            if change.asset not in whys:
                with_hints = change.change_type.can_break and len(whys) < _MOST_HINTS
                whys[change.asset] = await _why_not_found(repository, change.asset, nodes, with_hints)
            left_out[f"a change is left out, since {whys[change.asset]}"].append(index)
            nodes = []
        changes.append(Change(nodes, change.change_type, change.columns, is_sure=change.is_sure))
    settled = {nodes[0].key for nodes in await finder.meanings(settled_names, "settled") if len(nodes) == 1}
    impact = await _answer(repository, changes, page, max_depth, None if skips_unknown else fields, settled)
    impact.known_warnings = list(dict.fromkeys([*left_out, *impact.known_warnings]))
    for why, indexes in left_out.items():
        if destructive := [index for index in indexes if named[index].change_type.can_break]:
            impact.unjudged_names.append(Unjudged(UnjudgedKind.UNKNOWN_ASSET, why, destructive))
    return impact


async def _why_not_found(repository: Repository, asset: str, meanings: Sequence[Node], with_hints: bool) -> str:
    if meanings:
        return names_several(asset, meanings)
    if with_hints:
        try:
            await repository.finder.get(asset, "asset")
        except NotFound as error:  # which has near names, or says when the asset went
            return str(error).removeprefix("asset: ")
    return f"no asset is called {quoted(asset)}"


def _check_columns(repository: Repository, columns: Sequence[str] | None, field: str) -> None:
    if columns is not None and not columns:
        raise BadInput("must not be empty; leave it out to assume that any column may change", field)
    for column in columns or ():
        check_name(column, field, repository.settings)


async def _answer(
    repository: Repository,
    changes: Sequence[Change],
    page: Page,
    max_depth: int | None,
    fields: Sequence[str] | None,  # under which to refuse each change's unknown columns. None: only warn of them
    settled: Collection[int] = (),
    collapses: bool = False,
) -> Impact:
    found = [change for change in changes if change.assets]
    roots = {asset.key: asset for change in found for asset in change.assets}
    by_column = any(change.columns for change in found)
    below = await walk_downstream(repository, list(roots.values()), settled, max_depth, by_column, len(found) > 1)
    upstream = ColumnGraph(repository.edges.neighbours(Direction.UPSTREAM), repository.view.pace)
    changes, doubts = await check_names(repository, changes, fields, below, upstream, settled)
    findings = await rate(changes, below, repository)
    writers = await rate_writing_jobs(repository, findings, upstream, settled)
    hits = worst_hits(findings)
    listed = _with_hits_outside_walk(below, roots, hits, writers, max_depth)
    uncleared = descendants(doubts.with_unknown_columns, below.children)

    warnings = doubts.warnings
    if by_column:
        warnings += _warn_below_breakage({*roots, *uncleared}, hits, below)
    warnings += await _warn_of_gaps(repository, roots, below)
    warnings += await late_warnings(repository.view, {*below.walked, *hits})
    if listed.is_cut:
        warnings.append(f"the walk stopped at depth {max_depth}, and there is more below")
    worst_collapsed = None
    if collapses and (collapsed := await _collapsed(repository, listed)):
        worst_collapsed = min((hits[key].effect.severity for key in collapsed if key in hits), default=None)
        listed = listed._replace(depths={key: depth for key, depth in listed.depths.items() if key not in collapsed})
        warnings.append(collapsed_on_the_way(list(collapsed.values()), worst_collapsed))
    return Impact(
        repository=repository,
        changes=changes,
        settled=settled,
        page=page,
        below=below,
        findings=findings,
        hits=hits,
        listed=listed,
        collapsed_severity=worst_collapsed,
        unknown_columns=doubts.unknown_columns,
        uncleared=uncleared,
        known_warnings=warnings,
        unjudged_names=doubts.unjudged,
    )


def _with_hits_outside_walk(
    below: Downstream, roots: Collection[int], hits: Mapping[int, Hit], writers: Collection[int], max_depth: int | None
) -> Walk:
    """Return the assets to list. Add the jobs that write, and each root that another change hits, below that one."""
    hit_roots = hits.keys() & roots
    if not (hit_roots or writers):
        return below.listed
    hops = hops_from_another_root(roots, below.children) if hit_roots else {}
    depths = below.listed.depths | {root: hops[root] for root in hit_roots if root in hops}
    for job in hits.keys() & writers:
        by_its_route = len(hits[job].path()) - 1
        depths[job] = min(depths.get(job) or by_its_route, by_its_route)
    within = [key for key, depth in depths.items() if max_depth is None or depth <= max_depth]
    ordered = {key: depths[key] for key in sorted(within, key=lambda key: (depths[key], key))}
    return Walk(ordered, is_cut=below.listed.is_cut or len(ordered) < len(depths))


async def _collapsed(repository: Repository, listed: Walk) -> dict[int, Node]:
    rules = await repository.view.rules()
    if not rules.has(RuleKind.COLLAPSE):
        return {}
    known = await repository.nodes.load(listed.depths)
    below_roots = (known[key] for key, depth in listed.depths.items() if depth)
    return await in_thread(dict, ((node.key, node) for node in below_roots if rules.collapses(node)))


def _warn_below_breakage(uncounted: Collection[int], hits: Mapping[int, Hit], below: Downstream) -> list[str]:
    broken = [key for key, hit in hits.items() if hit.effect.severity is Severity.BREAKING and not hit.still_runs]
    if not (count := len(descendants(broken, below.children).difference(hits, uncounted))):
        return []
    assets, lie = ("1 asset", "lies") if count == 1 else (f"{count:,} assets", "lie")
    return [f"{assets} counted as unaffected {lie} below a BREAKING one, and will fail or go stale until it is mended"]


async def _warn_of_gaps(repository: Repository, roots: Mapping[int, Node], below: Downstream) -> list[str]:
    """Warn of readers that the walk did not meet: those of a root's twin, lapsed ones, and those that rules hide."""
    warnings = [
        f"{root.object_id} is also a {twin.object_type}, with dependants of its own: {twin.mcon}"
        for root, twin in await repository.finder.twins(roots.values())
        if twin.key not in roots
    ]
    if named := below.lapsed[:MOST_NAMED]:
        known = await repository.nodes.load(named)
        warnings.append(have_lapsed(some_of([known[key].object_id for key in named], len(below.lapsed))))
    return warnings + await blocked_warnings(repository.view, repository.nodes, below.walked, Direction.DOWNSTREAM)
