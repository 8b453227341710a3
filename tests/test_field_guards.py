"""Permission classes and extensions either run or are refused, and the executor says when a shortcut does not apply."""

import logging
from collections import Counter
from types import SimpleNamespace

import pytest
import strawberry
from strawberry.directive import DirectiveLocation, DirectiveValue
from strawberry.extensions import FieldExtension, SchemaExtension
from strawberry.field_extensions import InputMutationExtension
from strawberry.permission import BasePermission

from lineage_gql.server.graphql import endpoint
from lineage_gql.server.graphql.declare import constant, derived, described, resolver
from lineage_gql.server.graphql.execution import documents, executor, fallbacks
from lineage_gql.server.graphql.execution.prepare import prepare_schema

pytestmark = pytest.mark.parametrize("database_url", ["sqlite_path"], indirect=True)


class Nobody(BasePermission):
    message = "not for you"

    def has_permission(self, source, info, **arguments):
        return False


class Admins(BasePermission):
    async def has_permission(self, source, info, **arguments):
        return info.context.caller.role.name == "ADMIN"


class Shout(FieldExtension):
    def resolve(self, next_, source, info, **arguments):
        return next_(source, info, **arguments).upper()


def read_word(root) -> str | None:
    return root.word


WAYS_TO_DECLARE = {
    "described": lambda **options: described("A word.", **options),
    "derived": lambda **options: derived(lambda item: item.word, "A word.", **options),
    "constant": lambda **options: constant("hush", "A word.", **options),
    "resolver": lambda **options: resolver(**options)(read_word),
    "strawberry.field": strawberry.field,
    "strawberry.field with a resolver": lambda **options: strawberry.field(read_word, **options),
}
LENGTHS = [1, 6, 25]  # too short for the fast path, completed at once, and completed in parts


@pytest.fixture
def ask(api, monkeypatch, caplog):
    """Send a document to the real endpoint, which runs it on the given types."""
    monkeypatch.setattr(executor, "_ITEMS_AT_ONCE", 10)
    monkeypatch.setattr(fallbacks, "_times_seen", Counter())
    caplog.set_level(logging.INFO, fallbacks.logger.name)

    def send(document, *types):
        if types:
            schema = prepare_schema(strawberry.Schema(*types))
            monkeypatch.setattr(endpoint, "schema", schema)
        return api.http.post("/graphql", json={"query": document}).json()

    yield send
    documents.document_cache.cache_clear()


def query_of_items(field, word="hush"):
    @strawberry.type
    class Base:
        word: str | None = field

    @strawberry.type
    class Item(Base):
        inner: Base

    @strawberry.type
    class Query:
        @resolver(list[Item])
        def items(self, count: int):
            return [SimpleNamespace(word=word, inner=SimpleNamespace(word=word))] * count

    return Query


def logged(caplog):
    return [(line.levelname, line.getMessage()) for line in caplog.records if line.name == fallbacks.logger.name]


@pytest.mark.parametrize("declare", WAYS_TO_DECLARE.values(), ids=WAYS_TO_DECLARE)
def test_permissions_and_extensions_run_in_a_list_of_any_length(ask, declare):
    for count in LENGTHS:
        document = f"{{ items(count: {count}) {{ word }} below: items(count: {count}) {{ inner {{ word }} }} }}"

        def holding(word, count=count):
            return {"items": [{"word": word}] * count, "below": [{"inner": {"word": word}}] * count}

        denied = ask(document, query_of_items(declare(permission_classes=[Nobody])))
        assert denied["data"] == holding(None)
        assert [(error["message"], error["extensions"]) for error in denied["errors"]] == [
            ("not for you", {"code": "FORBIDDEN"})
        ] * (2 * count)
        assert ask(document, query_of_items(declare(extensions=[Shout()]))) == {"data": holding("HUSH")}


