"""What every importer returns."""

from dataclasses import dataclass, field

from lineage_gql.model.batch import Batch


@dataclass
class Extracted:
    batches: list[Batch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was read
    warnings: list[str] = field(default_factory=list)  # what could not be
