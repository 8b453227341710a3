"""What each subscriber is told of an occasion or a check: one notice, about their own assets alone."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import urlencode

from lineage_gql.check.published import Answer
from lineage_gql.errors import LimitExceeded, some_of
from lineage_gql.impact.answer import ImpactedAsset
from lineage_gql.impact.gone import dropped_by
from lineage_gql.impact.questions import NamedChange, impact_of_changes
from lineage_gql.model.entities import Node, name_of
from lineage_gql.model.kinds import ChangeType, Direction, RunKind
from lineage_gql.model.outcomes import Outcome
from lineage_gql.model.paging import Page
from lineage_gql.model.subscriptions import Notice, Occasion, Subscription
from lineage_gql.model.times import DAY, format_time
from lineage_gql.notify.audience import assets_by_subscriber
from lineage_gql.notify.messages import asset_line, listed
from lineage_gql.repository import Repository
from lineage_gql.repository.reading.late_sources import held_by_late_sources

Notices = dict[str, Notice]  # by the subscription's name

_LONGEST_ERROR = 300
_MOST_COLUMNS_LINKED = 20


async def about_occasion(repository: Repository, occasion: Occasion) -> Notices:
    subscriptions = await repository.subscriptions.listed()
    try:
        if occasion.late_source is not None:
            return await _about_late_source(repository, subscriptions, occasion.late_source)
        notices = await _about_losses(repository, subscriptions, occasion)
        for name, failed in (await _about_failures(repository, subscriptions, occasion)).items():
            lost = notices.get(name)
            notices[name] = lost._replace(lines=[*lost.lines, failed.title, *failed.lines]) if lost else failed
        return notices
    except LimitExceeded as error:  # silence would look safe
        title = "A change, a failed run or a late source may hit your assets, but its reach could not be worked out"
        return {one.name: Notice(title, [str(error)], "") for one in subscriptions}


async def _about_losses(repository: Repository, subscriptions: Sequence[Subscription], occasion: Occasion) -> Notices:
    dropped = await dropped_by(repository, occasion.commit, occasion.redeclared) if occasion.commit else {}
    losses = [(node, dropped[key]) for key, node in (await _live(repository, dropped)).items()]
    changes = [
        NamedChange(node.mcon, ChangeType.SCHEMA_CHANGE, [column], is_sure=True)
        if column
        else NamedChange(node.mcon, ChangeType.DELETION, None)
        for node, columns in losses
        for column in columns or [""]
    ]
    node_of = {node.mcon: node for node, _ in losses}
    notices = {}
    for name, hit in (await _hits_by_subscriber(repository, subscriptions, changes)).items():
        # In the order of the assets, so that the link is to what breaks the worst hit one.
        causes = [changes[index] for index in dict.fromkeys(index for asset in hit for index in asset.changes)]
        gone = [".".join([name_of(node_of[cause.asset]), *(cause.columns or ())]) for cause in causes]
        title = f"{some_of(gone)} {'is' if len(gone) == 1 else 'are'} gone, which hits {_assets(len(hit))} of yours"
        first = causes[0]
        columns = [column for cause in causes if cause.asset == first.asset for column in cause.columns or ()]
        view = {"asset": node_of[first.asset].node_id, "mode": "impact", "change": first.change_type.name}
        lines = [asset_line(one.severity.name, name_of(one.node), one.object_type, one.reason) for one in hit]
        notices[name] = Notice(title, listed(lines), urlencode(view | {"column": columns[:_MOST_COLUMNS_LINKED]}, True))
    return notices


async def _about_failures(repository: Repository, subscriptions: Sequence[Subscription], occasion: Occasion) -> Notices:
    failed = sorted(await repository.runs.still_failing(occasion.failed_runs), key=lambda run: run[1].began_at)
    nodes = await _live(repository, {key for key, _ in failed})
    failures = [(nodes[key], outcome) for key, outcome in failed if key in nodes]
    changes = [NamedChange(node.mcon, ChangeType.DATA_CHANGE, None) for node, _ in failures]
    hits = await _hits_by_subscriber(repository, subscriptions, changes)
    own = await assets_by_subscriber(repository, subscriptions, {node.key for node in nodes.values()})
    notices = {}
    for name in {*hits, *own}:
        below = hits.get(name, [])
        indexes = {index for asset in below for index in asset.changes}
        causes = [run for index, run in enumerate(failures) if index in indexes or run[0].key in own.get(name, ())]
        title = f"{some_of(list(dict.fromkeys(_what_ran(*run) for run in causes)))} failed"
        lines = listed([_failure_line(*run) for run in causes])
        if below:
            lines.append(f"Downstream, {_assets(len(below))} of yours: {some_of([name_of(one.node) for one in below])}")
        asset = below[0].node if below else causes[0][0]
        view = {"asset": asset.node_id, "mode": "why", "since": format_time(causes[0][1].began_at - DAY)}
        notices[name] = Notice(title, lines, urlencode(view))
    return notices


def _what_ran(node: Node, run: Outcome) -> str:
    kinds = {RunKind.TEST: "a test of ", RunKind.FRESHNESS: "the freshness check of "}
    return kinds.get(run.kind, "") + name_of(node)


def _failure_line(node: Node, run: Outcome) -> str:
    error = " ".join((run.error or "it gave no reason").split())[:_LONGEST_ERROR]
    return f"{run.name if run.kind is RunKind.TEST else name_of(node)}: {error}"


async def _about_late_source(repository: Repository, subscriptions: Sequence[Subscription], name: str) -> Notices:
    nodes = await repository.survey.nodes()
    for source, held in await held_by_late_sources(repository.view, nodes):
        if source.name != name:
            continue
        title = source.lateness.replace("the", "The", 1)
        error = [f"Its last error: {source.last_error}"[:_LONGEST_ERROR]] if source.is_failing else []
        if source.may_lie_anywhere:
            return {
                one.name: Notice(title, ["Its lineage may be missing anywhere.", *error], "") for one in subscriptions
            }
        resting = (await repository.walks.walk([nodes[key] for key in held], Direction.DOWNSTREAM)).depths
        notices = {}
        for subscriber, keys in (await assets_by_subscriber(repository, subscriptions, resting)).items():
            names = some_of(sorted(name_of(nodes[key]) for key in keys))
            lines = [f"The lineage of {_assets(len(keys))} of yours may be out of date: {names}", *error]
            notices[subscriber] = Notice(title, lines, "")
        return notices
    return {}  # it has reported since


async def about_check(repository: Repository, answer: Answer, check_id: str) -> Notices:
    """Tell of what a check hits, also where that is accepted."""
    findings = [
        (
            one["mcon"] or one["objectId"],
            one["owners"],
            asset_line(one["severity"], one["name"], one["objectType"], one["reason"]),
            one["accepted"],
        )
        for one in answer["assets"]
    ]
    findings += [
        (t["asset"], t["owners"], asset_line("BREAKING", t["name"], "test", t["reason"]), t["accepted"])
        for t in answer["tests"]
    ]
    findings += [(e["asset"], e["owners"], e["summary"], e["accepted"]) for e in answer["flows"]]
    meanings = await repository.finder.meanings([asset for asset, *_ in findings], "answer")
    # What the graph does not have yet gets a key that no node has, and is found by its owners.
    keys = [[node.key for node in nodes] or [-1 - index] for index, nodes in enumerate(meanings)]
    owners: dict[int, list[str]] = defaultdict(list)
    for own, (_, named, _, _) in zip(keys, findings, strict=True):
        for key in own:
            owners[key] += named
    changed = list(dict.fromkeys(".".join(filter(None, [one["name"], one["column"]])) for one in answer["changes"]))
    title = (
        f"A proposed change to {some_of(changed)} hits assets of yours"
        if changed
        else "A proposed change hits assets of yours"
    )
    doubts = listed([f"not judged: {one['reason']}" for one in answer["unjudged"]])
    subscriptions, notices = await repository.subscriptions.listed(), {}
    for name, theirs in (await assets_by_subscriber(repository, subscriptions, owners, owners)).items():
        lines = [
            line + (" (accepted)" if is_accepted else "")
            for own, (_, _, line, is_accepted) in zip(keys, findings, strict=True)
            if theirs.intersection(own)
        ]
        notices[name] = Notice(title, [*listed(lines), *doubts], urlencode({"check": check_id}))
    return notices


async def _hits_by_subscriber(
    repository: Repository, subscriptions: Sequence[Subscription], changes: Sequence[NamedChange]
) -> Mapping[str, list[ImpactedAsset]]:
    if not changes:
        return {}
    impact = await impact_of_changes(repository, changes, (), True, Page(repository.settings.max_page_size, 0))
    if impact.truncated:
        raise LimitExceeded(f"it hits more than {repository.settings.max_page_size:,} assets")
    assets = {asset.node.key: asset for asset in await impact.assets()}
    place = {key: place for place, key in enumerate(assets)}  # the worst come first
    theirs = await assets_by_subscriber(repository, subscriptions, assets)
    return {name: [assets[key] for key in sorted(keys, key=place.__getitem__)] for name, keys in theirs.items()}


async def _live(repository: Repository, keys: Iterable[int]) -> dict[int, Node]:
    """Return the live node that each key means now, after any merge. One that is not live has no readers."""
    stored = await repository.nodes.load(keys := sorted(keys))
    keys = [key for key in keys if key in stored]
    nodes = await repository.finder.by_mcons([stored[key].mcon for key in keys], "asset")
    return {key: node for key, node in zip(keys, nodes, strict=True) if node}


def _assets(count: int) -> str:
    return "1 asset" if count == 1 else f"{count:,} assets"
