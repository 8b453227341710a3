"""The caller's account, with its warehouses and its keys for ingestion."""

from enum import Enum
from typing import Annotated, Any

import strawberry
from strawberry import ID, Parent

from lineage_gql.errors import BadInput, NotFound
from lineage_gql.model import entities
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.entities import DEFAULT_NAME
from lineage_gql.model.kinds import Role
from lineage_gql.model.node_types import is_bi_tool
from lineage_gql.model.people import ApiKey
from lineage_gql.repository.keys import NewKey
from lineage_gql.server.access import Caller
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, always_null, constant, derived, described, resolver, result_of
from lineage_gql.server.graphql.monte_carlo.paging import opaque
from lineage_gql.server.graphql.monte_carlo.placeholders import never_returned_enum
from lineage_gql.server.graphql.monte_carlo.placeholders.tables import UncollectedWarehouse
from lineage_gql.server.graphql.scalars import UUID, DateTime

_UPDATED = "When its name or type last changed, or another resource was merged into it. At first, its createdTime."


@strawberry.enum(description="A warehouse's kind.")
class WarehouseModelConnectionType(Enum):
    BIGQUERY = "bigquery"
    CLICKHOUSE = "clickhouse"
    CUSTOM_INTEGRATION = "custom_integration"
    DATA_LAKE = "data_lake"
    DB2 = "db2"
    DREMIO = "dremio"
    MYSQL = "mysql"
    ORACLE = "oracle"
    REDSHIFT = "redshift"
    SNOWFLAKE = "snowflake"
    TERADATA = "teradata"
    TRANSACTIONAL_DB = "transactional_db"


def _connection_type(resource: entities.Resource) -> WarehouseModelConnectionType:
    kinds = WarehouseModelConnectionType
    return kinds.__members__.get((resource.type or "").upper().replace("-", "_"), kinds.CUSTOM_INTEGRATION)


@strawberry.type
class _Identified:
    id: ID = derived(lambda resource: opaque("Resource", resource.uuid), "An opaque, stable id.")
    uuid: UUID = described("As in its nodes' MCONs.")


@strawberry.type(description="A resource whose type is a BI tool.")
class BiContainer(_Identified):
    name: str | None = described("Its name, else its UUID.")


@strawberry.type(description="A resource that is not a BI tool.")
class Warehouse(_Identified, UncollectedWarehouse):
    name: str | None = described("Its name, else its UUID.")
    connection_type: WarehouseModelConnectionType = derived(
        _connection_type, "From its resource's type. CUSTOM_INTEGRATION where that is unknown or none of these."
    )
    created_time: DateTime = derived("created_at", "When it was first named.")
    created_on: DateTime = derived("created_at", "The same as createdTime.")
    updated_time: DateTime = derived("updated_at", _UPDATED)


@strawberry.type(description="A warehouse or a tool.")
class Resource(_Identified):
    name: str = described("Its name, else its UUID.")
    type: str | None = described("Its kind, such as snowflake.")
    is_default: bool = derived(
        lambda resource: DEFAULT_NAME in (resource.name, *resource.aliases), "Whether a write that names none means it."
    )
    is_user_provided: bool = constant(True, "Always true: no collector makes resources here.")
    created_time: DateTime | None = derived("created_at", "When it was first named.")
    last_update_time: DateTime | None = derived("updated_at", _UPDATED)


async def _resources(info: Info, bi: bool) -> list[entities.Resource]:
    return [found for found in await info.context.repository.resources.listed() if is_bi_tool(found.type or "") == bi]


@strawberry.type(description="A tenant.")
class Account:
    id: ID = derived(lambda account: opaque("Account", account.uuid), "An opaque, stable id.")
    uuid: UUID = described("As in its nodes' MCONs.")
    name: str | None = described("As given to `lineage-gql keys create --account`.")

    @resolver(list[Warehouse])
    async def warehouses(self, info: Info) -> list[entities.Resource]:
        """Its resources that are not BI tools."""
        return await _resources(info, bi=False)

    @resolver(list[BiContainer])
    async def bi(self, info: Info) -> list[entities.Resource]:
        """Its resources whose type is a BI tool, such as looker or tableau."""
        return await _resources(info, bi=True)


@strawberry.enum(description="How far a user is in signing up.")
class UserModelState(Enum):
    NOT_AVAILABLE = "NOT_AVAILABLE"


UserModelPersona: Any = never_returned_enum("UserModelPersona", "AI_ENGINEER")
UserModelDeleteReason: Any = never_returned_enum("UserModelDeleteReason", "DELETED_BY_USER")


def _email(caller: Caller) -> str:
    return caller.person.name if caller.person and "@" in caller.person.name else ""


