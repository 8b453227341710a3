"""Each shortcut through the GraphQL executor and validator, against stock Strawberry."""

import json
from functools import cache
from typing import NamedTuple

import pytest
from graphql import build_schema, execute_sync, get_named_type, is_leaf_type, parse
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_gql import demo
from lineage_gql.model.entities import Account
from lineage_gql.model.kinds import Role
from lineage_gql.server.access import Caller
from lineage_gql.server.graphql.context import Context
from lineage_gql.server.graphql.execution import documents, executor, lists
from lineage_gql.server.graphql.execution.prepare import ATTRIBUTE
from lineage_gql.server.graphql.root import schema, stock_schema
from tests.support.api import mapped

pytestmark = pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)

stock = cache(stock_schema)
DIRECTIVES = ["", "", "", " @include(if: $yes)", " @skip(if: $yes)", " @skip(if: false)"]
ROOTS = {
    'downstream(asset: "raw.orders")': "Lineage",
    'impact(assets: ["raw.orders"], columns: ["status"])': "Impact",
    'upstreamColumns(asset: "monthly_revenue", column: "revenue")': "ColumnTrace",
    'search(query: "stg")': "SearchResponse",
    "expiringLineage(withinDays: 100)": "ExpiringLineage",
}


def by_stock(api, document, variables):
    async def run():
        account = await api.database.keys.account()
        async with api.database.repository(account) as repository:
            return await stock().execute(
                document, variables, Context(repository, Caller(account, Role.ADMIN), api.database, str)
            )

    result = api.wait_for(run)
    return result.data, [error.formatted for error in result.errors or ()]


def by_us(api, document, variables):
    body = api.http.post("/graphql", content=json.dumps({"query": document, "variables": variables})).json()
    return body.get("data"), [{k: v for k, v in error.items() if k != "extensions"} for error in body.get("errors", ())]


def selections(chance, kind, fragments, depth=0):
    fields = schema.type_map[kind].fields
    usable = [
        name
        for name, f in fields.items()
        if not f.args and name != "jobs" and (depth < 2 or is_leaf_type(get_named_type(f.type)))
    ]
    # Mostly plain fields, which are what the fast path takes.
    names = (
        [name for name in usable if ATTRIBUTE in fields[name].extensions] if depth and chance.random() < 0.8 else usable
    )
    parts = []
    for name in chance.choices([*names, "__typename"], k=chance.randint(1, 6)):
        inner = name in fields and get_named_type(fields[name].type)
        below = (
            f" {{ {selections(chance, inner.name, fragments, depth + 1)} }}"
            if inner and not is_leaf_type(inner)
            else ""
        )
        part = f"{chance.choice(['', '', f'other_{name}: '])}{name}{chance.choice(DIRECTIVES)}{below}"
        if chance.random() < 0.15:
            fragments.append(f"fragment f{len(fragments)} on {kind} {{ {part} }}")
            part = f"...f{len(fragments) - 1}"
        parts.append(f"... on {kind} {{ {part} }}" if chance.random() < 0.15 else part)
    return " ".join(parts)


def test_answers_are_the_stock_executors(api, cli, monkeypatch):
    cli("import", "dbt", demo.FOLDER, "--resource", "warehouse")
    cli("import", "openlineage", demo.FOLDER / "events.json")
    tried, slow, builder = [], [], executor.CompleterBuilder
    monkeypatch.setattr(executor, "CompleterBuilder", lambda *given: (builder(*given), tried.append(1))[0])
    monkeypatch.setattr(executor, "log_fallback", lambda *given: slow.append(given))
    monkeypatch.setattr(executor, "_ITEMS_AT_ONCE", 10)
    monkeypatch.setattr(executor, "_LOADED_AT_ONCE", 7)
    monkeypatch.setattr(lists, "_ITEMS_IN_A_PIECE", 3)

    @settings(max_examples=150)
    @given(st.randoms(use_true_random=True), st.sampled_from(list(ROOTS)))
    def compare(chance, root):
        fragments = []
        body = selections(chance, ROOTS[root], fragments)
        document = f"query ($yes: Boolean!) {{ __typename @skip(if: $yes) {root} {{ {body} }} }} {' '.join(fragments)}"
        ours = by_us(api, document, {"yes": True})
        assert (json.dumps(ours), ours[1]) == (json.dumps(by_stock(api, document, {"yes": True})), [])

    compare()
    assert len(tried) - len(slow) > 50


