"""Where a change newly sends the data of tagged columns. Each check says what its assets read, before and after."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from lineage_gql.check.stored_graph import StoredGraph
from lineage_gql.check.verdict import Change, ChangeKind, NewFlow, Obstacle, Verdict
from lineage_gql.errors import quoted
from lineage_gql.graph.vocabulary import overlap
from lineage_gql.model.entities import ANY_COLUMN, ColumnMapping
from lineage_gql.model.kinds import FlowKind
from lineage_gql.model.names import common_name
from lineage_gql.model.tags import flow_through, may_show_columns, strength

_CARRIED = """query ($assets: [String!]!, $tags: [String!]) { carriedTags(assets: $assets, tags: $tags) {
  column tag kind origin { column node { objectType objectId displayName } } } }"""
_IS_IN_USE = "query ($tag: String!) { isColumnTag(tag: $tag) }"


class Held(NamedTuple):
    """Tagged data in one of an asset's columns."""

    column: str | None  # in lower case. None: in any
    tag: str
    origin: str


Carried = dict[Held, FlowKind]


class Inputs(NamedTuple):
    mappings: Mapping[str, Sequence[ColumnMapping]]  # by the source's objectId
    untraced: Collection[str] = ()  # the sources whose mappings may be incomplete


class Reader(NamedTuple):
    """An asset that the change makes or edits, or that lies below one. Its SQL is traced only if it meets a tag."""

    object_id: str
    object_type: str
    name: str
    sources: Collection[str]
    after: Callable[[], Inputs]
    before: Callable[[], Inputs] | None = None  # None: it held what is known of it
    is_edited: bool = True
    owners: Sequence[str] = ()
    file: str | None = None


async def carried_in_graph(graph: StoredGraph, names: Mapping[str, str], tags: Sequence[str]) -> dict[str, Carried]:
    """Return what some assets hold today. `names` has what the graph finds each by."""
    answers = await graph.ask(_CARRIED, assets=list(names.values()), tags=list(tags)) if names else []
    known: dict[str, Carried] = defaultdict(dict)
    for key, found in zip(names, answers, strict=True):
        for one in found:
            node = one["origin"]["node"]
            table = common_name(node["objectType"], node["objectId"], node["displayName"])
            held = Held(one["column"] and one["column"].lower(), one["tag"], f"{table}.{one['origin']['column']}")
            add(known[key], {held: FlowKind(one["kind"])})
    return known


def add(carried: Carried, more: Carried) -> None:
    for held, kind in more.items():
        if kind is not FlowKind.INDIRECT:  # a filter or a join passes none of the data on
            carried[held] = min(kind, carried.get(held, kind), key=strength)


def passed_on(inputs: Inputs, object_type: str, sources: Mapping[str, Carried]) -> Carried:
    """Return what an asset gets from what its sources hold."""
    carried: Carried = {}
    for source in {*inputs.mappings, *inputs.untraced}:
        mappings = inputs.mappings.get(source, ())
        may_show = may_show_columns(object_type, mappings)
        for held, kind in sources.get(source, {}).items():
            steps: list[tuple[str | None, FlowKind]] = [(None, FlowKind.UNTRACED)] if source in inputs.untraced else []
            steps += [
                (_column_after(m, held), step)
                for m in mappings
                if _takes(m, held) and (step := flow_through(m, may_show))
            ]
            for column, step in steps:
                add(carried, {held._replace(column=column): max(kind, step, key=strength)})
    return carried


def _takes(mapping: ColumnMapping, held: Held) -> bool:
    return held.column is None or mapping.is_wildcard or overlap(mapping.source_column, held.column)


def _column_after(mapping: ColumnMapping, held: Held) -> str | None:
    made = mapping.destination_column
    return held.column if made == ANY_COLUMN else made and made.lower()


