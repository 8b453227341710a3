"""The limit on tokens falls exactly where the parser's own would, and costs no parsing."""

import random
import tracemalloc

import pytest
from graphql import GraphQLError, parse

from lineage_gql.server.graphql.execution.limits import has_more_tokens

pytestmark = pytest.mark.slow

PIECES = ['"', '""', '"' * 3, "\\", '\\"', "\\" + '"' * 3, "#", "\n", "\r", " ", ",", "\ufeff", "é", "\u2028"]
PIECES += ["a", "_1", "$v", "0", "-12", "1.5", "2e+3", "-0.1E-2", "[]", "{a:1}", "\\u{1F600}"]


def test_the_count_is_the_parsers():
    rng, compared = random.Random(0), 0
    for _ in range(10_000):
        quote = rng.choice(["", '"', '"' * 3])
        value = quote + "".join(rng.choices(PIECES, k=rng.randrange(7))) + quote
        document = f"query($v: A! = 1) {{ ...f @d a(b: [{value} 1]) }} # end"
        try:
            count = parse(document).token_count
        except GraphQLError:
            continue
        compared += 1
        parse(document, max_tokens=count)
        with pytest.raises(GraphQLError):
            parse(document, max_tokens=count - 1)
        assert (has_more_tokens(document, count - 1), has_more_tokens(document, count)) == (True, False), document
    assert compared > 2000


def test_a_document_over_the_limit_is_refused_without_building_its_tokens(start):
    api, document = start(max_query_tokens=100_000), "{" + "a " * 99_999 + "}"
    tracemalloc.start()
    [error] = api.send(document).json()["errors"]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (error["extensions"]["code"], "100,000 tokens" in error["message"]) == ("LIMIT_EXCEEDED", True)
    assert peak < 30 * len(document)
