"""The nodes that the asset references of an ETL or BI push mean."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lineage_gql import mcon
from lineage_gql.errors import BadInput, quoted
from lineage_gql.importers.openlineage.events import Identity
from lineage_gql.importers.openlineage.naming import dataset_ref
from lineage_gql.importers.push.tool_bodies import (
    AssetReference,
    BiMetadataBody,
    EtlMetadataBody,
    ReadsAndWrites,
    ToolBody,
)
from lineage_gql.model.batch import NodeRef, ResourceRef
from lineage_gql.model.entities import Node
from lineage_gql.model.names import TableName
from lineage_gql.model.node_types import JOB, TASK

UNRESOLVED = "unresolved"  # the resource of the assets that a push names, and that no other resource has

_QUOTES = re.compile(r'["`\[\]]')
_MOST_LISTED = 10


def references_in(body: ToolBody) -> Iterator[AssetReference]:
    if isinstance(body, BiMetadataBody):
        yield from (reference for asset in body.events for reference in asset.inputs)
        return
    if isinstance(body, EtlMetadataBody):
        steps: list[ReadsAndWrites] = [
            step for event in body.events for step in (event.etl_asset, *event.etl_asset.tasks)
        ]
    else:
        steps = [step for run in body.events for step in (run, *run.task_runs)]
    yield from (reference for step in steps for reference in (*step.inputs, *step.outputs))


def name_to_look_up(reference: AssetReference) -> str | None:
    name = reference.fully_qualified_name
    if reference.mcon or not name or _location(name):
        return None
    return (_QUOTES.sub("", name).strip() or name) if _is_relation(reference) else name


def may_be_meant(node: Node) -> bool:
    return node.object_type not in (JOB, TASK)


class References:
    """Links a name to every stored asset that it may mean, since a wrong guess would leave a dependant out."""

    def __init__(
        self, account_id: str, stored: Mapping[str, Sequence[Node]], fallback: ResourceRef, fallback_id: str
    ) -> None:
        self._account_id = account_id
        self._stored = stored
        self._fallback = fallback
        self._fallback_id = fallback_id
        self.warnings: dict[str, None] = {}

    def of(self, references: Sequence[AssetReference], field: str) -> list[NodeRef]:
        return [ref for index, one in enumerate(references) for ref in self._meant_by(one, f"{field}[{index}]")]

    def _meant_by(self, reference: AssetReference, field: str) -> list[NodeRef]:
        if reference.mcon:
            account, resource, object_type, object_id = mcon.parse(reference.mcon)
            if account != self._account_id:
                raise BadInput(f"is of the account {account}, not of this one, {self._account_id}", f"{field}.mcon")
            return [NodeRef(ResourceRef(resource), object_type, object_id)]
        if (name := name_to_look_up(reference)) is None:
            return list(filter(None, [_location(reference.fully_qualified_name or "")]))
        found = [node for node in self._stored[name] if node.is_relation or not _is_relation(reference)]
        known = [node for node in found if node.resource_id != self._fallback_id]
        if len(known) > 1:
            listed = ", ".join(sorted(node.mcon for node in known)[:_MOST_LISTED])
            self.warnings[
                f"{quoted(name)} could be {len(known)} assets, and is linked to all; give its mcon: {listed}"
            ] = None
        if known:
            return [NodeRef(ResourceRef(node.resource_id), node.object_type, node.object_id) for node in known]
        where = quoted(self._fallback.label)
        self.warnings[f"{quoted(name)} is not known, so it is kept in the resource {where}; push again once it is"] = (
            None
        )
        if _is_relation(reference):
            return [NodeRef.of(self._fallback, reference.asset_type, TableName.parse(name).object_id)]
        return [NodeRef(self._fallback, reference.asset_type.lower(), name)]


def _is_relation(reference: AssetReference) -> bool:
    return reference.asset_type in ("TABLE", "VIEW")


def _location(name: str) -> NodeRef | None:
    """Return the node that OpenLineage has for a URL, such as s3://bucket/path."""
    scheme, is_url, rest = name.partition("://")
    host, _, path = rest.partition("/")
    if not (is_url and scheme and host and path.strip("/ ")):
        return None
    return dataset_ref(Identity.model_construct(namespace=f"{scheme}://{host}", name=path))
