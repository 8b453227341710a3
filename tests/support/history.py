"""Asking about the past, and stories to ask about."""

import json
import random
import shutil
from datetime import timedelta

from lineage_gql import demo
from tests.support.api import FOREVER, PAST, declared, mapped, object_id, properties, ref

CHANGES = """query ($asset: String, $direction: LineageDirection, $column: String, $since: DateTime, $until: DateTime,
  $producer: String, $limit: Int! = 1000, $offset: Int! = 0) {
  lineageChanges(asset: $asset, direction: $direction, column: $column, since: $since, until: $until,
    producer: $producer, limit: $limit, offset: $offset) {
    changes { kind at summary node { mcon objectId } source { mcon objectId } edgeType column before after diff
      producer key label }
    totalChanges hasNextPage } }"""
WHY = """query ($asset: String!, $since: DateTime!, $column: String) {
  why(asset: $asset, since: $since, column: $column) {
    suspects { node { objectId } summary depth path owners untracedNode { objectId }
      change { kind diff label } run { state error } }
    untracedNodes { objectId } warnings } }"""
REVERT = """mutation ($producer: String!, $to: DateTime!, $dryRun: Boolean! = false) {
  revertProducer(producer: $producer, to: $to, dryRun: $dryRun) {
    restored { nodes edges { source destination } } retired { nodes edges { source destination } }
    nodesChanged warnings } }"""
HISTORY_TABLES = ["commits", *(f"past_{name}" for name in ("nodes", "node_claims", "node_facts", "edges"))]
HISTORY_TABLES += ["past_edge_columns", "past_output_columns"]


def mark(clock, days=1):
    """Return the time, and move on from it."""
    now = clock.now.isoformat()
    clock.advance(days)
    return now


def changes(api, **arguments):
    return api.query(CHANGES, **arguments)["changes"]


def in_brief(api, **arguments):
    """Return each change as `KIND node`, `KIND source>node` or `KIND node.column`."""

    def subject(change):
        source = f"{change['source']['objectId']}>" if change["source"] else ""
        return source + ".".join(filter(None, [change["node"]["objectId"], change["column"]]))

    return [f"{change['kind']} {subject(change)}" for change in changes(api, **arguments)]


def suspects(api, asset, since, **arguments):
    found = api.query(WHY, asset=asset, since=since, **arguments)["suspects"]
    return [f"{suspect['node']['objectId']} {suspect['summary']}" for suspect in found]


def run_event(job, run, kind, at, inputs=(), outputs=(), **facets):
    def datasets(names):
        return [{"namespace": "warehouse", "name": name} for name in names]

    return {
        "eventType": kind,
        "eventTime": at,
        "run": {"runId": run, "facets": facets},
        "job": {"namespace": "airflow", "name": job},
        "inputs": datasets(inputs),
        "outputs": datasets(outputs),
    }


def report(api, *events):
    api.post("/api/v1/lineage/batch", list(events)).raise_for_status()


