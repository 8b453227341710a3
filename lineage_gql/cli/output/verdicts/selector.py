"""What to rebuild, as dbt is told it."""

import re
import shlex
from collections.abc import Sequence

# dbt has no quoting for its operators, so each gives way to the wildcard for one character.
_OPERATOR = re.compile(r"[\s,:@+*\[\]/\\\x00-\x1f\x7f]|^-")


def selector(names: Sequence[str]) -> str:
    return " ".join(_OPERATOR.sub("?", name) for name in names)


def rebuild_command(names: Sequence[str]) -> str:
    return shlex.join(["dbt", "build", "--select", *selector(names).split()])
