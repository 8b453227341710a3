"""A client in the words of the scenarios: `api.graph("A>B>C")`, `api.downstream("A")`."""

import re
import sqlite3
import uuid
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from starlette.testclient import TestClient

from lineage_gql import create_app
from lineage_gql.model.kinds import Role
from tests.support.postgres import run_sql

FOREVER = "9999-12-31"
PAST = "2001-01-01"
WAREHOUSE = "11111111-2222-4333-8444-555555555555"
ODD_IDS = ["trino://h:1337", "jdbc:h2:mem:x", "abfss://c@a", "a++b", "+x", "50%_off", "🧵 Ünï", '"it\'s"', "a\\b\n"]

NODE = """mutation ($objectType: String!, $objectId: String!, $resourceId: UUID, $resourceName: String,
  $name: String, $properties: [ObjectPropertyInput], $columns: [NodeColumnInput!], $expireAt: DateTime) {
  createOrUpdateLineageNode(objectType: $objectType, objectId: $objectId, resourceId: $resourceId,
    resourceName: $resourceName, name: $name, properties: $properties, columns: $columns, expireAt: $expireAt) {
    node { mcon nodeId objectType objectId displayName resourceId resourceName expireAt isCustom } } }"""
EDGE = """mutation ($source: NodeInput!, $destination: NodeInput!, $edgeType: EdgeType, $expireAt: DateTime,
  $columns: [ColumnMappingInput!], $columnsComplete: Boolean, $lineageType: LineageType,
  $lineageSource: LineageOrigin, $confidence: Float) {
  createOrUpdateLineageEdge(source: $source, destination: $destination, edgeType: $edgeType, expireAt: $expireAt,
    columns: $columns, columnsComplete: $columnsComplete, lineageType: $lineageType, lineageSource: $lineageSource,
    confidence: $confidence) {
    edge { edgeId edgeType expireAt isCustom producers lineageType lineageSource confidence
      source { mcon expireAt } destination { mcon expireAt }
      columns { sourceColumn destinationColumn transformation } } } }"""
BULK = """mutation ($nodes: [NodeUpsert!], $edges: [EdgeUpsert!],
  $producer: String! = "api", $replace: Boolean! = false) {
  bulkCreateOrUpdateLineage(nodes: $nodes, edges: $edges, producer: $producer, replace: $replace) {
    nodesWritten edgesWritten edgesRetired } }"""
WALK = """query ($asset: String!, $maxDepth: Int, $objectTypes: [String!], $limit: Int! = 10000, $offset: Int! = 0) {
  walk: DIRECTION(asset: $asset, maxDepth: $maxDepth, objectTypes: $objectTypes, limit: $limit, offset: $offset) {
    nodes { objectId depth } edges { source destination edgeType }
    totalNodes totalEdges actualDepth hasNextPage truncated } }"""
IMPACT = """query ($assets: [String!]!, $changeType: ChangeType! = SCHEMA_CHANGE, $columns: [String!], $maxDepth: Int,
  $limit: Int! = 10000, $offset: Int! = 0) {
  impact(assets: $assets, changeType: $changeType, columns: $columns, maxDepth: $maxDepth,
    limit: $limit, offset: $offset) {
    assets { objectId depth severity columns owners path } owners { owner severity mcons }
    breakingCount affectedCount possibleCount unaffectedCount warnings hasNextPage truncated } }"""

TRACE = """query ($asset: String!, $column: String!, $maxDepth: Int, $limit: Int! = 10000, $offset: Int! = 0) {
  trace: DIRECTIONColumns(asset: $asset, column: $column, maxDepth: $maxDepth, limit: $limit, offset: $offset) {
    rootColumn nodes { objectId columnName depth transformation }
    edges { source sourceColumn destination destinationColumn } untraced warnings hasNextPage truncated } }"""


