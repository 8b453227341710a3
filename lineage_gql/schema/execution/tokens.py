"""Count a document's tokens without building them, which takes the parser many times as long."""

import re
from itertools import islice

# A string need not be closed, so that no text is scanned twice. The parser refuses such a document anyway.
_TOKEN = re.compile(
    r"""
      [_A-Za-z][_0-9A-Za-z]*
    | -?[0-9]+ (?:\.[0-9]+)? (?:[eE][+-]?[0-9]+)?
    | "{3} (?> [^"\\]+ | \\"{3} | \\ | "(?!"") )*+ (?:"{3})?  # a block string
    | " (?> [^"\\\r\n]+ | \\. )*+ "?
    | \#[^\r\n]*  # a comment counts, as it does for the parser
    | \.{3}
    | [^ \t\r\n,\ufeff]
    """,
    re.VERBOSE,
)


def has_more_tokens(document: str, most: int) -> bool:
    """Tell whether a document has more than so many tokens, reading no further than it must."""
    if len(document) <= most:
        return False
    return sum(1 for _ in islice(_TOKEN.finditer(document), most + 1)) > most
