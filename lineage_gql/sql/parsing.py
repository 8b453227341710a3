"""sqlglot's parser, kept from nesting that would crash its compiled build, and from names that it would misread."""

import re
import unicodedata

from sqlglot import Dialect, TokenType, exp
from sqlglot.tokenizer_core import Token

from lineage_gql.errors import quoted
from lineage_gql.sql.write import Unreadable

# The pure build stops well before this with a RecursionError. The compiled one goes on until the stack overflows.
_MOST_LEVELS = 2000
_OPENERS = {TokenType.L_PAREN, TokenType.JOIN}  # a join nests in the one before it until an ON closes it
_CLOSERS = {TokenType.R_PAREN, TokenType.ON, TokenType.USING}
# Word processors and web pages leave these in copied SQL, and sqlglot takes them for letters of a name.
_PASTED = re.compile("[\u2018\u2019\u201c-\u201e\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def parse(tokens: list[Token], text: str, dialect: Dialect) -> list[exp.Expr]:
    """Return the statements that the tokens of the text make."""
    levels = 0
    for token in tokens:
        if token.token_type in _OPENERS:
            levels += 1
        elif token.token_type in _CLOSERS and levels:
            levels -= 1
        if levels > _MOST_LEVELS:
            raise Unreadable("it is nested too deeply")
        if token.token_type is TokenType.VAR and (pasted := _PASTED.search(token.text)):
            raise Unreadable(f"{quoted(token.text, 60)} has a {unicodedata.name(pasted[0]).lower()}; type it again")
    return [statement for statement in dialect.parser().parse(tokens, text) if statement]
