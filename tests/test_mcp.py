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
    "check": ({"sql": "alter table raw.users drop column email", "dialect": "duckdb"}, '"FAILS"'),
}


@pytest.mark.parametrize("place", ["--database", "--url"])
async def test_each_tool_answers_briefly_and_says_what_it_cut(server, database_url, place):
    succeed("import", "dbt", demo.FOLDER, "--url", server.url)
    server.api.graph(" ".join(f"hub>{'long_' * 40}{number}" for number in range(300)))
    server.api.graph(f"{'long_' * 40}299>dashboard/last")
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
        assert f"assets shows only the first {len(answer['assets'])} of 301" in answer["cut"]

        async def ask(tool, **given):
            return json.loads((await ai.call_tool(tool, given)).content[0].text)

        assert (await ask("lineage", asset="hub"))["nodes"][0]["objectId"] == "last"
        described = await ask("describe", asset="stg_customers")
        assert ("select" in described["definition"], described["file"]) == (True, "models/staging/stg_customers.sql")
        hit = await ask("impact", asset="raw.users", columns=["email"])
        assert {"file": described["file"]} in [asset["node"] for asset in hit["assets"]]
        traces = [await ask("trace_column", asset="raw.users", column="id", values_only=only) for only in (True, False)]
        assert [{node["role"] for node in trace["nodes"]} > {"VALUE"} for trace in traces] == [False, True]
        assert (await ask("check", dbt=str(demo.FOLDER)))["result"] == "PASSES"
        assert (await ask("check", sql="drop table never_heard_of"))["result"] == "NOT_JUDGED"
        assert "no such" in (await ai.call_tool("check", {"dbt": "--help"})).content[0].text
        for name in ("describe", "impact"):
            refusal = await ai.call_tool(name, {"asset": "nothing"})
            assert (refusal.is_error, "NOT_FOUND" in refusal.content[0].text) == (True, True)