@pytest.mark.parametrize("more", ["", "producers source { displayName }"])
def test_the_mappings_of_many_edges_are_the_stock_executors_now_and_as_they_were(api, clock, monkeypatch, more):
    api.graph("A>B>C>D>E>F A>F", columns=mapped("a>a b>"), columnsComplete=True)
    api.graph("A>B>C", "other", columns=mapped("a>a c>c"))
    api.graph("F>G")
    then = clock.after(0.5)
    clock.advance(1)
    api.flow("C", "D", "z>z")
    monkeypatch.setattr(executor, "_LOADED_AT_ONCE", 3)
    monkeypatch.setattr(executor, "log_fallback", lambda *given: pytest.fail(str(given)))
    edges = f"edges {{ columnsComplete edge {{ {more} columns {{ sourceColumn destinationColumn role }} }} }}"
    document = (
        f'{{ now: downstream(asset: "A") {{ {edges} }} then: downstream(asset: "A", asOf: "{then}") {{ {edges} }} }}'
    )
    data, errors = by_us(api, document, {})
    assert (data, errors) == by_stock(api, document, {})
    assert data["now"] != data["then"]


class Thing(NamedTuple):
    text: object
    number: object
    share: object
    texts: object
    inner: object


odd_values = st.sampled_from([None, "x", 1, 2**40, 0.5, float("nan"), True, ["a", None], ("a",), ValueError("failed")])
good_things = st.builds(Thing, st.just("a"), st.none() | st.integers(0, 9), st.just(0.5), st.just(["b"]), st.none())
things = good_things | st.builds(
    lambda t, name, odd: t._replace(**{name: odd}), good_things, st.sampled_from(Thing._fields[:4]), odd_values
)


@settings(max_examples=300)
@given(
    st.lists(
        st.none() | things | st.builds(lambda a, b: a._replace(inner=b), good_things, things), min_size=4, max_size=6
    )
)
def test_nulls_and_wrong_values_give_the_stock_errors(api, items):
    toy = build_schema(
        "type Query { things: [Thing] } type Thing { text: String! number: Int share: Float "
        "texts: [String!] inner: Thing }"
    )
    for name, field in toy.type_map["Thing"].fields.items():
        field.extensions[ATTRIBUTE] = name
    document = parse("{ things { ...all inner { ...all } } } fragment all on Thing { text number share texts }")
    context = Context(api.database.repository(Account(0, "", "")), None, None, str)
    ours, theirs = (
        execute_sync(toy, document, {"things": items}, context, executor_class=c) for c in (executor.Executor, None)
    )
    assert json.dumps(ours.formatted) == json.dumps(theirs.formatted)


STRINGS = [
    *map(
        json.dumps,
        ["A", "B", "", "a++b", 'say "hi"', "é🧵\n", "#", "9999-12-31", "11111111-2222-4333-8444-555555555555"],
    ),
    *['"\\u{1F9F5}"', '"\\ud800"', '"\\q"', '"tab\there"', '"""block"""', '"open', "5", "null", "$given", "MODIFIES"],
]
SHAPES = [
    "mutation { createOrUpdateLineageNode(objectType: ?, objectId: ?, expireAt: ?) { node { mcon expireAt } } }",
    'mutation { createOrUpdateLineageEdge(source: {objectType: "t", objectId: ?, resourceId: ?},\n'
    '  destination: {objectType: "t", objectId: "B"}, edgeType: ?) { edge { edgeId } } }',
    'query ($given: String! = "A") { a: lineageNode(asset: $given) { mcon } b: lineageNode(asset: ?) { mcon } }',
    "query ($given: String!) { a: lineageNode(asset: $given) { mcon }\n b: downstream(asset: ?) { totalNodes } }",
    "{ lineageNode(asset: ?) { mcon } lineageNode(asset: ?) { objectId } }",
    "{ impact(assets: ?) { truncated } again: impact(assets: [?, ?], limit: 1) { truncated } }",
    "{ ...f } fragment f on Query { lineageBetween(source: ?, destination: ?) { totalNodes } } # ?",
    "{ downstream(asset: ?, maxDepth: ?) { totalNodes } }",
]


def test_literals_give_the_stock_answers_and_errors(api):
    api.graph("A>B")

    @settings(max_examples=400)
    @given(
        st.sampled_from(SHAPES),
        st.lists(st.sampled_from(STRINGS[:2]) | st.sampled_from(STRINGS), min_size=3, max_size=3),
    )
    def compare(shape, strings):
        document = shape.replace("?", "\0")
        for string in strings:
            document = document.replace("\0", string, 1)
        ours, theirs = by_us(api, document, {"given": "A"}), by_stock(api, document, {"given": "A"})
        assert (ours[0], sorted(map(str, ours[1]))) == (theirs[0], sorted(map(str, theirs[1])))

    compare()


def test_documents_that_differ_only_in_strings_are_validated_once(start, monkeypatch):
    api, validated, validate = start(max_query_depth=19), [], documents.validate
    monkeypatch.setattr(documents, "validate", lambda *given: (validated.append(1), validate(*given))[1])
    for name in "abc":
        api.query(
            f'mutation {{ createOrUpdateLineageNode(objectType: "t", objectId: "{name}") {{ node {{ mcon }} }} }}'
        )
    assert (len(validated), api.count("nodes")) == (1, 3)
