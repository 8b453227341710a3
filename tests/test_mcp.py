"""`lineage-gql mcp`, through the official client."""

import json
import os
import sys

import mcp
import pytest

from lineage_gql import demo
from tests.support.processes import succeed

CALLS = {
    "search": ({"query": "stg customers"}, "stg_customers"),
    "describe": ({"asset": "raw.users"}, "email"),
    "lineage": ({"asset": "stg_customers", "direction": "upstream"}, "raw.users"),
    "trace_column": ({"asset": "raw.users", "column": "email"}, "stg_customers"),
    "impact": ({"asset": "raw.users", "columns": ["email"]}, "BREAKING"),
    "changes": ({"asset": "stg_customers"}, "NODE_ADDED"),
    "why": ({"asset": "stg_customers"}, "suspects"),
}


@pytest.mark.parametrize("place", ["--database", "--url"])
async def test_each_tool_answers_briefly_and_says_what_it_cut(server, database_url, place):
    succeed("import", "dbt", demo.FOLDER, "--url", server.url)
    server.api.graph(" ".join(f"hub>{'long_' * 40}{number}" for number in range(300)))
    arguments = ["-m", "lineage_gql", "mcp", place, server.url if place == "--url" else database_url]
    async with mcp.Client(
        mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    ) as ai:
        tools = (await ai.list_tools()).tools
        assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(CALLS, True)
        for name, (given, expected) in CALLS.items():
            text = (await ai.call_tool(name, given)).content[0].text
            assert (expected in text, list(json.loads(text))[:2]) == (True, ["warnings", "cut"]), text

        text = (await ai.call_tool("impact", {"asset": "hub"})).content[0].text
        answer = json.loads(text)
        assert (len(text) < 20_000, answer["possibleCount"] + answer["breakingCount"]) == (True, 300)
        assert f"assets shows only the first {len(answer['assets'])} of 50" in answer["cut"]
        for name in ("describe", "impact"):
            refusal = await ai.call_tool(name, {"asset": "nothing"})
            assert (refusal.is_error, "NOT_FOUND" in refusal.content[0].text) == (True, True)
