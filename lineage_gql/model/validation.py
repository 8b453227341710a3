"""Checking outside documents against pydantic models, with errors of our own."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, TypeAdapter, ValidationError, model_validator

from lineage_gql.errors import BadInput
from lineage_gql.model.text import check_text
from lineage_gql.model.times import parse_time

T = TypeVar("T")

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


class LenientModel(BaseModel):
    """Takes null for "left out", as other tools' documents do."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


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
