"""Monte Carlo's types for the jobs of a node or an edge. Those of particular tools are never returned here."""

from enum import Enum
from typing import Annotated, Any

import strawberry

from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.monte_carlo.placeholders import NEVER_RETURNED, never_returned_enum
from lineage_gql.server.graphql.scalars import DateTime


@strawberry.enum(description="The tool that runs a job. It is always UNKNOWN here.")
class LineageNodeJobType(Enum):
    UNKNOWN = "UNKNOWN"


@strawberry.enum(description="Whether a node is a job's source or its destination.")
class LineageNodeJobDirectionType(Enum):
    source = "source"
    dest = "dest"


@strawberry.enum(description="A tool that builds tables.")
class ModelExecutionTypes(Enum):
    DBT = "DBT"


InformaticaActivityType: Any = never_returned_enum("InformaticaActivityType", "UNKNOWN")


@strawberry.type
class Named:
    display_name: str | None = described("The job's name.")
    mcon: str | None = described("The job's MCON.")


@strawberry.type
class Run(Named):
    status: str | None = described("How its last run ended.")
    last_run_finished_at: DateTime | None = described("When its last run ended.")


@strawberry.type
class RunInResource(Run):
    resource_name: str | None = described("The name of the tool that runs it.")


@strawberry.type
class TaskRun(RunInResource):
    task_id: str | None = described("The task within the job.")


@strawberry.type(description="A job, with how its last run went.")
class LineageBaseJobAttributes(Run):
    pass


@strawberry.type(description=NEVER_RETURNED)
class LineageAirflowJobAttributes(TaskRun):
    dag_id: str = described("The DAG.")


@strawberry.type(description=NEVER_RETURNED)
class LineageDatabricksJobAttributes(TaskRun):
    job_id: str = described("The Databricks job.")


@strawberry.type(description=NEVER_RETURNED)
class LineageAzureDataFactoryJobAttributes(TaskRun):
    job_id: str = described("The pipeline.")


@strawberry.type(description=NEVER_RETURNED)
class LineageKafkaConnectorJobAttributes(Named):
    job_id: str = described("The connector.")
    external_origin_id: str | None = described("Where the connector runs.")
    external_cluster_id: str | None = described("Its Kafka cluster.")


@strawberry.type(description=NEVER_RETURNED)
class LineageDbtJobAttributes(Named):
    job_uuid: str = described("The dbt job.")
    resource_id: str | None = described("Its resource.")


@strawberry.type(description=NEVER_RETURNED)
class LineageInformaticaJobAttributes:
    resource_name: str | None = described("The name of the tool that runs it.")
    mcon: str | None = described("The job's MCON.")
    informatica_activity_type: InformaticaActivityType | None = described("The kind of activity.")
    task_flow_id: str | None = described("The task flow.")
    task_flow_name: str | None = described("The task flow's name.")
    task_id: str | None = described("The task.")
    task_name: str | None = described("The task's name.")
    status: str | None = described("How its last run ended.")
    last_run_finished_at: DateTime | None = described("When its last run ended.")


@strawberry.type(description=NEVER_RETURNED)
class LineageFivetranJobAttributes(RunInResource):
    connector_id: str = described("The connector.")
    service: str = described("What it reads from.")
    connector_schema: str | None = described("The schema it writes.")
    resource_id: str | None = described("Its resource.")
    sync_state: str | None = described("Whether it is syncing.")
    setup_state: str | None = described("Whether it is set up.")
    update_state: str | None = described("Whether it is on schedule.")


@strawberry.type(description=NEVER_RETURNED)
class LineageMulesoftJobAttributes(RunInResource):
    resource_id: str | None = described("Its resource.")
    application_name: str | None = described("The application.")


@strawberry.type(description=NEVER_RETURNED)
class LineageSalesforceDataCloudJobAttributes(Run):
    object_type: str | None = described("The kind of job.")


LineageJobAttributes = Annotated[
    LineageBaseJobAttributes
    | LineageAirflowJobAttributes
    | LineageDatabricksJobAttributes
    | LineageKafkaConnectorJobAttributes
    | LineageDbtJobAttributes
    | LineageInformaticaJobAttributes
    | LineageAzureDataFactoryJobAttributes
    | LineageFivetranJobAttributes
    | LineageMulesoftJobAttributes
    | LineageSalesforceDataCloudJobAttributes,
    strawberry.union("LineageJobAttributes", description="Always LineageBaseJobAttributes here."),
]


@strawberry.type(description="A job that reads one node and writes another.")
class LineageEdgeJob:
    job_type: LineageNodeJobType = described("The tool that runs the job.")
    job_attributes: LineageJobAttributes = described("What is known of it.")


@strawberry.type(description="A job that reads or writes a node.")
class LineageNodeJob(LineageEdgeJob):
    direction: LineageNodeJobDirectionType = described("Whether it reads or writes the node.")