def shop_with(folder, **edits):
    """Copy the sample's artifacts, with one text replaced by another in the SQL of some models."""
    shutil.copytree(demo.FOLDER, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    manifest = json.loads((folder / "manifest.json").read_text())
    for name, (text, replacement) in edits.items():
        model = manifest["nodes"][f"model.shop.{name}"]
        assert text in model["compiled_code"]
        model["compiled_code"] = model["compiled_code"].replace(text, replacement)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


class RandomWriter:
    """Makes every kind of change to a handful of tables, which lie in two resources until those are made one."""

    TABLES = "abcde"

    def __init__(self, api, clock, seed):
        self.api, self.clock, self.random = api, clock, random.Random(seed)
        self.runs = 0

    def step(self):
        kinds = {self.edge: 6, self.node: 4, self.snapshot: 3, self.event: 3, self.wait: 3, self.purge: 1}
        kinds |= {self.delete_node: 1, self.delete_edge: 1, self.alias: 0.4}
        [write] = self.random.choices(list(kinds), list(kinds.values()))
        write()

    def table(self):
        return ref(
            f"table/db:s.{self.random.choice(self.TABLES)}", resourceName=self.random.choice(["new", "new", "old"])
        )

    def expiry(self):
        return self.random.choice([None, None, FOREVER, PAST, self.clock.after(2), self.clock.after(20)])

    def columns(self):
        return " ".join(self.random.sample(["x>x", "x>y", "y>y", "y>"], self.random.randrange(3)))

    def edge_fields(self):
        return {
            "columns": mapped(self.columns()),
            "columnsComplete": self.random.random() < 0.7,
            "expireAt": self.expiry(),
        }

    def node_fields(self):
        return {
            "columns": self.random.choice([None, declared("x y"), declared("x y z"), []]),
            "properties": properties(owner=self.random.choice(["ann", "bo"])),
            "name": self.random.choice([None, "One", "Two"]),
            "expireAt": self.expiry(),
        }

    def edge(self):
        self.api.edge(self.table(), self.table(), **self.edge_fields())

    def node(self):
        self.api.node(self.table(), **self.node_fields())

    def snapshot(self):
        edges = [{"source": self.table(), "destination": self.table(), **self.edge_fields()} for _ in range(3)]
        nodes = [{**self.table(), **self.node_fields()}]
        self.api.bulk(nodes=nodes, edges=edges, producer=self.random.choice(["crm", "erp"]), replace=True)

    def event(self):
        self.runs += 1
        source, output = ({"namespace": "new", "name": f"db.s.{name}"} for name in self.random.sample(self.TABLES, 2))
        used = [{**source, "field": self.random.choice("xy")}]
        facets = {"columnLineage": {"fields": {"x": {"inputFields": used}}, "dataset": used * self.random.randrange(2)}}
        event = run_event("load", str(self.runs), self.random.choice(["COMPLETE", "FAIL"]), self.clock.after(0))
        report(self.api, event | {"inputs": [source], "outputs": [output | {"facets": facets}]})

    def wait(self):
        self.clock.advance(self.random.choice([1, 3, 8, 35]))

    def purge(self):
        self.api.wait_for(self.api.database.purge)

    def delete_node(self):
        [node] = self.api.query("query ($n: NodeInput!) { lineageNodes(nodes: [$n]) { mcon } }", n=self.table())
        if node:
            self.api.delete(node["mcon"])

    def delete_edge(self):
        self.api.delete_edge(self.table(), self.table())

    def alias(self):
        self.api.query('mutation { aliasLineageResource(resource: "new", alias: "old") { uuid } }')

    def tick(self):
        now = self.clock.now
        self.clock.now += timedelta(seconds=1)
        return now.isoformat()


_NODE = """mcon displayName owners isCustom columns { name } properties { propertyName propertyValue } mappedColumns
  claims { producer } downstreamCount upstreamCount lastRun { runId state }"""
_WALK = """nodes { mcon depth }
  edges { source destination edgeType columnsComplete edge { producers columns { sourceColumn destinationColumn } } }"""
_TRACE = "nodes { mcon columnName depth role } edges { source sourceColumn destination } untraced warnings"
_IMPACT = "assets { mcon severity reason columns owners path } unaffectedCount warnings"
_EVERYTHING = f"""query ($asset: String!, $other: String!, $asOf: DateTime) {{
  lineageNode(asset: $asset, asOf: $asOf) {{ {_NODE} }}
  downstream(asset: $asset, asOf: $asOf) {{ {_WALK} }}
  upstream(asset: $asset, asOf: $asOf) {{ nodes {{ depth node {{ mcon owners }} }} }}
  lineageBetween(source: $asset, destination: $other, asOf: $asOf) {{ nodes {{ mcon }} totalEdges }}
  downstreamColumns(asset: $asset, column: "x", asOf: $asOf) {{ {_TRACE} }}
  upstreamColumns(asset: $asset, column: "y", asOf: $asOf) {{ {_TRACE} }}
  impact(assets: [$asset], asOf: $asOf) {{ {_IMPACT} }}
  byColumn: impact(assets: [$asset], columns: ["x"], asOf: $asOf) {{ {_IMPACT} }} }}"""


def everything_about(api, asset, other, as_of=None):
    """Return the answer of every query that takes asOf, and the code of each error."""
    body = api.send(_EVERYTHING, asset=asset, other=other, asOf=as_of).json()
    return body["data"], sorted((error["path"], error["extensions"]["code"]) for error in body.get("errors", ()))


def steps_of(path):
    return list(map(object_id, path))
