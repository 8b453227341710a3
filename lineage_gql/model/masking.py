"""Masking every text of a value, such as a batch or a JSON document, whatever fields it has or gains."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, cast

import orjson

from lineage_gql.model.batch import Batch
from lineage_gql.model.entities import Property
from lineage_gql.model.outcomes import Outcome
from lineage_gql.secrets import mask, mask_value, may_hold_secret

T = TypeVar("T")

_SCANNED_TOGETHER = 200  # items of a list or a mapping
_DEEPEST = 100  # levels; nothing that lies deeper in a document is read
# Packed definitions are masked before they are packed, and dbt's `column_types` has columns for its keys.
_LEFT_ALONE = ("definitions", "column_types")


def masked(value: T) -> T:
    """Return a value with no secret in any of its texts. The one that is given stays as it is."""
    return cast(T, _masked(value, _DEEPEST))


def masked_batches(batches: Sequence[Batch]) -> list[Batch]:
    """Mask small batches together, which is quicker, and a large one part by part, so that its JSON is never whole."""
    is_small = all(batch.size + len(batch.runs) + len(batch.queries) <= _SCANNED_TOGETHER for batch in batches)
    return masked(list(batches)) if is_small else list(map(masked, batches))


def _masked(value: Any, levels: int) -> Any:
    if type(value) is str:
        return mask(value)
    if isinstance(value, Property):
        name, text, source = value
        return Property(mask(name), text and mask_value(name, text), source and mask(source))
    if isinstance(value, Outcome) and value.error:
        value = value._replace(error=mask(value.error, is_message=True))
    if isinstance(value, Batch):
        value = replace(value, producer=_with_masked_resources(value))
    if not levels:
        return value
    if isinstance(value, dict):
        return dict(_each(list(value.items()), levels, are_named=True))
    if isinstance(value, list):
        return _each(value, levels)
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)([_masked(part, levels - 1) for part in value])
    if is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in fields(value) if field.name not in _LEFT_ALONE]
        return replace(value, **{name: _masked(part, levels - 1) for name in names if (part := getattr(value, name))})
    return value


def _with_masked_resources(batch: Batch) -> str:
    """Mask the resource in `sql:db;password=x:orders` on its own, or the table would pass for part of the password."""
    producer = batch.producer
    if mask(producer) != producer:
        names = {resource.name for resource in (*batch.resources(), batch.scope) if resource and resource.name}
        for name in sorted(names, key=len, reverse=True):
            producer = producer.replace(f":{name}:", f":{mask(name)}:", 1)
    return producer


def _each(items: Any, levels: int, are_named: bool = False) -> list[Any]:
    """Scan many items at a time, as JSON, and look inside only those that may need it."""
    result = []
    for start in range(0, len(items), _SCANNED_TOGETHER):
        some = items[start : start + _SCANNED_TOGETHER]
        if _is_suspect(some):
            look_inside = _masked_entry if are_named else _masked
            some = [look_inside(item, levels - 1) if _is_suspect(item) else item for item in some]
        result += some
    return result


def _masked_entry(entry: tuple[str, Any], levels: int) -> tuple[str, Any]:
    name, value = entry
    if name in _LEFT_ALONE:
        return entry
    return mask(name), mask_value(name, value) if isinstance(value, str) else _masked(value, levels)


def _is_suspect(value: Any) -> bool:
    try:
        return may_hold_secret(orjson.dumps(value, default=tuple))
    except orjson.JSONEncodeError:  # such as for a lone surrogate
        return True