class Refused(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")


class Clock:
    def __init__(self):
        # Today, since commands that tests run beside an application go by the real clock.
        self.now = datetime.now(UTC).replace(microsecond=0)

    def __call__(self):
        return self.now

    def advance(self, days):
        self.now += timedelta(days=days)

    def after(self, days):
        return (self.now + timedelta(days=days)).isoformat()


def ref(node, object_type="asset", **resource):
    """`"A"` is the asset A, and `"view/v"` the view v."""
    if isinstance(node, dict):
        return node
    if match := re.fullmatch(r"(\w+)/(.+)", node):
        object_type, node = match.groups()
    return {"objectType": object_type, "objectId": node, **resource}


def mapped(columns):
    """`"a>x b>"`: a makes x, and the whole destination depends on b."""
    pairs = (mapping.split(">") for mapping in columns.split())
    return [{"sourceColumn": source, "destinationColumn": destination or None} for source, destination in pairs]


def edges(chains, **fields):
    pairs = (pair for chain in chains.split() for pair in pairwise(chain.split(">")))
    return [{"source": ref(source), "destination": ref(destination), **fields} for source, destination in pairs]


def properties(**values):
    return [{"propertyName": name, "propertyValue": value} for name, value in values.items()]


def object_id(mcon):
    return mcon.split("++", 4)[4]


def arrows(walk):
    return sorted(f"{object_id(edge['source'])}>{object_id(edge['destination'])}" for edge in walk["edges"])


def depths(walk):
    return {node["objectId"]: node["depth"] for node in walk["nodes"]}


def places(trace):
    return {f"{node['objectId']}.{node['columnName'] or '*'}": node["depth"] for node in trace["nodes"]}


def declared(names):
    return [{"name": name} for name in names.split()]


def severities(impact):
    return {asset["objectId"]: asset["severity"] for asset in impact["assets"]}


class Api:
    def __init__(self, http, headers=None):
        self.http = http
        self.headers = headers or {}

    def using(self, key):
        return type(self)(self.http, {"x-mcd-id": key["id"], "x-mcd-token": key["secret"]})

    def get(self, path, **parameters):
        return self.http.get(path, params=parameters or None, headers=self.headers)

    def post(self, path, body):
        return self.http.post(path, json=body, headers=self.headers)

    def send(self, document, /, **variables):
        return self.post("/graphql", {"query": document, "variables": variables})

    def query(self, document, /, **variables):
        """The value of the operation's one field."""
        response = self.send(document, **variables)
        body = response.json()
        if response.status_code != 200:
            raise Refused(response.status_code, body.get("message", body))
        if "errors" in body:
            raise Refused(body["errors"][0]["extensions"]["code"], body["errors"][0]["message"])
        [value] = body["data"].values()
        return value

    def node(self, node, **fields):
        return self.query(NODE, **ref(node), **fields)["node"]

    def edge(self, source, destination, **fields):
        return self.query(EDGE, source=ref(source), destination=ref(destination), **fields)["edge"]

    def bulk(self, **arguments):
        return self.query(BULK, **arguments)

    def graph(self, chains, producer="api", replace=False, **fields):
        return self.bulk(edges=edges(chains, **fields), producer=producer, replace=replace)

    def delete(self, mcon):
        return self.query(
            "mutation ($mcon: String!) { deleteLineageNode(mcon: $mcon) { objectsDeleted nodesDeleted edgesDeleted } }",
            mcon=mcon,
        )

    def delete_edge(self, source, destination, edge_type=None):
        document = """mutation ($source: NodeInput!, $destination: NodeInput!, $type: EdgeType) {
          deleteLineageEdge(source: $source, destination: $destination, edgeType: $type) { edgesDeleted } }"""
        return self.query(document, source=ref(source), destination=ref(destination), type=edge_type)["edgesDeleted"]

    def find(self, asset, fields="mcon"):
        return self.query(f"query ($asset: String!) {{ lineageNode(asset: $asset) {{ {fields} }} }}", asset=asset)

    def walk(self, asset, direction="downstream", **arguments):
        return self.query(WALK.replace("DIRECTION", direction), asset=asset, **arguments)

    def downstream(self, asset, **arguments):
        return depths(self.walk(asset, **arguments))

    def upstream(self, asset, **arguments):
        return depths(self.walk(asset, "upstream", **arguments))

    def between(self, source, destination):
        document = """query ($source: String!, $destination: String!) {
          lineageBetween(source: $source, destination: $destination) {
            nodes { objectId depth } edges { source destination } } }"""
        return self.query(document, source=source, destination=destination)

    def flow(self, source, destination, columns, complete=True, **fields):
        return self.edge(source, destination, columns=mapped(columns), columnsComplete=complete, **fields)

    def trace(self, asset, column, direction="downstream", **arguments):
        return self.query(TRACE.replace("DIRECTION", direction), asset=asset, column=column, **arguments)

    def impact(self, *assets, **arguments):
        return self.query(IMPACT, assets=list(assets), **arguments)


class InProcessApi(Api):
    """Can also reach behind the API, to set up and to check what is stored."""

    @property
    def database(self):
        return self.http.app.state.database

    def wait_for(self, function, *arguments):
        return self.http.portal.call(function, *arguments)

    def new_key(self, role="admin", account="default", resource_ids=()):
        owner = self.wait_for(self.database.keys.ensure_account, account)
        return self.wait_for(self.database.keys.create, owner, Role(role), None, resource_ids)._asdict()

    def in_new_account(self):
        return self.using(self.new_key(account=str(uuid.uuid4())))

    def stored(self, sql):
        return stored(self.database.settings.database, sql)

    def count(self, table):
        return self.stored(f"SELECT count(*) FROM {table}")[0][0]


def stored(database, sql):
    if database.startswith("postgresql://"):
        return run_sql(database, sql)
    with closing(sqlite3.connect(database, isolation_level=None, timeout=30)) as connection:
        return connection.execute(sql).fetchall()


def dangling_rows(database):
    references = {
        "edges": ["source_id", "destination_id"],
        "edge_columns": ["source_id", "destination_id"],
        "node_claims": ["node_id"],
        "node_facts": ["node_id"],
        "nodes": ["merged_into"],
    }
    checks = (
        f"SELECT '{table}', {column} FROM {table} WHERE {column} NOT IN (SELECT id FROM nodes) AND {column} > 0"
        for table, columns in references.items()
        for column in columns
    )
    return stored(database, " UNION ALL ".join(checks))


@contextmanager
def in_process(settings, clock):
    with TestClient(create_app(settings, clock=clock), base_url="http://127.0.0.1") as http:
        yield InProcessApi(http)
