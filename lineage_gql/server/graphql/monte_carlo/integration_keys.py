"""Keys with the role `ingest`."""

from enum import Enum
from typing import Annotated

import strawberry
from strawberry import Parent

from lineage_gql.errors import BadInput
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.entities import ApiKey, Resource
from lineage_gql.model.kinds import Role
from lineage_gql.repository.keys import NewKey
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, always_null, constant, derived, described, resolver
from lineage_gql.server.graphql.monte_carlo.accounts import User, Warehouse
from lineage_gql.server.graphql.scalars import UUID, DateTime


@strawberry.enum(description="What an integration key is for. Only Ingestion is offered here.")
class IntegrationKeyScope(Enum):
    Agent = "Agent"
    AirflowCallbacks = "AirflowCallbacks"
    AzureDevopsWebhook = "AzureDevopsWebhook"
    CircuitBreaker = "CircuitBreaker"
    DatabricksWebhook = "DatabricksWebhook"
    DbtCloudWebhook = "DbtCloudWebhook"
    Ingestion = "Ingestion"
    MCP = "MCP"
    OpenTelemetry = "OpenTelemetry"
    S3PresignedUrl = "S3PresignedUrl"
    SCIM_v2 = "SCIM_v2"
    Spark = "Spark"


_SCOPE = IntegrationKeyScope.Ingestion


@strawberry.type(description="A new key.")
class IntegrationKey:
    id: str | None = described("For the header x-mcd-id.")
    secret: str | None = described("For the header x-mcd-token. It is not shown again.")


@strawberry.type(description="A key, without its secret.")
class IntegrationKeyMetadata:
    id: str | None = described("Its id.")
    description: str | None = described("What it is for.")
    scope: str | None = constant(_SCOPE.value, "Always Ingestion.")
    created_time: DateTime | None = derived(lambda key: key.created_at, "When it was made.")
    created_by: User | None = always_null("person behind a key")

    @resolver(list[Warehouse | None] | None)
    @staticmethod
    async def warehouses(key: Parent[ApiKey], info: Info) -> list[Resource]:
        """The resources that it may write to. Empty: all of them."""
        return await _resources_of(key, info)


@strawberry.type(description="The result of createIntegrationKey.")
class CreateIntegrationKey:
    key: IntegrationKey | None = derived(lambda key: key, "The new key.")


@strawberry.type(description="The result of deleteIntegrationKey.")
class DeleteIntegrationKey:
    deleted: bool | None = derived(lambda deleted: deleted, "False when there was no such key.")


async def _resources_of(key: ApiKey, info: Info) -> list[Resource]:
    resources = info.context.repository.resources
    found = await resources.find([ResourceRef(uuid) for uuid in key.resource_ids])
    allowed = {row.key for row in found.values() if row}
    return [resource for resource in await resources.listed() if resource.key in allowed]


async def _ingest_keys(info: Info) -> list[ApiKey]:
    keys = await info.context.database.keys.listed(info.context.caller.account)
    return [key for key in keys if key.role is Role.INGEST and key.revoked_at is None]


@strawberry.type
class IntegrationKeyQueries:
    @resolver(list[IntegrationKeyMetadata | None] | None)
    async def get_integration_keys(
        self,
        info: Info,
        scope: Annotated[str | None, about("Only keys of this scope.")] = None,
        resource_uuid: Annotated[UUID | None, about("Only keys that may write to this resource.")] = None,
    ) -> list[ApiKey]:
        """The account's ingest keys. Needs an admin."""
        keys = await _ingest_keys(info) if (scope or _SCOPE.value).lower() == _SCOPE.value.lower() else []
        return [key for key in keys if not (resource_uuid and key.resource_ids) or resource_uuid in key.resource_ids]


@strawberry.type
class IntegrationKeyMutations:
    @resolver(CreateIntegrationKey | None)
    async def create_integration_key(
        self,
        info: Info,
        description: Annotated[str, about("What it is for.")],
        scope: Annotated[IntegrationKeyScope, about("Must be Ingestion.")],
        warehouse_ids: Annotated[list[UUID | None] | None, about("Limit it to these resources.")] = None,
    ) -> NewKey:
        """Make a key for the ingestion routes. Needs an admin. As any first key does, it closes an open server."""
        if scope is not _SCOPE:
            raise BadInput(f"only Ingestion is offered, not {scope.value}", "scope")
        if None in (warehouse_ids or ()):
            raise BadInput("must not hold null", "warehouseIds")
        resources = info.context.repository.resources
        uuids = [(await resources.save(ResourceRef(uuid), None)).uuid for uuid in dict.fromkeys(warehouse_ids or ())]
        return await info.context.database.keys.create(info.context.caller.account, Role.INGEST, description, uuids)

    @resolver(DeleteIntegrationKey | None)
    async def delete_integration_key(self, info: Info, key_id: Annotated[str, about("The key's id.")]) -> bool:
        """Revoke an ingest key. Needs an admin."""
        key = next((key for key in await _ingest_keys(info) if key.id == key_id), None)
        if key:
            await info.context.database.keys.revoke(key)
        return key is not None