def test_a_guarded_mutation_gets_its_arguments_and_a_denied_one_does_not_run(ask):
    calls = []

    @strawberry.input
    class Part:
        part_name: str
        how_many: int = 2

    @strawberry.input
    class Order:
        all_parts: list[list[Part | None]]
        spare_part: Part | None = None

    async def place(new_order: Order, free_text: str | None = None) -> bool | None:
        calls.append((new_order, free_text))
        return True

    @strawberry.type
    class Mutation:
        unguarded = resolver()(place)
        allowed = resolver(permission_classes=[Admins])(place)
        denied = resolver(permission_classes=[Nobody])(place)
        wrapped = resolver(extensions=[InputMutationExtension()])(place)

    given = 'newOrder: {allParts: [[{partName: "bolt"}, null]]}, freeText: "soon"'
    answer = ask(
        f"mutation {{ unguarded({given}) allowed({given}) denied({given}) wrapped(input: {{{given}}}) }}",
        query_of_items(strawberry.field()),
        Mutation,
    )
    assert answer["data"] == {"unguarded": True, "allowed": True, "denied": None, "wrapped": True}
    assert calls == [(Order(all_parts=[[Part(part_name="bolt", how_many=2), None]]), "soon")] * 3


@strawberry.directive(locations=[DirectiveLocation.FIELD])
def upper(value: DirectiveValue[str]) -> str:
    return value.upper()


class Handler(strawberry.ExceptionHandler[ValueError, str]):
    def handle(self, exception, *, field, info):
        return "handled"


@pytest.mark.parametrize(
    ("option", "hook"), [("extensions", SchemaExtension), ("directives", upper), ("exception_handlers", Handler())]
)
def test_a_hook_on_the_whole_schema_is_refused(database_url, option, hook):
    declared = strawberry.Schema(query_of_items(strawberry.field()), **{option: [hook]})
    with pytest.raises(TypeError, match=f"does not run a schema's `{option}`"):
        prepare_schema(declared)


def test_a_permission_on_an_input_is_refused(database_url):
    @strawberry.input
    class Filter:
        word: str = described("A word.", permission_classes=[Nobody])

    @strawberry.type
    class Query:
        @resolver()
        def find(self, only: Filter) -> str:
            return only.word

    with pytest.raises(TypeError, match=r"Filter\.word is an input"):
        prepare_schema(strawberry.Schema(Query))


def test_a_slow_list_is_logged_ever_more_rarely_whatever_its_alias(ask, caplog):
    aliases = " ".join(f"secret{number}: items(count: 4) {{ secret: word }}" for number in range(120))
    ask(f"{{ {aliases} }}", query_of_items(derived(lambda item: item.word, "A word.")))
    line = (
        "the list Query.items took the slow path because Item.word has a resolver, a permission class or an extension"
    )
    assert logged(caplog) == [("INFO", f"{line} ({times} so far)") for times in (1, 10, 100)]


@pytest.mark.parametrize("count", LENGTHS[1:])
def test_an_error_in_the_fast_path_is_a_warning_without_the_value(ask, caplog, count):
    ask(f"{{ items(count: {count}) {{ word }} }}", query_of_items(strawberry.field(), word=("secret",)))
    line = "the list Query.items took the slow path because the fast path raised GraphQLError (1 so far)"
    assert logged(caplog) == [("WARNING", line)]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ('{ lineageNode(asset: "secret") { mcon } } # why', "it has a comment"),
        ('{ lineageNode(asset: "secret") { mcon } }' + " " * 20_000, "it is longer than 16,384 characters"),
        ('query ($a: String! = "secret") { lineageNode(asset: $a) { mcon } }', "it is not valid with variables"),
    ],
    ids=["comment", "long", "default"],
)
def test_a_document_that_fits_no_template_is_logged(ask, caplog, document, cause):
    assert ask(document) == {"data": {"lineageNode": None}}
    [(level, line)] = logged(caplog)
    assert (level, cause in line, "secret" in line) == ("INFO", True, False)


def test_a_document_that_is_sent_again_unchanged_is_no_fallback(ask, caplog):
    for _ in range(10):
        ask('{ lineageNode(asset: "A") { mcon } } # again')
    assert len(logged(caplog)) == 1


def test_nothing_is_logged_while_the_shortcuts_apply(ask, api, caplog):
    api.graph("A>B>C>D>E>F")
    caplog.clear()
    answer = ask('{ downstream(asset: "A") { nodes { mcon depth } } __schema { queryType { fields { name } } } }')
    assert (len(answer["data"]["downstream"]["nodes"]), logged(caplog)) == (5, [])
