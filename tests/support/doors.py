"""One working call of every operation and route, with the least that its caller must be."""

import json
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlencode

from tests.support.api import WAREHOUSE, properties

READ, WRITE, ADMIN, INGEST = "read", "write", "admin", "ingest"
# Any person who has signed in may do these. Of keys, an admin's may do the first, and none the second.
OWN_KEYS, PERSONAL = SIGNED_IN = "own keys", "personal"
NOTIFY = "notify"  # refused by its resolver, like those two
ALLOWED = {
    NOTIFY: {"writer", "admin"},
    OWN_KEYS: {"admin"},
    PERSONAL: set(),
    READ: {"reader", "writer", "admin"},
    WRITE: {"writer", "admin"},
    ADMIN: {"admin"},
    INGEST: {"ingest", "writer", "admin"},
}
# MCON, JOB, KEY_ID and RULE stand for the ids of the table below, its job, an ingest key and a rule.
TABLE = f'{{objectType: "table", objectId: "db:s.t", resourceId: "{WAREHOUSE}"}}'
REPORT = '{objectType: "report", objectId: "r"}'
_A_WHILE_AGO = datetime.now(UTC).date() - timedelta(days=2)
RULES = {
    "BlockPattern": f'resourceId: "{WAREHOUSE}", tableRegexp: "^never$"',
    "ReplacementRule": f'resourceId: "{WAREHOUSE}", pattern: "^never$", replacement: "ever"',
    "CollapsingRule": 'pattern: "^never$"',
}
QUERIES = [
    "lineageSources { name lastError }",
    'lineageNode(asset: "MCON") { mcon owners }',
    f"lineageNodes(nodes: [{TABLE}]) {{ owners }}",
    'tableIds(names: ["t"])',
    'writtenNodes(nodes: [{objectType: "table", objectId: "t"}]) { mcon }',
    'dbtImport(project: "shop", resource: "default", producer: "dbt:default:shop") { uniqueId node { owners } }',
    'downstream(asset: "MCON") { nodes { displayName } }',
    'upstream(asset: "r") { nodes { node { owners } } }',
    'lineageBetween(source: "MCON", destination: "r") { nodes { displayName } }',
    'lineageDrawing(mcons: ["MCON"]) { undrawn { mcon downstream } }',
    'lineageAmong(mcons: ["MCON"]) { source }',
    'downstreamColumns(asset: "MCON", column: "a") { nodes { node { displayName } } }',
    'upstreamColumns(asset: "r", column: "a") { nodes { node { owners } } }',
    'impact(assets: ["MCON"], columns: ["a"]) { assets { displayName } }',
    'impactOfChanges(changes: [{asset: "MCON", columns: ["a"]}], settled: ["MCON"]) { assets { displayName } }',
    'lineageChanges(asset: "MCON", direction: DOWNSTREAM, column: "a") { changes { node { displayName } } }',
    f'why(asset: "r", since: "{_A_WHILE_AGO}", column: "a") {{ suspects {{ owners }} }}',
    "expiringLineage(withinDays: 9) { nodes { displayName } }",
    "lineageTypes { objectType }",
    "lineageRules { summary }",
    'findLineageRule(rule: {kind: BLOCK_EDGE, source: "MCON", destination: "r", reason: "x"}) { summary }',
    'flowsReport(tag: "pii") { tagged { node { displayName } } }',
    "unusedReport { assets { node { owners usage { queries } } } }",
    "criticalReport { assets { node { owners } } }",
    "coverageReport { schemas { resource } gaps { node { displayName } } }",
    'findAssets(query: "conf") { assets { matches node { displayName } } }',
    'browseAssets(where: [{facet: TYPE, value: "report"}]) { assets { displayName } facets { values { value } } }',
    'carriedTags(assets: ["MCON"], tags: ["pii"]) { origin { node { displayName } } }',
    'isColumnTag(tag: "pii")',
    "lineageSubscriptions { name subject assetCount waiting lastError }",
    "lineageProducers { name }",
    "lineageResources { name }",
    "serverLimits { maxPageSize }",
    'getTable(mcon: "MCON") { objectProperties { propertyValue } }',
    'getTables(search: "s.t", mcons: ["MCON"], after: "") { edges { node { objectProperties { propertyValue } } } }',
    'search(query: "r", objectTypes: ["report"], tagFilters: [{tagName: "owner"}]) { results { displayName } }',
    "getUser { account { warehouses { name } } }",
    "getWarehouses { name }",
    "getResources { name }",
    'getObjectProperties(after: "") { edges { node { propertyValue } } }',
    'getTableLineage(mcon: "MCON", direction: "downstream") { connectedNodes { displayName } }',
    'getTableLineageV2(mcons: ["MCON"], direction: BOTH) { nodes { displayName } }',
    'getConnectedMconLineage(mcons: ["MCON"]) { truncated }',
    "getDigraph { vertices }",
    'getDownstreamReports(mcons: ["MCON"], nameMatcher: "") { downstreamReports { displayName } }',
    'getDownstreamReportOwners(mcons: ["MCON"]) { ownerIds }',
    'getDownstreamImpactRadiusSummary(mcons: ["MCON"]) { totalReportsAffected }',
    'getTableColumnsLineage(mcon: "MCON") { displayName }',
    'getDerivedTablesPartialLineage(mcon: "MCON", column: "a", cursor: "") { destinations { displayName } }',
    'getCatalogObjectMetadata(mcon: "MCON") { edges { node { description } } }',
    'getMetadata(mcons: ["MCON"]) { properties { value } }',
    'getAssetLineage(mcon: "JOB") { graph { nodes { displayName } } }',
    'getJobDependenciesV2(jobMcon: "JOB", direction: BOTH) { nodes { displayName } }',
    'getTaskGraphV2(jobMcon: "JOB") { nodes { displayName } }',
    'getTableLineageJobs(nodeMcons: ["MCON"]) { nodes { mcon } }',
    *(f'getLineageNode{kind}(uuid: "RULE") {{ reason }}' for kind in RULES),
    f'getLineageNodeBlockPatterns(resourceId: "{WAREHOUSE}") {{ reason }}',
    f'getLineageNodeReplacementRules(resourceId: "{WAREHOUSE}") {{ reason }}',
    "getLineageNodeCollapsingRules { reason }",
    'simulateLineageNodeReplacementRule(pattern: "a", replacement: "b", testInputStrings: ["a"]) { replacedString }',
    'getLineageNodeTypes(mcon: "MCON") { __typename }',
    'getReducedDownstreamLineage(mcons: ["MCON"])',
    'getObjectPropertyNames(searchString: "own") { propertyNames }',
    'getObjectPropertyValues(propertyName: "owner") { propertyValues }',
    'getDownstreamReportTypes(mcon: "MCON") { downstreamReportTypes }',
]
MUTATIONS = [
    f'createOrUpdateLineageNode({TABLE[1:-1]}, name: "n", expireAt: "9999-12-31") {{ node {{ owners }} }}',
    f"createOrUpdateLineageEdge(source: {TABLE}, destination: {REPORT}, "
    'columns: [{sourceColumn: "a"}]) { __typename }',
    f'bulkCreateOrUpdateLineage(nodes: [{REPORT}, {TABLE}], producer: "crm", replace: true) {{ edgesRetired }}',
    'extractLineageFromSql(sql: "select a from t", targetTable: "v", defaultSchema: "s") { warnings }',
    f'createOrUpdateResource(uuid: "{WAREHOUSE}", name: "renamed", type: "snowflake") {{ resource {{ name }} }}',
    'createOrUpdateObjectProperty(mconId: "MCON", propertyName: "p", propertyValue: "v") { __typename }',
    'bulkCreateOrUpdateObjectProperties(inputObjectProperties: [{mconId: "MCON", propertyName: "p"}]) { __typename }',
    'deleteObjectProperty(mconId: "MCON", propertyName: "owner") { success }',
    'createOrUpdateCatalogObjectMetadata(mcon: "MCON", description: "d") { __typename }',
    'deleteCatalogObjectMetadata(mcon: "MCON") { success }',
    'setColumnTags(asset: "MCON", column: "a", tags: ["pii"]) { owners }',
    'recordSourceOutcome(outcome: {name: "marts", type: "dbt", producers: ["api"]}) { name }',
    'deletePushIngestedTables(mcons: ["MCON"]) { deletedCount }',
    f"deleteLineageEdge(source: {TABLE}, destination: {REPORT}) {{ edgesDeleted }}",
    'deleteLineageNode(mcon: "MCON") { nodesDeleted }',
]
CORRECTIONS = [
    'addLineageRule(rule: {kind: BLOCK_EDGE, source: "MCON", destination: "r", reason: "x"}, dryRun: true) { matches }',
    'removeLineageRule(uuid: "RULE") { reason }',
    'removeLineageSource(name: "marts") { lastError }',
    'removeLineageProducer(producer: "api", dryRun: true) { removed { nodes } }',
    f'revertProducer(producer: "api", to: "{_A_WHILE_AGO}", dryRun: true) {{ retired {{ nodes }} }}',
    'aliasLineageResource(resource: "default", alias: "other") { name }',
    'unaliasLineageResource(alias: "other", dryRun: true) { name }',
    f'removeLineageResource(resource: "{WAREHOUSE}", dryRun: true) {{ removed {{ nodes }} }}',
    *(f"createOrUpdateLineageNode{kind}({terms}) {{ __typename }}" for kind, terms in RULES.items()),
    *(f'deleteLineageNode{kind}(uuid: "RULE") {{ __typename }}' for kind in RULES),
]
_LISTS = ("changes", "assets", "tests", "unjudged", "refusals", "flows", "toAccept", "warnings")
_ANSWER = json.dumps({"headline": "HEADLINE", "rebuildCommand": "", **{name: [] for name in _LISTS}})
OPERATIONS = [
    *((f"mutation {{ {field} }}", ADMIN) for field in CORRECTIONS),
    *((f"{{ {field} }}", READ) for field in QUERIES),
    *((f"mutation {{ {field} }}", WRITE) for field in MUTATIONS),
    ('{ getIntegrationKeys(scope: "Ingestion") { description } }', ADMIN),
    ('mutation { createIntegrationKey(description: "d", scope: Ingestion) { key { id } } }', ADMIN),
    ('mutation { deleteIntegrationKey(keyId: "KEY_ID") { deleted } }', ADMIN),
    ('{ publishedCheck(id: "CHECK_ID") { answer } }', READ),
    (f"mutation {{ publishCheck(answer: {json.dumps(_ANSWER)}) {{ check {{ url }} }} }}", READ),
    (f"mutation {{ publishCheck(answer: {json.dumps(_ANSWER)}, notify: true) {{ notified }} }}", NOTIFY),
    ('mutation { addSubscription(owner: "o", destination: "HOOK", replace: true) { isNew } }', ADMIN),
    ('mutation { testSubscription(name: "told") { subject } }', ADMIN),
    ('mutation { removeSubscription(name: "told") { subject } }', ADMIN),
    ("{ lineageKeys { name } }", OWN_KEYS),
    ('mutation { revokeLineageKey(id: "KEY_ID") { name } }', OWN_KEYS),
    ('mutation { createPersonalKey(name: "n") { secret } }', PERSONAL),
    ('mutation { createLineageKey(role: INGEST, name: "n", resources: ["wh"]) { secret } }', ADMIN),
    ('mutation { revokePerson(person: "nobody") { keysRevoked } }', ADMIN),
]

