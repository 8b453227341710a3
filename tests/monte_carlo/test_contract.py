"""Whatever we share with Monte Carlo's schema, a client written for theirs can use on ours."""

import json
import re
from importlib.resources import files

import pytest
from graphql import (
    FieldsOnCorrectTypeRule,
    build_client_schema,
    build_schema,
    get_named_type,
    is_enum_type,
    is_input_object_type,
    is_list_type,
    is_non_null_type,
    is_object_type,
    is_required_argument,
    is_required_input_field,
    parse,
    print_ast,
    validate,
)
from pycarlo import core as pycarlo

from lineage_gql.server.graphql.root import schema, schema_text
from tests.support.processes import ROOT

MIRRORED = {
    "Query": """getTable getTables search getUser getWarehouses getResources getObjectProperties getIntegrationKeys
        getTableLineage getTableLineageV2 getConnectedMconLineage getDigraph getDownstreamReports
        getDownstreamReportOwners getDownstreamImpactRadiusSummary getTableColumnsLineage
        getDerivedTablesPartialLineage getCatalogObjectMetadata getMetadata getAssetLineage getJobDependenciesV2
        getTaskGraphV2 getTableLineageJobs getLineageNodeBlockPattern getLineageNodeBlockPatterns
        getLineageNodeReplacementRule getLineageNodeReplacementRules getLineageNodeCollapsingRule
        getLineageNodeCollapsingRules simulateLineageNodeReplacementRule getLineageNodeTypes
        getReducedDownstreamLineage getObjectPropertyNames getObjectPropertyValues getDownstreamReportTypes""",
    "Mutation": """createOrUpdateLineageNode createOrUpdateLineageEdge deleteLineageNode createOrUpdateResource
        createOrUpdateObjectProperty bulkCreateOrUpdateObjectProperties deleteObjectProperty createIntegrationKey
        deleteIntegrationKey deletePushIngestedTables createOrUpdateCatalogObjectMetadata deleteCatalogObjectMetadata
        createOrUpdateLineageNodeBlockPattern createOrUpdateLineageNodeReplacementRule
        createOrUpdateLineageNodeCollapsingRule deleteLineageNodeBlockPattern deleteLineageNodeReplacementRule
        deleteLineageNodeCollapsingRule""",
}
ABOUT_LINEAGE = "Lineage|Upstream|Downstream|Digraph|Graph(V.)?$|Dependencies"
# pycarlo selects every field of these when a script names none.
WHOLE_TYPES = """LineageGraphNode LineageGraphEdge LineageNodeJob DeleteLineageNode NodeInput SearchResponse
    SearchResult LineageGraph FlattenedLineageGraphEdges NodeEdgeGraph GraphEdge ConnectedMcons DownstreamReports
    DownstreamReport TableColumnsLineageResult DerivedTablesLineageResult ObjectProperty PageInfo"""


@pytest.fixture(scope="module")
def theirs():
    introspection = json.loads((files("pycarlo") / "lib/schema.json").read_text())
    return build_client_schema(introspection.get("data", introspection), assume_valid=True)


def is_subtype(narrow, wide):
    if is_non_null_type(narrow):
        return is_subtype(narrow.of_type, wide.of_type if is_non_null_type(wide) else wide)
    if is_list_type(narrow) and is_list_type(wide):
        return is_subtype(narrow.of_type, wide.of_type)
    return str(narrow) == str(wide)


def default_of(value):
    literal = value.default and value.default.literal
    return print_ast(literal).strip('"') if literal else None


def input_faults(where, ours, theirs, is_required):
    for name, value in ours.items():
        if name not in theirs:
            if is_required(value):
                yield f"{where}.{name} is required only here"
        elif str(value.type) != str(theirs[name].type) or default_of(value) != default_of(theirs[name]):
            yield f"{where}.{name} differs in type or default"
    yield from (
        f"{where}.{name} is missing" for name, value in theirs.items() if is_required(value) and name not in ours
    )


