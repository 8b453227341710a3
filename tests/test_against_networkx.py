"""Random histories through the API, against a model that is too simple to be wrong."""

from datetime import timedelta

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.api import arrows, depths, edges, object_id, ref, severities

TYPES = {"a": "table", "b": "view", "c": "view", "d": "table", "e": "job", "f": "table"}
names = st.sampled_from(list(TYPES))
producers = st.sampled_from(["api", "crm"])
days = st.sampled_from([None, None, 100, 100, 3, -1])
pairs = st.tuples(names, names)
steps = st.one_of(
    st.tuples(st.just("edges"), st.lists(pairs, min_size=2, max_size=6), producers, days),
    st.tuples(st.just("edges"), st.lists(pairs, min_size=1, max_size=3), producers, days),
    st.tuples(st.just("snapshot"), st.lists(pairs, max_size=4), days),
    st.tuples(st.just("node"), names, producers, days),
    st.tuples(st.just("delete_node"), names),
    st.tuples(st.just("delete_edge"), pairs),
    st.tuples(st.just("wait"), st.sampled_from([2, 5])),
)


def typed(name):
    return f"{TYPES[name]}/{name}"


class History:
    """Takes each step on the server, and on plain dicts of claims."""

    def __init__(self, api, clock):
        self.api, self.clock = api, clock
        self.node_claims, self.edge_claims, self.given = {}, {}, set()
        self.mcons = {}

    def _expiry(self, stored, days):
        default = self.clock.now + timedelta(7)
        return max(default, stored or default) if days is None else self.clock.now + timedelta(days)

    def _stamp(self, days):
        return None if days is None else self.clock.after(days)

    def node(self, name, producer, days):
        self.api.bulk(nodes=[{**ref(typed(name)), "expireAt": self._stamp(days)}], producer=producer)
        stored = self.node_claims.get((name, producer))
        self.node_claims[name, producer] = self._expiry(stored, days)
        if days is not None:
            self.given.add((name, producer))
        elif self.node_claims[name, producer] != stored:
            self.given.discard((name, producer))

    def edges(self, pairs, producer, days, replace=False):
        chains = " ".join(f"{typed(source)}>{typed(destination)}" for source, destination in pairs)
        self.api.bulk(edges=edges(chains, expireAt=self._stamp(days)), producer=producer, replace=replace)
        for pair in pairs:
            expiry = self.edge_claims[pair, producer] = self._expiry(self.edge_claims.get((pair, producer)), days)
            for end in ((name, producer) for name in pair):
                stored = self.node_claims.get(end)
                if stored is None or (stored < expiry and not (end in self.given and stored > self.clock.now)):
                    self.node_claims[end] = expiry
                    self.given.discard(end)

    def snapshot(self, pairs, days):
        self.edges(pairs, "crm", days, replace=True)
        self._drop(self.edge_claims, lambda pair, producer: producer == "crm" and pair not in pairs)
        self._drop(self.node_claims, lambda name, producer: producer == "crm" and all(name not in p for p in pairs))

    def delete_node(self, name):
        graph = self.graph()
        seen = len({*graph.in_edges(name), *graph.out_edges(name)}) if name in graph else 0
        assert self.api.delete(self.mcons[name])["edgesDeleted"] == seen
        self._drop(self.edge_claims, lambda pair, _: name in pair)
        self._drop(self.node_claims, lambda claimed, _: claimed == name)

    def delete_edge(self, pair):
        assert self.api.delete_edge(*map(typed, pair)) == self.graph().has_edge(*pair)
        self._drop(self.edge_claims, lambda claimed, _: claimed == pair)

    def wait(self, days):
        self.clock.advance(days)

    def _drop(self, claims, should):
        for key in [key for key in claims if should(*key)]:
            del claims[key]

    def graph(self):
        graph = nx.DiGraph(pair for (pair, _), expiry in self.edge_claims.items() if expiry > self.clock.now)
        live = {name for (name, _), expiry in self.node_claims.items() if expiry > self.clock.now}
        graph.add_nodes_from(live)
        return graph.subgraph(live)


def reached(graph, root, max_depth=None):
    lengths = nx.single_source_shortest_path_length(graph, root, max_depth)
    return {name: depth for name, depth in lengths.items() if depth}


def arrows_within(graph, nodes):
    return sorted(f"{source}>{destination}" for source, destination in graph.subgraph(nodes).edges)


@settings(max_examples=30)
@given(st.lists(steps, min_size=4, max_size=12), st.sampled_from([None, 1, 2]))
def test_walks_and_impact_agree_with_networkx(api, clock, history_steps, max_depth):
    api = api.in_new_account()
    history = History(api, clock)
    prefix = api.node("anchor")["mcon"].removesuffix("asset++anchor")
    history.mcons = {name: f"{prefix}{kind}++{name}" for name, kind in TYPES.items()}
    for action, *arguments in history_steps:
        getattr(history, action)(*arguments)

    graph = history.graph()
    assert {name for name in TYPES if api.find(name)} == set(graph)
    for root, other in zip(sorted(graph), sorted(graph, reverse=True), strict=True):
        for direction, oriented in (("downstream", graph), ("upstream", graph.reverse())):
            walk, expected = api.walk(root, direction, maxDepth=max_depth), reached(oriented, root, max_depth)
            assert (depths(walk), arrows(walk)) == (expected, arrows_within(graph, [root, *expected]))
            assert walk["truncated"] == (expected != reached(oriented, root))

        on_route = {root, *nx.descendants(graph, root)} & {other, *nx.ancestors(graph, other)}
        assert arrows(api.between(root, other)) == arrows_within(graph, on_route)

        through_views = nx.DiGraph((s, d) for s, d in graph.edges if s == root or TYPES[s] == "view")
        through_views.add_node(root)
        breaking, impact = reached(through_views, root), api.impact(root)
        assert severities(impact) == {n: "BREAKING" if n in breaking else "AFFECTED" for n in reached(graph, root)}
        for asset in impact["assets"]:
            name, path = asset["objectId"], list(map(object_id, asset["path"]))
            routes = through_views if name in breaking else graph
            assert nx.is_path(routes, path)
            assert (path[0], path[-1], len(path) - 1) == (root, name, reached(routes, root)[name])
