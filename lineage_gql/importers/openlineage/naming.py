"""Which node an OpenLineage name means. A namespace is a resource."""

import re

from lineage_gql.importers.openlineage.events import Event, Identity
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.names import TableName, unquoted, without_decorator, without_partition_folders

_FILE_STORES = {"file", "s3", "s3a", "s3n", "gs", "hdfs", "dbfs", "abfs", "abfss", "wasb", "wasbs", "ftp", "sftp"}
_DOCUMENT_STORES = {"box", "filenet", "mssharepoint"}
_BROKERS = {"kafka", "pubsub", "kinesis", "pulsar"}
_DOTTED_DATABASES = {"bigquery", "oracle"}  # a project or a service may be named for a domain
_PART = re.compile(r'(?:"[^"]+"|\[[^][]+]|`[^`]+`)(?![^.])|(?:\\[.\\]|[^.])+')
_ESCAPE = re.compile(r"\\([.\\])")


def job_ref(job: Identity) -> NodeRef:
    return NodeRef(ResourceRef.parse(job.namespace), "job", job.name)


def scheme_of(dataset: Identity) -> str:
    return dataset.namespace.partition(":")[0].lower()


def dataset_ref(dataset: Identity, is_table: bool = False) -> NodeRef:
    """Return the node that a dataset is, or is a partition of."""
    ref, scheme = _literal_ref(dataset, is_table), scheme_of(dataset)
    if scheme in _DOCUMENT_STORES and not is_table:
        return NodeRef(ref.resource, "file", dataset.name)
    if scheme == "inmemory":
        return NodeRef(ref.resource, "dataset", dataset.name)
    if scheme not in _FILE_STORES | _BROKERS and (table := _table_name(scheme, dataset.name)):
        ref = NodeRef.of(ref.resource, "table", table.object_id)
    if ref.object_type == "file":
        return ref._replace(object_id=without_partition_folders(ref.object_id))
    return ref._replace(object_id=without_decorator(ref.object_id)) if scheme == "bigquery" else ref


def former_refs(dataset: Identity, is_table: bool = False) -> list[NodeRef]:
    """Return the node under which 0.1 stored a dataset, if that is another."""
    literal = _literal_ref(dataset, is_table)
    return [] if literal == dataset_ref(dataset, is_table) or scheme_of(dataset) == "inmemory" else [literal]


def scope_memory(event: Event) -> None:
    """Name in-memory datasets for the process that holds them: the job's parent, or else the job."""
    holder = event.parent.job if event.parent and event.parent.job else event.job
    for dataset in event.dataset_names():
        if holder and dataset.name and (dataset.namespace or "").lower().startswith("inmemory:"):
            dataset.name = f"{holder.namespace}/{holder.name}/{dataset.name}"


def _literal_ref(dataset: Identity, is_table: bool) -> NodeRef:
    """Read a name by its plain shape. 0.1 stored every dataset so, and `former_refs` relies on that."""
    resource, name, scheme = ResourceRef.parse(dataset.namespace), dataset.name, scheme_of(dataset)
    if dataset.namespace.startswith("arn:aws:glue:") and name.startswith("table/"):
        return NodeRef.of(resource, "table", name.removeprefix("table/").replace("/", "."))
    if scheme in _BROKERS:
        return NodeRef(resource, "topic", name)
    if not is_table and (scheme in _FILE_STORES or "/" in name or "\\" in name):
        return NodeRef(resource, "file", name)
    if is_table or re.fullmatch(r"[^.]+(\.[^.]+){1,2}", name):
        return NodeRef.of(resource, "table", TableName.parse(unquoted(name)).object_id)
    return NodeRef(resource, "dataset", name)


def _table_name(scheme: str, name: str) -> TableName | None:
    """Read a table's name whose parts are not simply what lies between its dots."""
    if scheme == "azurecosmos" and (collection := name.removeprefix("/").removeprefix("colls/")):
        return TableName(None, None, collection)
    if scheme == "azurekusto" and re.fullmatch("[^/]+/[^/]+", name):
        return TableName(None, *name.split("/"))
    written = _PART.findall(unquoted(name) if scheme == "bigquery" else name)
    if any(unquoted(part) == part and re.search(r"[/\\]", _ESCAPE.sub("", part)) for part in written):
        return None  # a path
    parts = [_ESCAPE.sub(r"\1", unquoted(part)) for part in written]
    if len(parts) > 3 and scheme in _DOTTED_DATABASES:
        return TableName(".".join(parts[:-2]), parts[-2], parts[-1])
    if len(parts) not in (2, 3) or not any(re.search(r"[./\\]", part) for part in parts):
        return None
    return TableName(parts[0] if len(parts) == 3 else None, parts[-2], parts[-1])
