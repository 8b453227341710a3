"""Turn a document's strings into variables, so that documents which differ only in them are validated once.

pycarlo writes every argument into the document, so no two of its documents are equal. If the template is valid,
so is each document that fits it and whose strings coerce. All else goes the ordinary way.
"""

import re
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

import orjson
from graphql import (
    DocumentNode,
    GraphQLError,
    GraphQLScalarType,
    GraphQLSchema,
    NameNode,
    OperationDefinitionNode,
    Source,
    TypeInfo,
    TypeInfoVisitor,
    VariableDefinitionNode,
    VariableNode,
    Visitor,
    get_nullable_type,
    parse_type,
    visit,
)

_PREFIX = "_literal"
# A block string or a comment is matched only to give up on it.
_STRING = re.compile(r'("""|#|"(?:[^"\\\r\n]|\\.)*+")')
_TEXT_SCALARS = {"String", "ID", "UUID", "DateTime"}


class SplitDocument(NamedTuple):
    """Holds a document cut at its strings. Documents with the same `skeleton` share a template."""

    skeleton: tuple[str, ...]  # the text before, between and after the strings
    strings: list[str]  # as they were written, with quotes and escapes
    variables: dict[str, str]  # each string's value, by its placeholder's name

    def template(self) -> str:
        """Return the document with a placeholder in place of each string."""
        return self._join([_placeholder(number) for number in range(len(self.strings))])

    def relocate(self, error: GraphQLError) -> GraphQLError:
        """Return an error in the template as one that points into the document as it was sent."""
        positions = [self._position_as_sent(position) for position in error.positions or ()]
        source = Source(self._join(self.strings))
        return GraphQLError(error.message, None, source, positions, error.path, error.original_error)

    def _join(self, fillings: list[str]) -> str:
        return "".join(text + filling for text, filling in zip_longest(self.skeleton, fillings, fillvalue=""))

    def _position_as_sent(self, position_in_template: int) -> int:
        position = position_in_template
        placeholder_end = 0
        for number, string in enumerate(self.strings):
            placeholder = _placeholder(number)
            placeholder_end += len(self.skeleton[number]) + len(placeholder)
            if position_in_template < placeholder_end:
                break
            position += len(string) - len(placeholder)
        return position


def split_at_strings(text: str) -> SplitDocument | None:
    """Cut a document at its strings. Return None if it has none, or if they cannot safely become variables."""
    parts = _STRING.split(text)  # text and strings in turn
    skeleton, strings = tuple(parts[::2]), parts[1::2]
    if not strings or _PREFIX in text:
        return None
    try:
        # The escapes that JSON has mean the same in GraphQL. It refuses the rest, and block strings and comments too.
        values = [orjson.loads(string) for string in strings]
    except orjson.JSONDecodeError:
        return None
    if any("\0" in value for value in values):
        return None
    return SplitDocument(skeleton, strings, {f"{_PREFIX}{number}": value for number, value in enumerate(values)})


def declare_placeholders(template: DocumentNode, schema: GraphQLSchema) -> DocumentNode:
    """Declare each placeholder that stands where text is wanted. Any other stays undeclared, and so invalid."""
    type_info = TypeInfo(schema)
    declared: list[VariableDefinitionNode] = []

    class Placeholders(Visitor):
        def enter_variable_definition(self, node: VariableDefinitionNode, *_: Any) -> Any:
            if node.variable.name.value.startswith(_PREFIX):
                raise GraphQLError("a string stands where a variable is declared")
            return self.SKIP

        def enter_variable(self, node: VariableNode, *_: Any) -> None:
            wanted = get_nullable_type(type_info.get_input_type())
            if (
                node.name.value.startswith(_PREFIX)
                and isinstance(wanted, GraphQLScalarType)
                and wanted.name in _TEXT_SCALARS
            ):
                variable = VariableNode(name=NameNode(value=node.name.value))
                declared.append(VariableDefinitionNode(variable=variable, type=parse_type(f"{wanted.name}!")))

    visit(template, TypeInfoVisitor(type_info, Placeholders()))
    definitions = (
        replace(node, variable_definitions=(*(node.variable_definitions or ()), *declared))
        if isinstance(node, OperationDefinitionNode)
        else node
        for node in template.definitions
    )
    return replace(template, definitions=tuple(definitions))


def _placeholder(number: int) -> str:
    return f" ${_PREFIX}{number} "
