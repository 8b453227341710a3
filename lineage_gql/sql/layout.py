"""Whether two texts of a routine differ only in layout. No parser can write a routine's body out afresh."""

import re

_DOLLAR_QUOTE = re.compile(r"\$\w*\$")
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*(?![+!]).*?(?:\*/|\Z))"""  # but no hint, and none that MySQL runs
    r"""|(?P<quoted>'[^']*'|"[^"]*"|`[^`]*`|(?P<tag>\$\w*\$).*?(?:(?P=tag)|\Z))"""
    r"|\w+|\S",
    re.DOTALL,
)
# Another language, or an escape or a comment that only some dialects have. There we cannot tell code from a string.
_UNSURE = re.compile(r"""(?i)\blanguage\s++(?!'?(?:plpg)?sql\b)|\\['"]|(?<!\S)(?://|#\s)|\bq'""")


def is_reformatted(old: str, new: str) -> bool:
    """Say whether two CREATE statements surely differ only in spaces, comments and the case of their words.

    >>> is_reformatted("create function f() as $$ select a,b $$", "CREATE FUNCTION f() AS $$SELECT a, b /* both */$$")
    True
    """
    is_plain = all(text[:6].lower() == "create" and not _UNSURE.search(text) for text in (old, new))
    return is_plain and _tokens(old) == _tokens(new)


def _tokens(text: str) -> list[str]:
    body_quote = _DOLLAR_QUOTE.search(text)
    parts = text.split(body_quote[0]) if body_quote else []
    is_body = len(parts) == 3 and parts[0].lower().split()[-1] == "as"  # and not a string
    tokens = _TOKEN.finditer("\n".join(parts) if is_body else text)
    return [token["quoted"] or token[0].lower() for token in tokens if not token["comment"]]
