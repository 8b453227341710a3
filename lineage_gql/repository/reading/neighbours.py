"""The live graph in one direction, as the algorithms of `graph/` ask for it."""

import asyncio
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from itertools import chain, compress, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from lineage_gql.graph.hops import NONE_ASKED, Asked, Hop, Hops
from lineage_gql.graph.mappings import StoredMappings, Wanted, mappings_json, parse_mappings
from lineage_gql.graph.vocabulary import Names
from lineage_gql.graph.walk import Level
from lineage_gql.model.columnar import chunks
from lineage_gql.model.entities import ColumnMapping, distinct_mappings
from lineage_gql.model.expiry import Basis
from lineage_gql.model.facts import FactKind
from lineage_gql.model.kinds import Binding, Completeness, Direction, EdgeType
from lineage_gql.model.node_types import JOB
from lineage_gql.repository.drivers.session import JsonText
from lineage_gql.repository.reading.column_links import fill_placeholders, has_placeholder
from lineage_gql.repository.reading.mappings import EDGES_AT_ONCE, claim_mappings, claimed_mappings
from lineage_gql.repository.reading.nodes import ENDS, MAY_BE_DBT_JOB, Nodes
from lineage_gql.repository.reading.view import ReadView
from lineage_gql.repository.reading.visible import (
    EDGES,
    NODE_FACTS,
    NODES,
    Visible,
    hidden,
    live,
    live_if_shown,
    same_producer,
)
from lineage_gql.repository.rows import EdgeClaimKey, EdgeKey

Columns = dict[str, list[Any]]

_HAS_STAR = f"""LIKE '%{Binding.STAR}"]%'"""  # INCREMENTAL_STAR ends so too
_IS_COPIED = f"""LIKE '%{Binding.COPIED}"]%'"""
_NODES_AT_ONCE = 300  # whose edges seldom pass EDGES_AT_ONCE
_EDGES_IN_A_TURN = 50  # before other requests may run
_NO_JOB, _PLAIN_JOB, _MAYBE_DBT_JOB = range(3)
_FAR_KIND = f"""CASE WHEN n.object_type <> '{JOB}' THEN {_NO_JOB}
    WHEN {MAY_BE_DBT_JOB} THEN {_MAYBE_DBT_JOB} ELSE {_PLAIN_JOB} END"""


class FollowedEdges(NamedTuple):
    """Edges as one list for each field."""

    near_ends: Sequence[int]
    far_ends: Sequence[int]
    edge_types: Sequence[int]


class Followed:
    """The live claims out of every live node that the walk stood on, in its order."""

    def __init__(self) -> None:
        self._levels: list[FollowedEdges] = []
        # The near and far end of each claim that expired by default, if the walk notes them.
        self.lapsed: list[tuple[int, int]] = []

    def add_level(self, near_ends: list[int], far_ends: list[int], edge_types: list[int]) -> None:
        self._levels.append(FollowedEdges(array("q", near_ends), array("q", far_ends), array("q", edge_types)))

    def ends(self) -> Iterator[tuple[int, int]]:
        """Return the near and the far end of each live claim."""
        return chain.from_iterable(zip(level.near_ends, level.far_ends, strict=True) for level in self._levels)

    def ends_of_type(self, edge_type: int) -> set[tuple[int, int]]:
        """Return the near and the far end of each live edge of one type."""
        levels = (level for level in self._levels if edge_type in level.edge_types)
        edges = chain.from_iterable(zip(*level, strict=True) for level in levels)
        return {(near, far) for near, far, its_type in edges if its_type == edge_type}

    async def into(self, far_ends: set[int]) -> FollowedEdges:
        """Return the edges that lead to these nodes, each once however many producers claim it."""
        columns: list[list[int]] = [[] for _ in FollowedEdges._fields]
        for level in self._levels:
            is_wanted = list(map(far_ends.__contains__, level.far_ends))
            wanted = _distinct(FollowedEdges._make(list(compress(column, is_wanted)) for column in level))
            for whole, part in zip(columns, wanted, strict=True):
                whole += part
            await asyncio.sleep(0)
        return FollowedEdges._make(columns)


class _MappedClaim(NamedTuple):
    near: int
    far: int
    edge_type: int
    producer_id: int
    is_complete: int
    far_kind: int
    mappings: str | None


class _Claimed(NamedTuple):
    """What some claims say of one edge."""

    mappings: list[ColumnMapping]
    is_complete: bool


