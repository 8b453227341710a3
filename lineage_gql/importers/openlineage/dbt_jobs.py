"""What dbt-ol's jobs are, so that impact can tell a model's own run, or a test, from a consumer."""

from lineage_gql.importers.openlineage.events import Entity, Event
from lineage_gql.model.entities import EPHEMERAL
from lineage_gql.model.node_types import DBT_MODEL_RUN, DBT_SEED_RUN, DBT_TEST_RUN

_KINDS = {"MODEL": DBT_MODEL_RUN, "SNAPSHOT": DBT_MODEL_RUN, "SEED": DBT_SEED_RUN, "TEST": DBT_TEST_RUN}


def table_type(entity: Entity) -> str | None:
    """Mark a job that runs a dbt model, snapshot, seed or test, and the table made up for an ephemeral model."""
    is_ephemeral = entity.facets.dbt_model.config.materialized == EPHEMERAL
    return _KINDS.get(_dbt_job_type(entity), EPHEMERAL if is_ephemeral else None)


def is_bare_statement(event: Event) -> bool:
    """Say whether an event only logs one of the statements, such as a rename, by which dbt builds a model."""
    return event.job is not None and _dbt_job_type(event.job) == "SQL" and not event.datasets


def _dbt_job_type(job: Entity) -> str:
    facet = job.facets.job_type
    return facet.job_type.upper() if facet.integration.upper() == "DBT" else ""
