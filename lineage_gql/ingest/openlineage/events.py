"""The parts of an OpenLineage event that lineage needs. Producers send null for what they leave out."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from lineage_gql.model.validation import LenientModel, Name, Text, Time

WHOLE = "*"  # in the place of a field that is not named
FieldName = Annotated[Text, AfterValidator(lambda name: name if name.strip() else WHOLE)]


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
    field: FieldName = WHOLE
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
        uses = (used for field in self.fields.values() for used in field.input_fields)
        return any(used.field != WHOLE for used in self.dataset) or any("INDIRECT" in used.kinds for used in uses)


class Member(Part):
    """A source or a target in the facet `lineage`. A job with no name is the event's own."""

    type: Literal["DATASET", "JOB"] = "DATASET"
    namespace: Name | None = None
    name: Name | None = None
    field: FieldName = WHOLE
    transformations: list[Transformation] = []

    @property
    def is_job(self) -> bool:
        return self.type == "JOB"

    @property
    def identity(self) -> Identity:
        return Identity.model_construct(namespace=self.namespace, name=self.name)

    @model_validator(mode="after")
    def _is_named(self) -> Self:
        if not (self.namespace and self.name) and (self.namespace or self.name or not self.is_job):
            raise ValueError("needs a namespace and a name")
        return self


class LineageField(Part):
    inputs: list[Member] = []


class Lineage(Part):
    inputs: list[Member] = []
    fields: dict[str, LineageField] = {}


class LineageEntry(Member, Lineage):
    pass


class LineageFacet(Lineage):
    """A dataset's names its own sources. A job's has an entry for each target."""

    entries: list[LineageEntry] = []


class Lifecycle(Part):
    previous_identifier: Identity | None = None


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


class JobType(Part):
    integration: str = ""
    job_type: str = ""


class DbtConfig(Part):
    materialized: str = ""


class DbtModel(Part):
    config: DbtConfig = DbtConfig()


class Facets(Part):
    dbt_model: DbtModel = Field(default=DbtModel(), alias="dbt_model")
    job_type: JobType = JobType()
    schema_facet: Schema | None = Field(default=None, alias="schema")
    column_lineage: ColumnLineage | None = None
    ownership: Ownership | None = None
    symlinks: Symlinks = Symlinks()
    documentation: Documentation | None = None
    lineage: LineageFacet | None = None
    lifecycle_state_change: Lifecycle = Lifecycle()


class Entity(Identity):
    """A job or a dataset."""

    facets: Facets = Facets()


class ExtractionError(Part):
    failed_tasks: int = 0


class RunFacets(Part):
    extraction_error: ExtractionError = ExtractionError()


class Run(Part):
    facets: RunFacets = RunFacets()


class Event(Part):
    event_time: Time | None = None
    run: Run | None = None
    job: Entity | None = None
    dataset: Entity | None = None
    inputs: list[Entity] = []
    outputs: list[Entity] = []

    @property
    def datasets(self) -> list[Entity]:
        return [*self.inputs, *self.outputs, *filter(None, [self.dataset])]

    @property
    def is_whole(self) -> bool:
        """False when its producer says that it could not read all that the run did."""
        return not (self.run and self.run.facets.extraction_error.failed_tasks)

    @model_validator(mode="after")
    def _is_about_something(self) -> Self:
        if not self.job and not (self.dataset and not self.inputs and not self.outputs):
            raise ValueError("an event needs a job, or a dataset alone")
        return self
