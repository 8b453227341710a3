"""Parsing and validating, which cost more than most operations do, and so are remembered."""

import asyncio
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from graphql import DocumentNode, GraphQLError, StringValueNode, ValidationRule, parse, specified_rules, validate

from lineage_gql.errors import BadInput, LimitExceeded
from lineage_gql.model.text import check_text
from lineage_gql.schema.execution.limits import Shape, measure_operations
from lineage_gql.schema.execution.literals import Lifted, lift, with_definitions
from lineage_gql.schema.root import schema
from lineage_gql.settings import Settings, variable

_LONGEST_REMEMBERED = 16_384
_MOST_REMEMBERED = 256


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


def read_document(
    text: str, settings: Settings, amend: Callable[[DocumentNode], DocumentNode] = lambda ast: ast
) -> Document:
    try:
        ast = amend(_parse(text, settings))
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


class Documents:
    """What has been read before. New documents are read in a thread, since a hostile one can take seconds."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._known: dict[str | tuple[str, ...], Document | None] = {}

    async def exact(self, text: str) -> Document:
        document = self._known.get(text) or await asyncio.to_thread(read_document, text, self._settings)
        self._remember(text, document, len(text))
        return document

    async def fitting(self, text: str) -> tuple[Document, Lifted] | None:
        """A valid template that the text fits, if there is one."""
        lifted = lift(text) if len(text) <= _LONGEST_REMEMBERED else None
        if lifted is None:
            return None
        shape = lifted.shape
        template = self._known[shape] if shape in self._known else await asyncio.to_thread(self._template, lifted)
        self._remember(shape, template, len(text))
        return template and (template, lifted)

    def _template(self, lifted: Lifted) -> Document | None:
        try:
            return read_document(lifted.template(), self._settings, lambda ast: with_definitions(ast, schema))
        except (Rejected, BadInput, GraphQLError):
            return None

    def _remember(self, key: str | tuple[str, ...], document: Document | None, length: int) -> None:
        if length <= _LONGEST_REMEMBERED:
            self._known.pop(key, None)
            self._known[key] = document
            if len(self._known) > _MOST_REMEMBERED:
                del self._known[next(iter(self._known))]


@lru_cache(maxsize=4)
def documents_for(settings: Settings) -> Documents:
    """Validity depends on the limits."""
    return Documents(settings)
