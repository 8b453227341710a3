"""Parsing and validating, which cost more than most operations do, and so are remembered."""

from functools import lru_cache
from typing import Any, NamedTuple

from graphql import DocumentNode, GraphQLError, StringValueNode, ValidationRule, parse, specified_rules, validate

from lineage_gql.errors import BadInput, LimitExceeded
from lineage_gql.model.text import check_text
from lineage_gql.schema.execution.limits import Shape, measure_operations
from lineage_gql.schema.root import schema
from lineage_gql.settings import Settings, variable

LONGEST_REMEMBERED = 16_384


class Document(NamedTuple):
    """One that is valid and within the limits."""

    ast: DocumentNode
    shapes: dict[str | None, Shape]


class Rejected(Exception):
    """A request that was refused before any of it ran."""

    def __init__(self, code: str, errors: list[GraphQLError]) -> None:
        super().__init__(code)
        self.code = code
        self.errors = errors


class _NoUnstorableText(ValidationRule):
    def enter_string_value(self, node: StringValueNode, _key: Any, parent: Any, *_: Any) -> None:
        try:
            check_text(node.value, getattr(getattr(parent, "name", None), "value", "a string"))
        except BadInput as error:
            self.report_error(GraphQLError(str(error), node, original_error=error))


_RULES = (*specified_rules, _NoUnstorableText)


def read_document(text: str, settings: Settings) -> Document:
    try:
        ast = _parse(text, settings)
        shapes = measure_operations(ast, settings)
        errors = validate(schema, ast, _RULES)
    except RecursionError:
        raise LimitExceeded(f"is nested too deeply ({variable('max_query_depth')})", "query") from None
    if errors:
        raise Rejected("GRAPHQL_VALIDATION_FAILED", errors)
    return Document(ast, shapes)


def _parse(text: str, settings: Settings) -> DocumentNode:
    try:
        return parse(text, max_tokens=settings.max_query_tokens)
    except GraphQLError as error:
        if "nested too deeply" in error.message:
            raise RecursionError from None
        if "Parsing aborted" in error.message:
            limit = f"{settings.max_query_tokens:,} tokens ({variable('max_query_tokens')})"
            raise LimitExceeded(f"has more than {limit}; pass large inputs as variables", "query") from None
        raise Rejected("GRAPHQL_PARSE_FAILED", [error]) from None


remembered_document = lru_cache(maxsize=256)(read_document)
