"""Random cyclic graphs with partial column lineage, against rules applied until nothing changes."""

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.api import declared, object_id, places, ref, severities

TYPES = {"a": "table", "b": "view", "c": "view", "d": "table", "e": "table", "f": "dashboard"}
ROOT, WHOLE = "a", None
names, columns = st.sampled_from(list(TYPES)), st.sampled_from("xy")
lineage = st.tuples(
    st.sets(st.tuples(columns, st.sampled_from(["x", "y", "x", "y", WHOLE])), max_size=3),
    st.sampled_from([True, True, True, False]),
)
graphs = st.dictionaries(st.tuples(names, names), lineage, min_size=6, max_size=14)


def write(api, graph):
    api.bulk(
        nodes=[ref(f"{kind}/{name}", columns=declared("x y")) for name, kind in TYPES.items()],
        edges=[
            {
                "source": ref(f"{TYPES[source]}/{source}"),
                "destination": ref(f"{TYPES[destination]}/{destination}"),
                "columns": [{"sourceColumn": s, "destinationColumn": d} for s, d in sorted(mappings, key=str)],
                "columnsComplete": is_complete,
            }
            for (source, destination), (mappings, is_complete) in graph.items()
        ],
    )


def closure(facts, rule):
    while not (implied := set(rule(facts))) <= facts:
        facts = facts | implied
    return facts


def expected_severities(graph, column):
    def carried(tainted, over):
        for (source, destination), (mappings, _) in over.items():
            if (source, WHOLE) in tainted:
                yield destination, WHOLE
            yield from ((destination, made) for read, made in mappings if (source, read) in tainted)

    tainted = closure({(ROOT, column)}, lambda facts: carried(facts, graph))
    read_directly = set(carried({(ROOT, column)}, graph))
    out_of_views = [edge for edge in graph if TYPES[edge[0]] == "view"]
    broken = closure(
        {node for node, _ in read_directly}, lambda facts: (reader for view, reader in out_of_views if view in facts)
    )
    hit = {node for node, _ in tainted}
    doubtful = {destination for (source, destination), (_, complete) in graph.items() if source in hit and not complete}
    possible = closure(doubtful, lambda facts: (destination for source, destination in graph if source in facts))
    rated = dict.fromkeys(possible, "POSSIBLE") | dict.fromkeys(hit, "AFFECTED") | dict.fromkeys(broken, "BREAKING")
    return {node: severity for node, severity in rated.items() if node != ROOT}


def expected_trace(graph, column, direction):
    steps = nx.DiGraph()
    steps.add_node(f"{ROOT}.{column}")
    for (source, destination), (mappings, _) in graph.items():
        for read, made in mappings:
            if direction == "downstream":
                steps.add_edges_from((f"{source}.{near}", f"{destination}.{made or '*'}") for near in (read, "*"))
            else:
                steps.add_edges_from((f"{destination}.{near}", f"{source}.{read}") for near in made or "xy")
    return {place: depth for place, depth in nx.shortest_path_length(steps, f"{ROOT}.{column}").items() if depth}


@settings(max_examples=60)
@given(graphs, columns, st.data())
def test_traces_and_severities_agree_with_the_oracle(api, graph, column, data):
    api = api.in_new_account()
    write(api, graph)
    for direction in ("downstream", "upstream"):
        assert places(api.trace(ROOT, column, direction)) == expected_trace(graph, column, direction)

    impact, tables = api.impact(ROOT, columns=[column]), nx.DiGraph(list(graph))
    tables.add_node(ROOT)
    assert severities(impact) == expected_severities(graph, column)
    assert impact["unaffectedCount"] == len(nx.descendants(tables, ROOT)) - len(impact["assets"])
    for asset in impact["assets"]:
        path = list(map(object_id, asset["path"]))
        assert (path[0], path[-1], nx.is_path(tables, path)) == (ROOT, asset["objectId"], True)

    # Knowing less never makes an asset look safe.
    source, destination = data.draw(st.sampled_from(sorted(graph)))
    api.edge(f"{TYPES[source]}/{source}", f"{TYPES[destination]}/{destination}", columns=[])
    assert severities(api.impact(ROOT, columns=[column])).keys() >= severities(impact).keys()
