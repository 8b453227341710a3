"""Checking outside documents against pydantic models, with errors of our own."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from lineage_gql.errors import BadInput

T = TypeVar("T")

_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not known here",
    "model_type": "must be a JSON object",
    "dataclass_type": "must be a JSON object",
    "dict_type": "must be a JSON object",
}


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def validated(shape: type[T], document: Any) -> T:
    try:
        value: T = adapter(shape).validate_python(document)  # type: ignore[arg-type]
    except ValidationError as errors:
        error = errors.errors(include_url=False, include_input=False)[0]
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
        cause = _CAUSES.get(error["type"]) or error["msg"].replace("Input should", "must").removeprefix("Value error, ")
        raise BadInput(cause, path[:300] or "the document") from None
    return value