def note_new_flows(verdict: Verdict, known: Mapping[str, Carried], readers: Iterable[Reader]) -> None:
    """Add to a finished verdict. `known` is what the assets hold today, and each reader comes after its sources."""
    changes: dict[str, list[Change]] = defaultdict(list)
    by_name: dict[tuple[str, str | None], list[Change]] = defaultdict(list)
    for change in verdict.changes:
        changes[change.asset].append(change)
        by_name[change.name, change.file].append(change)
    current = defaultdict(dict, {key: _under_new_names(held, changes[key]) for key, held in known.items()})
    fresh: dict[str, Carried] = defaultdict(dict)
    causes: dict[str, dict[tuple[str, str], list[Change]]] = defaultdict(dict)  # by asset, then by tag and origin
    for reader in readers:
        key, sources = reader.object_id, current if reader.is_edited else fresh
        changes[key] = changes[key] or by_name[reader.name, reader.file]  # a BI tool's changes have its own ids
        if not any(sources.get(source) for source in reader.sources):
            continue
        now, was = passed_on(reader.after(), reader.object_type, sources), current[key]
        if reader.is_edited and reader.before:
            was = _under_new_names(passed_on(reader.before(), reader.object_type, known), changes[key])
            current[key] = {held: kind for held, kind in current[key].items() if held not in was}
        new = _news(now, was, reader.is_edited and bool(changes[key]))
        add(current[key], now)
        add(fresh[key], new)
        for held, kind in new.items():
            inherited = [change for source in reader.sources for change in causes[source].get(held[1:], ())]
            found = _own_causes(changes[key], held) or inherited
            if not found:
                found = [Change(key, reader.name, ChangeKind.TAGGED_DATA_ADDED, held.column, file=reader.file)]
                verdict.changes += found
                changes[key] += found
            causes[key][held[1:]] = found = list(dict.fromkeys(found))
            flow = NewFlow(
                held.tag, held.origin, key, reader.name, held.column, kind, found, reader.owners, reader.file
            )
            verdict.flows.append(flow)
    # One place may get a tag's data from several columns. The strongest speaks for them.
    strongest_last = sorted(verdict.flows, key=lambda flow: (strength(flow.kind), flow.origin), reverse=True)
    distinct = {(flow.asset, flow.column, flow.tag, tuple(flow.changes)): flow for flow in strongest_last}
    verdict.flows = sorted(distinct.values(), key=lambda flow: (flow.tag, strength(flow.kind), flow.place))


def _news(now: Carried, was: Carried, is_changed: bool) -> Carried:
    """Return what is new, or shows more. An edit whose lineage is not known may always be news."""
    return {
        held: kind
        for held, kind in now.items()
        if held not in was
        or strength(kind) < strength(was[held])
        or (is_changed and held.column is None and kind is FlowKind.UNTRACED)
    }


def _under_new_names(carried: Carried, changes: Iterable[Change]) -> Carried:
    """Keep the old names too, since a migration may use a column before it renames it."""
    renames = {
        c.column.lower(): c.detail.lower()
        for c in changes
        if c.kind is ChangeKind.COLUMN_RENAMED and c.column and c.detail
    }
    return carried | {
        held._replace(column=renames[held.column]): kind for held, kind in carried.items() if held.column in renames
    }


def _own_causes(changes: Sequence[Change], held: Held) -> list[Change]:
    edits = [change for change in changes if change.kind not in (ChangeKind.TAG_REMOVED, ChangeKind.TEST_REMOVED)]
    of_column = [change for change in edits if change.column and change.column.lower() == held.column]
    return of_column or [change for change in edits if not (change.column and held.column)]


async def tags_in_use(graph: StoredGraph, tags: Sequence[str], seen: Collection[str] = ()) -> list[str]:
    """Return those of the tags that some column has: in the graph, or as `seen` in the checked files."""
    return [tag for tag in tags if tag in seen or await graph.ask(_IS_IN_USE, tag=tag)]


def hold_to_tags(verdict: Verdict, tags: Sequence[str], in_use: Collection[str]) -> None:
    """Have the gate go by some tags, and leave unjudged what it cannot say of them."""
    verdict.fail_on_tags = tags
    for flow in verdict.flows:
        if flow.tag in tags and flow.kind is FlowKind.UNTRACED:
            reason = f"{flow.summary}, since column lineage is incomplete on the way"
            verdict.unjudged.append(Obstacle(reason, flow.changes, flow.file))
    for tag in (tag for tag in tags if tag not in in_use):
        verdict.unjudged.append(Obstacle(f"no column has the tag {quoted(tag)}, so --fail-on-tag guards nothing"))