class Neighbours:
    """Serves one walk, and keeps in `followed` the edges that it read."""

    def __init__(self, view: ReadView, nodes: Nodes, direction: Direction, notes_lapsed: bool = False) -> None:
        self._view = view
        self._nodes = nodes
        self._notes_lapsed = notes_lapsed
        self.direction = direction
        self.followed = Followed()
        self.left_out: Collection[tuple[int, int]] = ()  # the near and far ends of edges that `step` does not follow

    async def step(self, keys: list[int]) -> Level:
        self._view.spend(len(keys))
        level = await self._read_level(keys)
        if None in level["far"]:
            expired = {near for near, far in zip(level["near"], level["far"], strict=True) if far is None}
            keys = [key for key in keys if key not in expired]
            level = _only(level, [near not in expired for near in level["near"]])
        if self._notes_lapsed and not all(level["is_live"]):
            lapsed = _only(level, [not is_live for is_live in level["is_live"]])
            self.followed.lapsed += zip(lapsed["near"], lapsed["far"], strict=True)
            level = _only(level, level["is_live"])
        if self.left_out:
            level = _only(level, [ends not in self.left_out for ends in zip(level["near"], level["far"], strict=True)])
        self.followed.add_level(level["near"], level["far"], level["edge_type"])
        return Level(live=keys, neighbours=level["far"])

    async def _read_level(self, keys: list[int]) -> Columns:
        """Read in one statement the claims out of the nodes, and a row with no far end for each expired node."""
        visible, ends = self._view.visible, ENDS[self.direction]
        select = {"near": f"e.{ends.near}", "far": f"e.{ends.far}", "edge_type": "e.edge_type"}
        out_of_keys = f"e.{ends.near} IN :keys"
        if self._notes_lapsed:
            select["is_live"] = live("e")
            may_lapse = f"e.basis = {Basis.DEFAULT} AND NOT {hidden('e')}"
            claims = visible.from_stored(EDGES, f"{out_of_keys} AND ({live('e')} OR {may_lapse})")
        else:
            claims = visible.from_live(EDGES, out_of_keys)
        of_claim = ", ".join(f"{expression} AS {name}" for name, expression in select.items())
        of_expired_node = ", ".join("n.id" if name == "near" else "NULL" for name in select)
        source = f"""FROM (
            SELECT * FROM (SELECT {of_claim} {claims} ORDER BY near, far) AS claims
            UNION ALL SELECT {of_expired_node} {visible.from_expired_nodes("n.id IN :keys")}
        ) AS level"""
        return dict(zip(select, await self._view.columns(list(select), source, keys), strict=True))

    async def any_live(self, keys: list[int]) -> bool:
        source = self._view.visible.from_live(NODES, "n.id IN :keys")
        return bool(await self._view.fetch(f"SELECT 1 {source} LIMIT 1", keys=keys))

    async def hops(self, keys: list[int], starred_only: bool = False, columns: Asked = NONE_ASKED) -> Hops:
        """Return each node's live edges, with the mappings of all their claims, or only the claims with a * in them.

        Of a node in `columns`, long lists may be cut down to what concerns those.
        """
        hops: dict[int, list[Hop]] = defaultdict(list)
        can_cut = self.direction is Direction.DOWNSTREAM and self._view.visible.has_column_links
        for is_cut in (False, True):
            alike = [key for key in keys if is_cut == (can_cut and key in columns)]
            for some in chunks(alike, len(keys) if starred_only else _NODES_AT_ONCE):
                claims = await self._claims(some, starred_only, is_cut)
                cut = await self._cut_mappings(claims, columns) if is_cut else {}
                for some_edges in chunks(_by_edge(claims), _EDGES_IN_A_TURN):
                    for of_edge in some_edges:
                        hops[of_edge[0].near].append(_hop(of_edge, cut))
                    await self._view.pace(0)
        return dict(hops)

    async def _claims(self, keys: list[int], starred_only: bool, with_placeholders: bool) -> list[_MappedClaim]:
        visible, ends = self._view.visible, ENDS[self.direction]
        mappings = claim_mappings(visible, with_placeholders)
        with_far_end = visible.join_live(NODES, f"n.id = e.{ends.far}")
        source = visible.from_live(EDGES, f"e.{ends.near} IN :keys", with_far_end)
        if starred_only:
            source += f" AND ({mappings} {_HAS_STAR} OR {mappings} {_IS_COPIED})"
        bare = [f"e.{ends.near}", f"e.{ends.far}", "e.edge_type", "e.producer_id", is_complete(visible), _FAR_KIND]
        claims = await self._first_claims([*bare, mappings], source, keys)
        if len(claims) >= EDGES_AT_ONCE:  # the mappings of a hub's edges are too much for one statement
            without = sorted(await self._view.named_rows(_MappedClaim, [*bare, "CAST('' AS text)"], source, keys))
            claims = await self._with_mappings(without, with_placeholders)
        self._view.spend(len(claims))
        return claims

    async def _first_claims(self, select: list[str], source: str, keys: list[int]) -> list[_MappedClaim]:
        fields = _MappedClaim._fields
        named = ", ".join(f"{expression} AS {name}" for expression, name in zip(select, fields, strict=True))
        first = f"FROM (SELECT {named} {source} LIMIT {EDGES_AT_ONCE}) AS claims"
        return sorted(await self._view.named_rows(_MappedClaim, [*fields[:-1], JsonText("mappings")], first, keys))

    async def _with_mappings(self, claims: list[_MappedClaim], with_placeholders: bool) -> list[_MappedClaim]:
        filled = []
        for some in chunks(claims, EDGES_AT_ONCE):
            edges = [self.edge_key(claim.near, claim.far, claim.edge_type) for claim in some]
            rows = claimed_mappings(self._view, dict.fromkeys(edges), with_placeholders)
            stored = {row.key: row.mappings async for row in rows}
            for claim, edge in zip(some, edges, strict=True):
                filled.append(claim._replace(mappings=stored.get((*edge, claim.producer_id))))
        return filled

    async def _cut_mappings(self, claims: list[_MappedClaim], columns: Asked) -> Mapping[EdgeClaimKey, str]:
        stored = {claim[:4]: claim.mappings for claim in claims if claim.mappings and has_placeholder(claim.mappings)}
        wanted = {near: Wanted.around(columns[near]) for near in {claim[0] for claim in stored}}
        return await fill_placeholders(self._view, stored, wanted) if stored else {}

    def edge_key(self, near: int, far: int, edge_type: int) -> EdgeKey:
        return (near, far, edge_type) if self.direction is Direction.DOWNSTREAM else (far, near, edge_type)

    async def declared(self, keys: list[int]) -> Mapping[int, Names]:
        return await self._nodes.declared_names(keys)