_ASSET = {"name": "t", "database": "db", "schema": "s"}
_RESOURCE = {"uuid": WAREHOUSE, "resource_type": "snowflake"}
_USED = {"namespace": "wh", "name": "a", "field": "f"}
_FACETS = {"schema": {"fields": [{"name": "x"}]}, "columnLineage": {"fields": {"x": {"inputFields": [_USED]}}}}
_EVENT = {
    "run": {},
    "job": {"namespace": "n", "name": "j"},
    "outputs": [{"namespace": "wh", "name": "b", "facets": _FACETS}],
}
_MAPPED = {"source": _ASSET, "destination": _ASSET, "col_mappings": [{"destination_col": "b", "source_cols": ["a"]}]}
_REF = {"resource": {"name": "wh"}, "object_type": "job", "object_id": "j"}
_BATCH = {"producer": "p", "nodes": [{"ref": _REF, "expire_at": 5}], "edges": [{"source": _REF, "destination": _REF}]}
_INPUTS = [{"asset_type": "TABLE", "role": "INPUT", "fully_qualified_name": "db.s.t"}]
_JOB = {"job_source_id": "j", "name": "j", "tasks": [{"task_source_id": "t", "name": "t", "inputs": _INPUTS}]}
_RUN = {"job_source_id": "j", "run_source_id": "r", "status": "failed", "event_time": f"{_A_WHILE_AGO}T00:00:00Z"}
_LOOK = {"asset_source_id": "l", "name": "l", "asset_type": "look", "inputs": _INPUTS, "owner": {"name": "ann"}}
_GRAPH = "/api/v1/lineage/visualization"
# Each is the route, its query string or its body, and who may call it.
ROUTES = [
    *((f"GET /v1/lineage/entity/{{entityId}}/{way}", {"limit": 5}, READ) for way in ("downstream", "upstream")),
    *((f"GET {_GRAPH}/graph/{{entityId}}{way}", {"maxDepth": 2}, READ) for way in ("/downstream", "/upstream", "")),
    *(
        (f"GET /v1/catalog/lineage/column/{way}", {"tableFqn": "MCON", "columnName": "a"}, READ)
        for way in ("downstream", "upstream")
    ),
    (f"GET {_GRAPH}/impact-analysis/{{entityId}}", {"column": "a", "changeType": "DELETION"}, READ),
    (f"POST {_GRAPH}/impact-analysis", {"entityId": "MCON", "affectedColumns": ["a"], "maxDepth": 3}, READ),
    ("GET /api/v1/dump", {}, READ),
    ("POST /api/v1/lineage", _EVENT, INGEST),
    ("POST /api/v1/lineage/batch", [_EVENT, _EVENT], INGEST),
    ("POST /ingest/v1/lineage", {"resource": _RESOURCE, "events": [_MAPPED, _MAPPED]}, INGEST),
    (
        "POST /ingest/v1/metadata",
        {"resource": _RESOURCE, "events": [{"metadata": _ASSET, "tags": [{"key": "k"}]}]},
        INGEST,
    ),
    (
        "POST /ingest/v1/querylogs",
        {"resource": _RESOURCE, "events": [{"query_text": "create table a as select 1"}]},
        INGEST,
    ),
    ("POST /ingest/v1/etl/metadata", {"resource": _RESOURCE, "events": [{"etl_asset": _JOB}]}, INGEST),
    ("POST /ingest/v1/etl/runs", {"resource": _RESOURCE, "events": [_RUN]}, INGEST),
    ("POST /ingest/v1/bi/metadata", {"resource": _RESOURCE, "events": [_LOOK]}, INGEST),
    ("POST /api/v1/import", {"batches": [_BATCH]}, WRITE),
    (
        "POST /api/v1/dump",
        [{"format": "lineage-gql-dump", "version": 1, "account": WAREHOUSE}, {"end": {"records": 0}}],
        ADMIN,
    ),
]
DOORS = [*(("POST /graphql", {"query": document}, need) for document, need in OPERATIONS), *ROUTES]
# These hold no account's data, or carry a signature of their own.
PUBLIC = ["/", "/healthz", "/readyz", "/metrics", "/openapi.json", "/downloads/{id}/{name}"]
PUBLIC += [f"/static/{folder}/{{path}}" for folder in ("explorer", "graphiql", "vendor")]
PUBLIC += [f"/ingest/v1/{kind}/{{rest}}" for kind in ("etl", "bi")]