def faults(ours, theirs):
    inputs = {
        get_named_type(value.type).name
        for kind in ours.type_map.values()
        for field in getattr(kind, "fields", {}).values()
        for value in ([field] if is_input_object_type(kind) else field.args.values())
    }
    for name in sorted(ours.type_map.keys() & theirs.type_map.keys()):
        our, their = ours.type_map[name], theirs.type_map[name]
        if name.startswith("__"):
            continue
        if type(our) is not type(their):
            yield f"{name} is another kind of type"
        elif is_enum_type(our):
            if our.values.keys() - their.values.keys() or (name in inputs and their.values.keys() - our.values.keys()):
                yield f"{name} has other values"
        elif is_input_object_type(our):
            yield from input_faults(name, our.fields, their.fields, is_required_input_field)
        elif is_object_type(our):
            for field in sorted(our.fields.keys() & their.fields.keys()):
                mine, other = our.fields[field], their.fields[field]
                if not is_subtype(mine.type, other.type):
                    yield f"{name}.{field} returns {mine.type}, not {other.type}"
                yield from input_faults(f"{name}.{field}", mine.args, other.args, is_required_argument)


def test_all_that_we_share_is_compatible(theirs):
    assert list(faults(build_schema(schema_text()), theirs)) == []


def test_the_comparison_notices_a_difference(theirs):
    changed = schema_text().replace("objectId: String!", "objectId: ID!").replace("  mcon: String!", "  mcon: Int!")
    found = list(faults(build_schema(changed), theirs))
    assert "NodeInput.objectId differs in type or default" in found
    assert "LineageGraphNode.mcon returns Int!, not String!" in found


def test_the_mirrored_operations_are_exactly_those_we_share(theirs):
    for root, operations in MIRRORED.items():
        assert schema.type_map[root].fields.keys() & theirs.type_map[root].fields.keys() == set(operations.split())


def test_a_field_that_we_share_declares_every_argument(theirs):
    missing = [
        f"{name}.{field}({argument})"
        for name, ours in schema.type_map.items()
        if is_object_type(ours) and name in theirs.type_map and not name.startswith("__")
        for field in ours.fields.keys() & theirs.type_map[name].fields.keys()
        for argument in theirs.type_map[name].fields[field].args.keys() - ours.fields[field].args.keys()
    ]
    assert missing == []


def test_the_manual_lists_the_lineage_operations_that_we_have_and_lack(theirs):
    supported, lacking = (ROOT / "docs/monte-carlo.md").read_text().split("## What is not offered")
    lacking = set(re.findall(r"`(\w+)`", lacking.split("\n## ")[0]))
    for root, operations in MIRRORED.items():
        assert [name for name in operations.split() if f"`{name}`" not in supported] == []
        absent = theirs.type_map[root].fields.keys() - operations.split()
        assert {name for name in absent if re.search(ABOUT_LINEAGE, name)} - lacking == set()


@pytest.mark.parametrize("name", WHOLE_TYPES.split())
def test_types_that_clients_select_whole_are_whole(theirs, name):
    assert theirs.type_map[name].fields.keys() - schema.type_map[name].fields.keys() == set()


def test_only_the_documented_calls_need_a_field_list():
    def is_refused(root, name, select):
        operation = getattr(pycarlo, root)()
        call = getattr(operation, re.sub("([A-Z])", r"_\1", name).lower())()
        if is_object_type(get_named_type(schema.type_map[root].fields[name].type)):
            select(call)
        return bool(validate(schema, parse(str(operation)), [FieldsOnCorrectTypeRule]))

    def refused(select):
        return {name for root, names in MIRRORED.items() for name in names.split() if is_refused(root, name, select)}

    bare = {"getUser", "getWarehouses", "getResources"}
    assert refused(lambda call: None) == bare
    of_rules = {name for name in MIRRORED["Query"].split() if re.match("getLineageNode.*(Rule|Pattern)", name)}
    deeper = {"getTable", "createOrUpdateResource", "getIntegrationKeys", "getMetadata", *of_rules}
    assert refused(lambda call: call.__fields__()) == bare | deeper


def test_every_field_and_argument_is_described():
    undescribed = [
        f"{name}.{field_name}"
        for name, kind in schema.type_map.items()
        if not name.startswith("__")
        for field_name, field in getattr(kind, "fields", {}).items()
        if not all(part.description for part in [field, *getattr(field, "args", {}).values()])
    ]
    assert undescribed == []