@strawberry.type(description="The caller: a key, or a person who has signed in.")
class User:
    id: ID = derived(
        lambda caller: opaque("User", caller.person.subject if caller.person else caller.key_id or ""), "An opaque id."
    )
    email: str = derived(_email, "The person's address. Empty for a key that is nobody's own.")
    first_name: str | None = always_null("first name")
    last_name: str | None = always_null("last name")
    account: Account | None = described("The caller's account.")
    cognito_user_id: str = constant("", "Always empty: there is no Cognito here.")
    state: UserModelState = constant(UserModelState.NOT_AVAILABLE, "Always NOT_AVAILABLE: nobody signs up here.")
    role: str | None = described("The caller's role.")
    token_id: str | None = derived("key_id", "The key's id.")
    display_name: str | None = derived("name", "The person's or the key's name.")
    persona: UserModelPersona | None = always_null("persona")
    is_sso: bool = derived("is_signed_in", "Whether the caller has signed in, and sent no key.")
    sso_groups: list[str] | None = always_null("list of a person's groups")
    sso_groups_updated_at: DateTime | None = always_null("list of a person's groups")
    is_deleted: bool = constant(False, "Always false: a revoked key cannot call.")
    deleted_at: DateTime | None = always_null("deleted caller")
    delete_reason: UserModelDeleteReason | None = always_null("deleted caller")
    invalidated_at: DateTime | None = always_null("deleted caller")

    @resolver(DateTime)
    @staticmethod
    async def created_on(caller: Parent[Caller], info: Info) -> int:
        """When the key was made. An error for a caller that sent none."""
        for key in await info.context.database.keys.listed(caller.account):
            if key.id == caller.key_id:
                return key.created_at
        raise NotFound("createdOn: this caller has no key")


@strawberry.type
class AccountQueries:
    @resolver(User | None)
    def get_user(self, info: Info) -> Caller:
        """The caller and their account."""
        return info.context.caller

    @resolver(list[Warehouse])
    async def get_warehouses(self, info: Info) -> list[entities.Resource]:
        """The resources that are not BI tools."""
        return await _resources(info, bi=False)

    @resolver(list[Resource | None] | None)
    async def get_resources(self, info: Info) -> list[entities.Resource]:
        """Every warehouse and tool, by name."""
        return await info.context.repository.resources.listed()


@strawberry.type
class AccountMutations:
    @resolver(result_of("createOrUpdateResource", "resource", Resource, "The resource as stored."))
    async def create_or_update_resource(
        self,
        info: Info,
        is_default: Annotated[bool | None, about("Cannot be changed: the default is the one named `default`.")] = None,
        name: Annotated[str | None, about("Its name. An earlier one stays as an alias.")] = None,
        type: Annotated[str | None, about("Its kind, such as snowflake.")] = None,
        uuid: Annotated[UUID | None, about("Its id. Left out, it is made from the name.")] = None,
    ) -> entities.Resource:
        """Make a resource, or change its name or type."""
        if not (name or uuid):
            raise BadInput("give name or uuid")
        if is_default is not None and is_default != (name == DEFAULT_NAME):
            raise BadInput(
                "the default resource is always the one named `default`; alias that name instead", "isDefault"
            )
        return await info.context.repository.resources.save(ResourceRef(uuid, name or None), type)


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
    created_time: DateTime | None = derived("created_at", "When it was made.")
    created_by: User | None = always_null("person behind a key")

    @resolver(list[Warehouse | None] | None)
    @staticmethod
    async def warehouses(key: Parent[ApiKey], info: Info) -> list[entities.Resource]:
        """The resources that it may write to. Empty: all of them."""
        resources = info.context.repository.resources
        found = await resources.find([ResourceRef(uuid) for uuid in key.resource_ids])
        allowed = {row.key for row in found.values() if row}
        return [resource for resource in await resources.listed() if resource.key in allowed]


async def _ingest_keys(info: Info) -> list[ApiKey]:
    keys = await info.context.database.keys.listed(info.context.caller.account)
    return [key for key in keys if key.role is Role.INGEST and key.revoked_at is None]


@strawberry.type
class KeyQueries:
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
class KeyMutations:
    @resolver(result_of("createIntegrationKey", "key", IntegrationKey, "The new key."))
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
        uuids = [await resources.for_key(ResourceRef(uuid)) for uuid in dict.fromkeys(warehouse_ids or ())]
        return await info.context.database.keys.create(info.context.caller.account, Role.INGEST, description, uuids)

    @resolver(result_of("deleteIntegrationKey", "deleted", bool, "False when there was no such key."))
    async def delete_integration_key(self, info: Info, key_id: Annotated[str, about("The key's id.")]) -> bool:
        """Revoke an ingest key. Needs an admin."""
        key = next((key for key in await _ingest_keys(info) if key.id == key_id), None)
        if key:
            await info.context.database.keys.revoke(key)
        return key is not None
