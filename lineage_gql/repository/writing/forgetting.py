"""Remove a detail of a node, whichever producer of the writer's family stated it."""

from lineage_gql.model.batch import producer_family
from lineage_gql.model.kinds import Completeness, Detail, FactKind
from lineage_gql.repository.writing.steps import NodeStep
from lineage_gql.repository.writing.working_copy import WorkingCopy

_FACTS = {
    Detail.COLUMNS: FactKind.COLUMNS,
    Detail.COLUMN_NOTES: FactKind.COLUMN_NOTES,
    Detail.DESCRIPTION: FactKind.DESCRIPTION,
    Detail.OWNERS: FactKind.OWNER,
    Detail.PROPERTIES: FactKind.PROPERTY,
}


def forget_details(copy: WorkingCopy, step: NodeStep) -> None:
    node, family = step.node, producer_family(step.work.batch.producer)
    producers = {claim.producer_id: name for name, claim in node.claims.items() if producer_family(name) == family}
    for detail in _FACTS.keys() & step.write.forgets:
        for producer in producers:
            copy.facts.replace(node.key, _FACTS[detail], [], producer)
    if Detail.MAPPINGS in step.write.forgets:
        for claim in copy.edges.touching(node.key):
            if claim.destination_id == node.key and claim.producer_id in producers:
                copy.edges.put(producers[claim.producer_id], claim._replace(completeness=Completeness.UNKNOWN), [])
