"""The OpenAPI description, made from the same declarations that serve the routes."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from typing_extensions import TypedDict

from lineage_gql.model.validation import adapter
from lineage_gql.server.rest.endpoint import Endpoint

_REFUSALS = {
    "400": "A bad parameter or body; the message names it.",
    "401": "No key, or an unknown one.",
    "403": "The key's role or account does not allow it.",
    "404": "No such entity or column.",
    "409": "The name is ambiguous, or the write conflicts with what is stored.",
    "413": "The body is too large.",
    "503": "The database cannot serve it now; retry after Retry-After seconds.",
}
_TENANT = [
    {"name": name, "in": place, "description": "If given, must be the key's account.", "schema": {"type": "string"}}
    for name, place in (("tenantId", "query"), ("X-Tenant-ID", "header"))
]


class Refusal(TypedDict):
    message: str
    code: str


def describe(endpoints: Sequence[Endpoint]) -> dict[str, Any]:
    schemas: dict[str, Any] = {}
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = _operation(endpoint, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "lineage-gql", "version": version("lineage-gql")},
        "paths": paths,
        "security": [{"bearer": []}, {"keyId": [], "keySecret": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "keyId": {"type": "apiKey", "in": "header", "name": "x-mcd-id"},
                "keySecret": {"type": "apiKey", "in": "header", "name": "x-mcd-token"},
            },
        },
    }


def _operation(endpoint: Endpoint, schemas: dict[str, Any]) -> dict[str, Any]:
    refusal = _content(Refusal, schemas)
    success = _content(endpoint.answer, schemas) if endpoint.answer else {}
    operation: dict[str, Any] = {
        "summary": endpoint.summary,
        "description": f"Roles: {', '.join(endpoint.roles)}.",
        "parameters": [*_TENANT],
        "responses": {
            str(endpoint.status): {"description": "Success.", **success},
            **{status: {"description": meaning, **refusal} for status, meaning in _REFUSALS.items()},
        },
    }
    if endpoint.parameters and endpoint.method == "POST":
        operation["requestBody"] = {"required": True, **_content(endpoint.parameters, schemas)}
    elif endpoint.parameters:
        declared = _schema(endpoint.parameters, schemas)
        operation["parameters"] += [
            {
                "name": name,
                "in": "path" if f"{{{name}}}" in endpoint.path else "query",
                "required": name in declared.get("required", ()),
                "schema": schema,
            }
            for name, schema in declared["properties"].items()
        ]
    return operation


def _content(shape: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": _schema(shape, schemas)}}}


def _schema(shape: Any, schemas: dict[str, Any]) -> dict[str, Any]:
    schema = adapter(shape).json_schema(ref_template="#/components/schemas/{model}")
    schemas.update(schema.pop("$defs", {}))
    return schema