def furnish(api, secret="x"):
    """Write the table, the job, the report and the source that the calls name. Returns the table's MCON."""
    table, report = {"objectType": "table", "objectId": "db:s.t", "resourceId": WAREHOUSE}, "report/r"
    api.flow(table, report, "a>a")
    api.query(
        f'mutation {{ recordSourceOutcome(outcome: {{name: "marts", type: "dbt", error: "{secret}"}}) {{ name }} }}'
    )
    api.node({"objectType": "job", "objectId": "j", "resourceId": WAREHOUSE}, name=secret)
    api.node(report, name=secret, properties=properties(owner=secret))
    return api.node(table, resourceName=secret, properties=properties(owner=secret))["mcon"]


def rule_for(admin, given, reason="x"):
    """Add the rule that a call needs, if any. Returns its UUID."""
    if "RULE" not in str(given):
        return WAREHOUSE
    kind = next((kind for kind in RULES if kind in str(given)), "CollapsingRule")
    field = "pattern" if kind == "BlockPattern" else "rule"
    call = f'createOrUpdateLineageNode{kind}({RULES[kind]}, reason: "{reason}") {{ made: {field} {{ uuid }} }}'
    return admin.query(f"mutation {{ {call} }}")["made"]["uuid"]


def ids_for(admin, given, hook, secret="x"):
    """Add the subscription, the check or the key that a call needs, and return what stands for them."""
    ids = {"HOOK": hook}
    if "subscription" in str(given).lower():
        admin.query(f'mutation {{ addSubscription(name: "told", tag: "{secret}", destination: "{hook}") {{ isNew }} }}')
    if "CHECK_ID" in str(given):
        answer = json.dumps(_ANSWER.replace("HEADLINE", secret))
        ids["CHECK_ID"] = admin.query(f"mutation {{ publishCheck(answer: {answer}) {{ check {{ id }} }} }}")["check"][
            "id"
        ]
    return ids


def is_refused(response, need):
    return '"FORBIDDEN"' in response.text if need in (*SIGNED_IN, NOTIFY) else response.status_code == 403


def knock(api, route, given, mcon, key_id="none", entity=None, rule=WAREHOUSE, **more):
    method, path = route.split()
    ids = {"MCON": mcon, "JOB": mcon.replace("table++db:s.t", "job++j"), "KEY_ID": key_id, "RULE": rule, **more}
    given = json.loads(re.sub("|".join(ids), lambda found: ids[found[0]], json.dumps(given)))
    path = path.replace("{entityId}", quote(entity or mcon, safe="", errors="surrogatepass"))
    if method == "GET":
        query = urlencode(given if isinstance(given, dict) else {}, errors="surrogatepass")
        return api.http.get(f"{path}?{query}", headers=api.headers)
    lines = given if path.endswith("/dump") and isinstance(given, list) else [given]
    return api.http.post(path, content="\n".join(map(json.dumps, lines)), headers=api.headers)
