"""Properties on their own. They are the same ones that the node mutation writes."""

from enum import Enum
from typing import Annotated

import strawberry
from strawberry import ID

from lineage_gql.errors import BadInput, quoted
from lineage_gql.model.entities import Node, Property, PropertyOfNode
from lineage_gql.model.paging import Page
from lineage_gql.server.graphql.context import Context, Info
from lineage_gql.server.graphql.declare import about, always_null, derived, described, optional, resolver, result_of
from lineage_gql.server.graphql.monte_carlo import paging
from lineage_gql.server.graphql.monte_carlo.paging import After, Connection, First, Offset
from lineage_gql.server.graphql.scalars import JSONString

_MCON, _NAME, _VALUE = "The node's MCON.", "The property's name.", "The property's value."
_STORED = "The properties as stored."
_DEFAULT_TEXTS = 100
_Limit = Annotated[int | None, about("The most on this page.")]
_Holding = Annotated[str | None, about("Only those that hold this, in any letter case.")]
_SOURCE, _DEFAULT_SOURCE = "Where it came from, such as dashboard or dbt.", "dashboard"


@strawberry.enum(name="ObjectPropertyModelPropertySourceType", description="Where a property came from.")
class PropertySource(Enum):
    COLLECTION = "collection"
    DASHBOARD = "dashboard"
    DATA_PRODUCT = "data_product"
    DBT = "dbt"
    DOMAIN = "domain"
    INGEST = "ingest"
    LINEAGE_API = "lineage_api"
    TAGS_COLLECTION = "tags_collection"
    USE_CASE = "use_case"


def _source(given: str | None) -> str:
    if source := PropertySource.__members__.get((given or _DEFAULT_SOURCE).upper()):
        return source.value
    known = ", ".join(source.value for source in PropertySource)
    raise BadInput(f"{quoted(given or '')} is not one of {known}", "propertySourceType")


def _stored_source(fact: Property) -> PropertySource:
    return PropertySource.__members__.get((fact.source or "").upper(), PropertySource.LINEAGE_API)


@strawberry.type(description="A named value on a node.")
class ObjectProperty:
    id: ID = derived(
        lambda p: paging.opaque("Property", f"{p.node.node_id}:{p.fact.property_name}"), "An opaque, stable id."
    )
    mcon_id: str = derived("node.mcon", _MCON)
    property_name: str = derived("fact.property_name", _NAME)
    property_value: str | None = derived("fact.property_value", _VALUE)
    property_source_type: PropertySource = derived(lambda p: _stored_source(p.fact), "Where it came from.")
    property_source: str | None = always_null("finer record of a property's source")
    property_extra: JSONString | None = always_null("extra data on a property")


ObjectPropertyConnection = paging.connection_type(ObjectProperty, "property", "properties")


@strawberry.input(description="A property to set.")
class InputObjectProperty:
    mcon_id: str = described(_MCON)
    property_name: str = described(_NAME)
    property_value: str | None = optional(_VALUE)
    property_source_type: str | None = optional(_SOURCE, _DEFAULT_SOURCE)


@strawberry.type(description="A page of the names of properties.")
class PropertyNames:
    property_names: list[str | None] | None = derived(lambda names: names, "In order.")


@strawberry.type(description="A page of the values of properties.")
class PropertyValues:
    property_values: list[str | None] | None = derived(lambda values: values, "In order.")


async def _texts(
    info: Info, column: str, name: str | None, holding: str | None, limit: int | None, offset: int | None
) -> list[str]:
    repository = info.context.repository
    page = paging.checked_page(limit, offset, repository.settings, _DEFAULT_TEXTS)
    return await repository.search.property_texts(column, name, holding or "", page)


async def properties_of(context: Context, node: Node) -> list[PropertyOfNode]:
    return [PropertyOfNode(node, fact) for fact in (await context.details(node)).properties]


@strawberry.type
class PropertyQueries:
    @resolver(ObjectPropertyConnection | None)
    async def get_object_properties(
        self,
        info: Info,
        offset: Offset = None,
        after: After = None,
        first: First = None,
        mcon_id: Annotated[str | None, about("Only this node's.")] = None,
    ) -> Connection:
        """A node's properties, or all of the account's."""
        repository = info.context.repository
        size = paging.page_size(first, repository.settings)
        start = paging.first_index(after, offset, repository.settings)
        if mcon_id is None:
            found = await repository.search.properties(Page(size + 1, start))
        else:
            [node] = await repository.finder.all_by_mcon([mcon_id], "mconId")
            found = (await properties_of(info.context, node))[start:]
        return paging.numbered(found, size, start)

    @resolver(PropertyNames | None)
    async def get_object_property_names(
        self, info: Info, limit: _Limit = _DEFAULT_TEXTS, offset: Offset = 0, search_string: _Holding = None
    ) -> list[str]:
        """The different names of the account's properties."""
        return await _texts(info, "name", None, search_string, limit, offset)

    @resolver(PropertyValues | None)
    async def get_object_property_values(
        self,
        info: Info,
        limit: _Limit = _DEFAULT_TEXTS,
        offset: Offset = 0,
        property_name: Annotated[str | None, about("Only of the properties with this name.")] = None,
        search_string: _Holding = None,
    ) -> list[str]:
        """The different values of the account's properties."""
        return await _texts(info, "value", property_name, search_string, limit, offset)


@strawberry.type
class PropertyMutations:
    @resolver(result_of("createOrUpdateObjectProperty", "object_property", ObjectProperty, "The property as stored."))
    async def create_or_update_object_property(
        self,
        info: Info,
        mcon_id: Annotated[str, about(_MCON)],
        property_name: Annotated[str, about(_NAME)],
        property_source_type: Annotated[str | None, about(_SOURCE)] = _DEFAULT_SOURCE,
        property_value: Annotated[str | None, about(_VALUE)] = None,
    ) -> PropertyOfNode:
        """Set a property on a node that exists. It lasts as long as the node."""
        fact = Property(property_name, property_value, _source(property_source_type))
        [stored] = await info.context.repository.properties.put([(mcon_id, fact)])
        return stored

    @resolver(
        result_of("bulkCreateOrUpdateObjectProperties", "object_properties", list[ObjectProperty | None], _STORED)
    )
    async def bulk_create_or_update_object_properties(
        self, info: Info, input_object_properties: Annotated[list[InputObjectProperty | None], about("What to set.")]
    ) -> list[PropertyOfNode]:
        """Set many properties in one transaction."""
        given = [
            (p.mcon_id, Property(p.property_name, p.property_value, _source(p.property_source_type)))
            for p in filter(None, input_object_properties)
        ]
        return await info.context.repository.properties.put(given)

    @resolver(result_of("deleteObjectProperty", "success", bool, "False when the node had no such property."))
    async def delete_object_property(
        self,
        info: Info,
        mcon_id: Annotated[str, about(_MCON)],
        property_name: Annotated[str, about(_NAME)],
        property_source_type: Annotated[
            str | None, about("Delete it only where it came from there. `dashboard` means from anywhere.")
        ] = _DEFAULT_SOURCE,
    ) -> bool:
        """Remove a property from a node."""
        source = _source(property_source_type)
        only_source = None if source == _DEFAULT_SOURCE else source
        properties = info.context.repository.properties
        return await properties.delete(mcon_id, property_name, only_source, PropertySource.LINEAGE_API.value)