def is_complete(visible: Visible) -> str:
    """Return SQL that says whether the mappings of the claim `e` name every use of its source."""
    incomplete_outputs = visible.from_stored(
        EDGES.called("output"),
        f"""output.source_id = e.destination_id AND output.edge_type = {EdgeType.MODIFIES}
        AND {live_if_shown("output")}
        AND output.completeness <> {Completeness.COMPLETE} AND {same_producer("output", "e")}""",
    )
    doubts = visible.from_stored(
        NODE_FACTS.called("doubt"),
        f"doubt.node_id = e.destination_id AND doubt.kind = {FactKind.DOUBT} AND {same_producer('doubt', 'e')}",
    )
    return f"""CASE e.completeness WHEN {Completeness.COMPLETE} THEN 1
        WHEN {Completeness.WITH_OUTPUTS}
        THEN coalesce((SELECT 0 {doubts} LIMIT 1), (SELECT 0 {incomplete_outputs} LIMIT 1), 1) ELSE 0 END"""


def _by_edge(claims: list[_MappedClaim]) -> Iterator[list[_MappedClaim]]:
    return (list(of_edge) for _, of_edge in groupby(claims, itemgetter(slice(3))))


def _hop(claims: list[_MappedClaim], cut: Mapping[EdgeClaimKey, str]) -> Hop:
    """Make one hop of all the claims to an edge. Those in `cut` have the mappings that it gives them."""
    is_cut = bool(cut) and any(claim[:4] in cut for claim in claims)
    if is_cut:
        claims = [_MappedClaim(*claim[:-1], cut.get(claim[:4], claim.mappings)) for claim in claims]
    _, far, _, _, is_complete, far_kind, stored = claims[0]
    if len(claims) > 1:
        joined = reduce(_joined, (_Claimed(parse_mappings(c.mappings), bool(c.is_complete)) for c in claims))
        stored, is_complete = mappings_json(joined.mappings), joined.is_complete
    is_to_job = far_kind != _NO_JOB
    may_restate = far_kind == _MAYBE_DBT_JOB or (is_to_job and not is_complete)
    return Hop(far, StoredMappings(stored), bool(is_complete), is_to_job, may_restate, is_cut)


def _joined(first: _Claimed, second: _Claimed) -> _Claimed:
    """Join two claims to one edge. A vague one adds uses, but does not overrule a complete one's word on a *."""
    mappings: list[ColumnMapping] = [*first.mappings, *second.mappings]
    if first.is_complete != second.is_complete:
        complete = first if first.is_complete else second
        bindings = {mapping.pair: mapping.binding for mapping in complete.mappings}
        mappings = [mapping._replace(binding=bindings.get(mapping.pair, mapping.binding)) for mapping in mappings]
    return _Claimed(distinct_mappings(mappings), first.is_complete or second.is_complete)


def _only(columns: Columns, is_kept: Sequence[bool]) -> Columns:
    return {name: list(compress(column, is_kept)) for name, column in columns.items()}


def _distinct(edges: FollowedEdges) -> FollowedEdges:
    # Different hashes prove that no row repeats, at a fraction of the cost of keeping a tuple for each.
    if len(set(map(hash, zip(*edges, strict=True)))) == len(edges.near_ends):
        return edges
    distinct_rows = dict.fromkeys(zip(*edges, strict=True))
    return FollowedEdges._make(zip(*distinct_rows, strict=True))
