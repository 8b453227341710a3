"""Which node an OpenLineage name means. A namespace is a resource."""

import re

from lineage_gql.ingest.openlineage.events import Identity
from lineage_gql.ingest.quoting import unquoted
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.names import TableName

_FILE_STORES = {"file", "s3", "s3a", "s3n", "gs", "hdfs", "dbfs", "abfs", "abfss", "wasb", "wasbs", "ftp", "sftp"}
_BROKERS = {"kafka", "pubsub", "kinesis", "pulsar"}


def job_ref(job: Identity) -> NodeRef:
    return NodeRef(ResourceRef.parse(job.namespace), "job", job.name)


def dataset_ref(dataset: Identity, is_table: bool = False) -> NodeRef:
    resource, name = ResourceRef.parse(dataset.namespace), dataset.name
    scheme = dataset.namespace.partition(":")[0].lower()
    if dataset.namespace.startswith("arn:aws:glue:") and name.startswith("table/"):
        return NodeRef.of(resource, "table", name.removeprefix("table/").replace("/", "."))
    if scheme in _BROKERS:
        return NodeRef(resource, "topic", name)
    if not is_table and (scheme in _FILE_STORES or "/" in name or "\\" in name):
        return NodeRef(resource, "file", name)
    if is_table or re.fullmatch(r"[^.]+(\.[^.]+){1,2}", name):
        return NodeRef.of(resource, "table", TableName.parse(unquoted(name)).object_id)
    return NodeRef(resource, "dataset", name)
