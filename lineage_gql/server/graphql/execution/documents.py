"""Parsing and validating, which cost more than most operations do, and so are remembered."""

from functools import lru_cache
from typing import Any, NamedTuple

from graphql import (
    DocumentNode,
    GraphQLError,
    GraphQLSchema,
    StringValueNode,
    ValidationRule,
    parse,
    specified_rules,
    validate,
)

from lineage_gql.errors import BadInput, LimitExceeded
from lineage_gql.model.text import check_text
from lineage_gql.server.graphql.execution.fallbacks import log_fallback
from lineage_gql.server.graphql.execution.limits import Shape, has_more_tokens, measure_operations
from lineage_gql.server.graphql.execution.templates import SplitDocument, declare_placeholders, split_at_strings
from lineage_gql.settings import Settings, variable
from lineage_gql.threads import in_thread

_LONGEST_REMEMBERED = 16_384
_MOST_REMEMBERED = 256


class Document(NamedTuple):
    """Holds a document that is valid and within the limits."""

    schema: GraphQLSchema
    ast: DocumentNode
    shapes: dict[str | None, Shape]  # by operation name


class TemplateMatch(NamedTuple):
    template: Document
    sent: SplitDocument


class Rejected(Exception):
    """Says that a request was refused before any of it ran."""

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


def _read_document(text: str, schema: GraphQLSchema, settings: Settings, is_template: bool = False) -> Document:
    """Parse a document, check it against the limits, and validate it."""
    try:
        ast = _parse(text, settings)
        if is_template:
            ast = declare_placeholders(ast, schema)
        shapes = measure_operations(ast, settings)
        errors = validate(schema, ast, _RULES)
    except RecursionError:
        raise LimitExceeded(f"is nested too deeply ({variable('max_query_depth')})", "query") from None
    if errors:
        raise Rejected("GRAPHQL_VALIDATION_FAILED", errors)
    return Document(schema, ast, shapes)


def _parse(text: str, settings: Settings) -> DocumentNode:
    if has_more_tokens(text, settings.max_query_tokens):
        limit = f"{settings.max_query_tokens:,} tokens ({variable('max_query_tokens')})"
        raise LimitExceeded(f"has more than {limit}; pass large inputs as variables", "query")
    try:
        return parse(text)
    except GraphQLError as error:
        if "nested too deeply" in error.message:
            raise RecursionError from None
        raise Rejected("GRAPHQL_PARSE_FAILED", [error]) from None


class DocumentCache:
    """Remembers the latest documents and templates. It reads new ones in a thread, since one can take seconds."""

    def __init__(self, schema: GraphQLSchema, settings: Settings) -> None:
        self._schema = schema
        self._settings = settings
        # A document is kept under its text, and a template under its skeleton. None is an invalid template.
        self._known: dict[str | tuple[str, ...], Document | None] = {}

    async def read(self, text: str) -> Document:
        """Return the document exactly as it was sent, or raise what is wrong with it."""
        document = self._known.get(text) or await in_thread(_read_document, text, self._schema, self._settings)
        if len(text) <= _LONGEST_REMEMBERED:
            self._remember(text, document)
        return document

    async def match_template(self, text: str) -> TemplateMatch | None:
        """Return a valid template that the text fits, if there is one."""
        if len(text) > _LONGEST_REMEMBERED:
            self._log_no_template(text, f"it is longer than {_LONGEST_REMEMBERED:,} characters")
            return None
        sent = split_at_strings(text)
        if sent is None:
            if '"' in text:
                self._log_no_template(text, "it has a comment, a block string or a string that cannot be a variable")
            return None
        if sent.skeleton in self._known:
            template = self._known[sent.skeleton]
        else:
            template = await in_thread(self._read_template, sent)
        self._remember(sent.skeleton, template)
        if template is None:
            self._log_no_template(text, "it is not valid with variables in place of its strings")
            return None
        return TemplateMatch(template, sent)

    def _log_no_template(self, text: str, cause: str) -> None:
        if text not in self._known:  # a document that is sent again unchanged needs no template
            log_fallback("a document", cause)

    def _read_template(self, sent: SplitDocument) -> Document | None:
        try:
            return _read_document(sent.template(), self._schema, self._settings, is_template=True)
        except (Rejected, BadInput, GraphQLError):
            return None

    def _remember(self, key: str | tuple[str, ...], document: Document | None) -> None:
        """Keep the entry as the newest, and drop the one that has gone unused for longest."""
        self._known.pop(key, None)
        self._known[key] = document
        if len(self._known) > _MOST_REMEMBERED:
            oldest = next(iter(self._known))
            del self._known[oldest]


@lru_cache(maxsize=4)
def document_cache(schema: GraphQLSchema, settings: Settings) -> DocumentCache:
    """Return the cache for these settings, whose limits decide which documents are valid."""
    return DocumentCache(schema, settings)
