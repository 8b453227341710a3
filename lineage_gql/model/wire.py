"""Batches as the JSON that the command line sends to a server."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from lineage_gql.model.batch import Batch


@dataclass(frozen=True)
class ImportBody:
    """Field names and enum numbers in here are a public format: add to them, but never change them."""

    batches: Sequence[Batch]
    dry_run: bool = False

    def to_json(self) -> bytes:
        return orjson.dumps(self, default=_named_tuple)


def _named_tuple(value: Any) -> dict[str, Any]:
    defaults = value._field_defaults
    return {name: item for name, item in value._asdict().items() if item is not None or name not in defaults}
