"""Monte Carlo's types for the jobs of a node or an edge. Those of particular tools are never returned here."""

from enum import Enum
from functools import reduce
from operator import or_
from typing import Annotated, Any

import strawberry

from lineage_gql.server.graphql.declare import described
from lineage_gql.server.graphql.monte_carlo.placeholders import never_returned, never_returned_enum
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


@strawberry.type(description="A job, with how its last run went.")
class LineageBaseJobAttributes:
    display_name: str | None = described("The job's name.")
    mcon: str | None = described("The job's MCON.")
    status: str | None = described("How its last run ended.")
    last_run_finished_at: DateTime | None = described("When its last run ended.")


_NAMED = {"displayName mcon": str | None}
_LAST_RUN = {"status": str | None, "lastRunFinishedAt": DateTime | None}
_TASK = _NAMED | _LAST_RUN | {"resourceName taskId": str | None}
_FIELDS_BY_TOOL: dict[str, dict[str, Any]] = {
    "Airflow": _TASK | {"dagId": str},
    "Databricks": _TASK | {"jobId": str},
    "KafkaConnector": _NAMED | {"jobId": str, "externalOriginId externalClusterId": str | None},
    "Dbt": _NAMED | {"jobUuid": str, "resourceId": str | None},
    "Informatica": {
        "resourceName mcon taskFlowId taskFlowName taskId taskName": str | None,
        "informaticaActivityType": InformaticaActivityType | None,
        **_LAST_RUN,
    },
    "AzureDataFactory": _TASK | {"jobId": str},
    "Fivetran": {
        **_NAMED,
        **_LAST_RUN,
        "connectorId service": str,
        "resourceName connectorSchema resourceId syncState setupState updateState": str | None,
    },
    "Mulesoft": _NAMED | _LAST_RUN | {"resourceName resourceId applicationName": str | None},
    "SalesforceDataCloud": _NAMED | _LAST_RUN | {"objectType": str | None},
}
_OF_TOOLS = [never_returned(f"Lineage{tool}JobAttributes", fields) for tool, fields in _FIELDS_BY_TOOL.items()]
LineageJobAttributes: Any = Annotated[
    reduce(or_, _OF_TOOLS, LineageBaseJobAttributes),
    strawberry.union("LineageJobAttributes", description="Always LineageBaseJobAttributes here."),
]


@strawberry.type(description="A job that reads one node and writes another.")
class LineageEdgeJob:
    job_type: LineageNodeJobType = described("The tool that runs the job.")
    job_attributes: LineageJobAttributes = described("What is known of it.")


@strawberry.type(description="A job that reads or writes a node.")
class LineageNodeJob(LineageEdgeJob):
    direction: LineageNodeJobDirectionType = described("Whether it reads or writes the node.")
