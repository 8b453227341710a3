"""Monte Carlo's arguments that we have no data for. Each is declared, and refused unless it asks for nothing."""

from collections.abc import Callable, Mapping
from typing import Any

from graphql import (
    GraphQLArgument,
    GraphQLField,
    GraphQLObjectType,
    GraphQLSchema,
    Undefined,
    parse_type,
    type_from_ast,
)

from lineage_gql.errors import BadInput

_BACKWARDS = {"before": "String", "last": "Int"}
_AGENT = {"agentName": "String", "toolCalls": "[String!]"}
_DEFAULTS = {"operator": "OR", "facetResultsLimit": 10}


def _all(graphql_type: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), graphql_type)


# By type and field, each argument with its type.
_UNSUPPORTED: dict[tuple[str, str], dict[str, str]] = {
    ("Query", "getTables"): {
        **_BACKWARDS,
        **_all("String", "location originalTableId originalProjectName originalDataset viewQuery path"),
        **_all("String", "dataProvider ingestType ingestInvocationId"),
        **_all("DateTime", "createdTime lastModified deletedAt lastActivity lastRead lastWrite lastVolumeChange"),
        **_all("Boolean", "isEncrypted viewIsMaterialized isImportant"),
        "importanceScore": "Float",
        "status": "[String]",
        "domainId": "UUID",
    },
    ("Query", "search"): {
        **_all("String", "operator parentMcon monitorType"),
        **_all("[UUID!]", "domainIds dataProductIds"),
        "domainId": "UUID",
        "includeFacetTypes": "[FacetType]",
        "facetResultsLimit": "Int",
    },
    ("Query", "getWarehouses"): {"domainUuid": "UUID", "domainUuids": "[UUID!]"},
    ("Query", "getTableLineage"): _AGENT,
    ("Query", "getTableLineageV2"): _AGENT,
    ("Query", "getObjectProperties"): _BACKWARDS,
    ("Query", "getCatalogObjectMetadata"): _BACKWARDS,
    ("WarehouseTable", "versions"): {**_BACKWARDS, "table": "ID", "versionId": "String", "timestamp": "DateTime"},
    ("WarehouseTable", "fivetranconnectormodelSet"): {**_BACKWARDS, "after": "String", **_all("Int", "offset first")},
    ("WarehouseTable", "isPartialDateRange"): _all("DateTime", "startTime endTime"),
    ("WarehouseTable", "monitoredMetrics"): {"domainId": "UUID"},
    ("WarehouseTable", "tableMonitorCount"): {"domainId": "UUID"},
    ("TableSchemaVersion", "fields"): {
        **_BACKWARDS,
        **_all("Boolean", "isTimeField isTextField isNumericField isBooleanField suggestTimeAxis dataMetricTimeField"),
        "searchFields": "[String]",
        "version": "ID",
        "mode": "String",
    },
}
_DESCRIPTION = "Refused unless it is null, empty or at its default: there is nothing here for it to act on."


def declare_unsupported_arguments(schema: GraphQLSchema) -> None:
    """Add the arguments to a schema whose resolvers are in place."""
    for (type_name, field_name), arguments in _UNSUPPORTED.items():
        owner = schema.type_map[type_name]
        assert isinstance(owner, GraphQLObjectType)
        field: GraphQLField = owner.fields[field_name]
        for name, spelling in arguments.items():
            graphql_type: Any = type_from_ast(schema, parse_type(spelling))
            field.args[name] = GraphQLArgument(graphql_type, _DEFAULTS.get(name, Undefined), _DESCRIPTION)
        assert field.resolve
        field.resolve = _refusing(field.resolve, arguments)


def _refusing(resolve: Callable[..., Any], unsupported: Mapping[str, str]) -> Callable[..., Any]:
    def resolve_or_refuse(source: Any, info: Any, /, **arguments: Any) -> Any:
        for name in [name for name in arguments if name in unsupported]:
            if arguments.pop(name) not in (None, [], _DEFAULTS.get(name)):
                raise BadInput("is not supported here; leave it out", name)
        return resolve(source, info, **arguments)

    return resolve_or_refuse
