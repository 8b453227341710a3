"""Count a document's tokens without building them, which takes the parser many times as long."""

import re
from functools import lru_cache

# A string need not be closed, so that no text is scanned twice. The parser refuses such a document anyway.
_TOKEN = r"""
    [ \t\r\n,\ufeff]*+
    (?>   [_A-Za-z][_0-9A-Za-z]*
        | -?[0-9]+ (?:\.[0-9]+)? (?:[eE][+-]?[0-9]+)?
        | "{3} (?> [^"\\]+ | \\"{3} | \\ | "(?!"") )*+ (?:"{3})?  # a block string
        | " (?> [^"\\\r\n]+ | \\. )*+ "?
        | \#[^\r\n]*  # a comment counts, as it does for the parser
        | \.{3}
        | .
    )"""
_TOKENS_AT_ONCE = 10_000  # a match holds the GIL


def has_more_tokens(document: str, most: int) -> bool:
    """Tell whether a document has more than so many tokens, reading no further than it must."""
    if len(document) <= most:
        return False
    position = 0
    for remaining in range(most + 1, 0, -_TOKENS_AT_ONCE):
        run = _run_of_tokens(min(remaining, _TOKENS_AT_ONCE)).match(document, position)
        if run is None:
            return False
        position = run.end()
    return True


@lru_cache(maxsize=16)
def _run_of_tokens(count: int) -> re.Pattern[str]:
    return re.compile(f"(?:{_TOKEN}){{{count}}}+", re.VERBOSE)
