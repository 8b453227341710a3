"""The parts of an OpenLineage event that lineage needs. Producers send null for what they leave out."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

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
    masking: bool = False


class InputField(Identity):
    """Airflow leaves the dataset's name empty for a column that it cannot place."""

    namespace: Text = ""
    name: Text = ""
    field: FieldName = WHOLE
    transformations: list[Transformation] = []

    @property
    def is_placed(self) -> bool:
        return bool(self.namespace.strip() and self.name.strip())

    @property
    def kinds(self) -> set[str]:
        return {transformation.type.upper() for transformation in self.transformations}


class OutputField(Part):
    input_fields: list[InputField] = []
    transformation_type: str = ""  # deprecated: IDENTITY or MASKED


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
    lifecycle_state_change: str = ""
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
    processing_type: str = ""


class DbtConfig(Part):
    materialized: str = ""


class DbtModel(Part):
    config: DbtConfig = DbtConfig()


class DatasetType(Part):
    dataset_type: str = ""
    sub_type: str = ""

    @property
    def is_view(self) -> bool:
        return self.dataset_type.upper() == "VIEW" and self.sub_type.upper() != "MATERIALIZED"


class Tag(Part):
    key: str = ""
    value: str | bool | int | float = ""
    field: str = ""

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else str(self.value).lower()


class Tags(Part):
    tags: list[Tag] = []

    @property
    def named(self) -> list[Tag]:
        return [tag for tag in self.tags if tag.key.strip()]


class Sql(Part):
    query: str = ""
    dialect: str | None = None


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
    dataset_type: DatasetType = DatasetType()
    tags: Tags = Tags()
    sql: Sql | None = None
    deleted: SkipJsonSchema[list[str]] = []  # the names of the facets that are marked `_deleted`

    @model_validator(mode="before")
    @classmethod
    def _set_deleted_apart(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        kept = {name: facet for name, facet in given.items() if not (isinstance(facet, dict) and facet.get("_deleted"))}
        return {**kept, "deleted": [name for name in given if name not in kept]}


class Entity(Identity):
    """A job or a dataset."""

    facets: Facets = Facets()

    @property
    def is_dropped(self) -> bool:
        return self.facets.lifecycle_state_change.lifecycle_state_change.upper() == "DROP"


class ExtractionError(Part):
    failed_tasks: int = 0
    errors: list[Any] = []


class Ancestor(Part):
    job: Identity | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_nameless_job(cls, given: Any) -> Any:
        """Pass over a parent that a scheduler's template left unnamed, since the rest of the event is good."""
        job = given.get("job") if isinstance(given, dict) else None
        is_nameless = isinstance(job, dict) and not (job.get("namespace") and job.get("name"))
        return {**given, "job": None} if is_nameless else given


class Parent(Ancestor):
    run: Any = None
    root: Ancestor = Ancestor()


class RunFacets(Part):
    extraction_error: ExtractionError = ExtractionError()
    parent: Parent | None = Field(default=None, validation_alias=AliasChoices("parent", "parentRun"))
    # Taken as they come: an odd one must not cost the event its lineage.
    error_message: Any = None
    airflow: Any = None
    spark_application: Any = Field(default=None, alias="spark_applicationDetails")


class Run(Part):
    run_id: Text = ""
    facets: RunFacets = RunFacets()


class RunNews(Part):
    """The part of an event that differs from run to run."""

    event_type: str = ""
    event_time: Time | None = None
    run: Run | None = None

    @property
    def parent(self) -> Parent | None:
        return self.run.facets.parent if self.run else None

    @property
    def is_whole(self) -> bool:
        """False when its producer says that it could not read all that the run did."""
        error = self.run.facets.extraction_error if self.run else None
        return not (error and (error.failed_tasks or error.errors))


class Event(RunNews):
    job: Entity | None = None
    dataset: Entity | None = None
    inputs: list[Entity] = []
    outputs: list[Entity] = []

    @property
    def datasets(self) -> list[Entity]:
        return [*self.inputs, *self.outputs, *filter(None, [self.dataset])]

    def dataset_names(self) -> Iterator[Identity | Member]:
        """Yield every part of the event that names a dataset."""
        for entity in filter(None, [self.job, *self.datasets]):
            facets = entity.facets
            if entity is not self.job:
                yield entity
            if facets.column_lineage:
                yield from facets.column_lineage.dataset
                yield from (used for made in facets.column_lineage.fields.values() for used in made.input_fields)
            if facets.lineage:
                members: list[Member] = [*facets.lineage.entries]
                for lineage in (facets.lineage, *facets.lineage.entries):
                    members += [*lineage.inputs, *(used for made in lineage.fields.values() for used in made.inputs)]
                yield from (member for member in members if not member.is_job)

    @property
    def is_heartbeat(self) -> bool:
        """True when it says that the run goes on, without repeating its datasets."""
        if self.job and self.job.facets.job_type.processing_type.upper() in ("STREAMING", "SERVICE"):
            return not (self.inputs and self.outputs)
        return self.event_type.upper() == "RUNNING" and not self.datasets

    @model_validator(mode="after")
    def _is_about_something(self) -> Self:
        if not self.job and not (self.dataset and not self.inputs and not self.outputs):
            raise ValueError("an event needs a job, or a dataset alone")
        return self
