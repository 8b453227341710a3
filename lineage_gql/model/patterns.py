"""Users' regular expressions, on an engine whose time is linear in the text."""

import re
from functools import lru_cache
from typing import Any

import re2

from lineage_gql.errors import BadInput, quoted

_GROUP = re.compile(r"[\\$](\d)|\\g<(\w+)>|\$\{(\w+)\}")


@lru_cache(maxsize=4096)
def compiled(pattern: str, ignores_case: bool) -> Any:
    options = re2.Options()
    options.case_sensitive, options.log_errors = not ignores_case, False
    return re2.compile(pattern, options)


def check_pattern(pattern: str, field: str) -> None:
    try:
        compiled(pattern, False)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise BadInput(f"{quoted(pattern)} is not a regular expression in RE2's syntax: {cause}", field) from None


def check_replacement(pattern: str, replacement: str) -> None:
    expression = compiled(pattern, False)
    for reference in _GROUP.finditer(replacement):
        group = _group_of(reference)
        if group not in expression.groupindex and group not in range(expression.groups + 1):
            raise BadInput(f"{reference[0]} names no group of {quoted(pattern)}", "replacement")


def is_found(pattern: str, text: str, ignores_case: bool) -> bool:
    return compiled(pattern, ignores_case).search(text) is not None


def replaced(pattern: str, replacement: str, text: str, ignores_case: bool) -> str:
    """Replace each match. `\\1`, `$1`, `\\g<name>` and `${name}` stand for groups, and all else is text."""

    def expanded(match: Any) -> str:
        return _GROUP.sub(lambda reference: match[_group_of(reference)] or "", replacement)

    result: str = compiled(pattern, ignores_case).sub(expanded, text)
    return result


def _group_of(reference: re.Match[str]) -> int | str:
    name = reference[reference.lastindex or 0]
    return int(name) if name.isdecimal() else name
