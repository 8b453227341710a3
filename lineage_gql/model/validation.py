"""Checking outside documents against pydantic models, with errors of our own."""

import difflib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, TypeAdapter, ValidationError, model_validator
from pydantic_core import ErrorDetails

from lineage_gql.errors import BadInput
from lineage_gql.model.text import check_text
from lineage_gql.model.times import parse_time

T = TypeVar("T")

_LONGEST_PATH = 300
_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not known here",
    "model_type": "must be a JSON object",
    "dataclass_type": "must be a JSON object",
    "dict_type": "must be a JSON object",
}


def _as_validator(check: Callable[[str], object]) -> AfterValidator:
    def validate(text: str) -> str:
        try:
            check(text)
        except BadInput as error:
            raise ValueError(error.cause) from None
        return text

    return AfterValidator(validate)


def _check_name(text: str) -> None:
    check_text(text, "")
    if not text.strip():
        raise BadInput("must not be empty")


Name = Annotated[str, _as_validator(_check_name)]
Text = Annotated[str, _as_validator(lambda text: check_text(text, ""))]
Time = Annotated[str, _as_validator(parse_time)]


class LenientRecord:
    """Takes null for "left out", as other tools' documents do. It suits a dataclass with slots, which saves memory."""

    __slots__ = ()

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class LenientModel(BaseModel, LenientRecord):
    pass


@cache
def adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def validated(shape: type[T], document: Any) -> T:
    try:
        value: T = adapter(shape).validate_python(document)  # type: ignore[arg-type]
    except ValidationError as errors:
        raise _refusal(shape, errors.errors(include_url=False, include_input=False)) from None
    return value


def _refusal(shape: Any, errors: list[ErrorDetails]) -> BadInput:
    """Word the first error, or else an unknown field beside it: a misspelling is why a field is missing."""
    parent = errors[0]["loc"][:-1]
    unknown = next((e for e in errors if e["type"] == "extra_forbidden" and e["loc"][:-1] == parent), None)
    error = unknown or errors[0]
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    cause = _CAUSES.get(error["type"]) or error["msg"].replace("Input should", "must").removeprefix("Value error, ")
    if unknown:
        cause += _advice(path.rpartition(".")[2][:_LONGEST_PATH], _field_names(shape, parent))
    return BadInput(cause, path[:_LONGEST_PATH] or "the document")


def _advice(unknown: str, known: list[str]) -> str:
    by_lower = {name.lower(): name for name in known}
    if near := difflib.get_close_matches(unknown.lower(), by_lower, n=1):
        return f"; did you mean {by_lower[near[0]]}?"
    return f"; the known names are {', '.join(known)}" if known else ""


def _field_names(shape: Any, path: Sequence[int | str]) -> list[str]:
    """List the fields of the object at this path of a document, by following the shape's JSON Schema."""
    root = adapter(shape).json_schema()
    definitions: dict[str, dict[str, Any]] = root.get("$defs", {})

    def resolved(schema: dict[str, Any]) -> dict[str, Any]:
        schema = schema.get("anyOf", [schema])[0]  # of `X | None`, X
        return definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    schema = resolved(root)
    for step in path:
        inner = schema.get("items") if isinstance(step, int) else schema.get("properties", {}).get(step)
        schema = resolved(inner or {})
    return list(schema.get("properties", ()))
