"""Turn a document's strings into variables, so that documents which differ only in them are validated once.

pycarlo writes every argument into the document, so no two of its documents are equal. If the template is valid,
so is each document that fits it and whose strings coerce. All else goes the ordinary way.
"""

import re
from dataclasses import replace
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


class Lifted(NamedTuple):
    parts: list[str]  # the document, split so that every second part is a string as written
    variables: dict[str, str]

    @property
    def shape(self) -> tuple[str, ...]:
        return tuple(self.parts[::2])

    def template(self) -> str:
        return "".join(_placeholder(n // 2) if n % 2 else part for n, part in enumerate(self.parts))

    def relocated(self, error: GraphQLError) -> GraphQLError:
        """The error, pointing into the document as it was sent."""
        positions = [self._original_position(position) for position in error.positions or ()]
        source = Source("".join(self.parts))
        return GraphQLError(error.message, None, source, positions, error.path, error.original_error)

    def _original_position(self, position: int) -> int:
        original = 0
        for n, part in enumerate(self.parts):
            length = len(_placeholder(n // 2) if n % 2 else part)
            if position < length:
                break
            position, original = position - length, original + len(part)
        return original + position


def lift(text: str) -> Lifted | None:
    parts = _STRING.split(text)
    if len(parts) == 1 or _PREFIX in text:
        return None
    try:
        # The escapes that JSON has mean the same in GraphQL; it refuses the rest, and the give-up marks too.
        values = [orjson.loads(string) for string in parts[1::2]]
    except orjson.JSONDecodeError:
        return None
    if any("\0" in value for value in values):
        return None
    return Lifted(parts, {f"{_PREFIX}{n}": value for n, value in enumerate(values)})


def with_definitions(template: DocumentNode, schema: GraphQLSchema) -> DocumentNode:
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
        replace(d, variable_definitions=(*(d.variable_definitions or ()), *declared))
        if isinstance(d, OperationDefinitionNode)
        else d
        for d in template.definitions
    )
    return replace(template, definitions=tuple(definitions))


def _placeholder(number: int) -> str:
    return f" ${_PREFIX}{number} "
