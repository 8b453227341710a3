"""The parts of an OpenLineage event that lineage needs. Producers send null for what they leave out."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from lineage_gql.model.validation import LenientModel, Name, Text, Time


class Part(LenientModel):
    model_config = ConfigDict(alias_generator=to_camel)


class Identity(Part):
    namespace: Name
    name: Name


class SchemaField(Part):
    name: str
    type: str | None = None
    description: str | None = None
    fields: list["SchemaField"] = []


class Schema(Part):
    fields: list[SchemaField] = []


class Transformation(Part):
    type: str = "DIRECT"
    subtype: str = ""


class InputField(Identity):
    field: Annotated[Text, AfterValidator(lambda name: name if name.strip() else "*")] = "*"  # "*": not said
    transformations: list[Transformation] = []

    @property
    def kinds(self) -> set[str]:
        return {transformation.type.upper() for transformation in self.transformations}


class OutputField(Part):
    input_fields: list[InputField] = []


class ColumnLineage(Part):
    fields: dict[str, OutputField] = {}
    dataset: list[InputField] = []

    @property
    def reports_indirect_use(self) -> bool:
        return bool(self.dataset) or any("INDIRECT" in i.kinds for f in self.fields.values() for i in f.input_fields)


class Owner(Part):
    name: str = ""


class Ownership(Part):
    owners: list[Owner] = []


class Symlink(Identity):
    type: str = ""


class Symlinks(Part):
    identifiers: list[Symlink] = []


class Documentation(Part):
    description: str = ""


class Facets(Part):
    schema_facet: Schema | None = Field(default=None, alias="schema")
    column_lineage: ColumnLineage | None = None
    ownership: Ownership | None = None
    symlinks: Symlinks = Symlinks()
    documentation: Documentation | None = None
    lineage: Any = None


class Entity(Identity):
    """A job or a dataset."""

    facets: Facets = Facets()


class Event(Part):
    event_time: Time | None = None
    run: dict[str, Any] | None = None
    job: Entity | None = None
    dataset: Entity | None = None
    inputs: list[Entity] = []
    outputs: list[Entity] = []

    @model_validator(mode="after")
    def _is_about_something(self) -> Self:
        if not self.job and not (self.dataset and not self.inputs and not self.outputs):
            raise ValueError("an event needs a job, or a dataset alone")
        return self
