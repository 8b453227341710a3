"""The sample that `serve --demo` shows: examples/shop as dbt compiled it, between two Airflow jobs."""

from pathlib import Path

import orjson

from lineage_gql.ingest.dbt import artifacts, project
from lineage_gql.ingest.openlineage.batches import add_event
from lineage_gql.model.batch import Batch, ResourceRef
from lineage_gql.settings import Settings

FOLDER = Path(__file__).parent


def demo_batches(settings: Settings) -> list[Batch]:
    manifest, catalog, events = (
        orjson.loads((FOLDER / f"{name}.json").read_bytes()) for name in ("manifest", "catalog", "events")
    )
    warehouse = ResourceRef(name="warehouse")
    shop = project.read_project(artifacts.read_manifest(manifest), artifacts.read_catalog(catalog))
    extracted = project.extract(shop, warehouse)
    for event in events:
        add_event(extracted, event, settings)
    return extracted.batches
