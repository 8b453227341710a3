"""Jinja and `${name}` in SQL. Nothing is run: tags are cut out, and known values are put in as text."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.operations import Container, Operation, Unreadable, Write

MOST_RENDERINGS = 16

_TAG_NAMES = "(?:end)?(?:if|for|set|raw|macro|call|filter|block|with|snapshot)|elif|else|do|include|import|from|extends"
_TAG = re.compile(
    rf"\{{#(?:(?!\{{#|#\}}).)*+#\}}|\{{%[-+]?\s*+(?P<name>{_TAG_NAMES})\b(?P<rest>(?:(?!\{{%|-?%\}}).)*+)-?%\}}",
    re.DOTALL,
)
_NOT_FOLLOWED = ("macro", "call", "include", "extends")
_HOLE = r"\{\{-?\s*+(?P<jinja>[A-Za-z_](?:[^{}]|\{[^{}]*+\})*+)\}\}|[$&]\{(?P<plain>[\w.:-]+)\}|\$\((?P<sqlcmd>\w+)\)"
_HOLES = re.compile(_HOLE)
# Hive's and Spark's `SET name=value`, at the start of a statement.
_SETTING = r"(?:\A|;)(?:\s|--[^\n]*+)*+SET\s+(?P<setting>[\w.:]+)\s*=(?=(?P<value>[^;]*))"
_HOLES_AND_SETTINGS = re.compile(f"{_SETTING}|{_HOLE}", re.IGNORECASE)
_SET_TO_TEXT = re.compile(r"""\s*(\w+)\s*=\s*['"]([^'"]*)['"]\s*""")
_LOOKUP = re.compile(r"""(?:var|env_var|[\w.]+\.get)\(\s*['"]([\w.]+)['"]\s*(?:,\s*['"]([^'"]*)['"]\s*)?\)""")
_PREFIX = re.compile(r"(params|var\.value|hivevar|hiveconf|env|system|var)[.:]")
_HELD_BREAK = "\ue000"  # a line break that was cut out, and goes back in at the end of the line
_STAND_IN = re.compile(r"unknown__(\d+)__", re.IGNORECASE)
_SPELLED = re.compile(r"\$\{([^{}]*)\}")


@dataclass
class _If:
    """The branches of a Jinja `if`, each a list of texts and inner `if`s."""

    branches: list[list["str | _If"]] = field(default_factory=lambda: [[]])
    has_else: bool = False
    is_inside_name: bool = False


class Templates:
    def __init__(self, values: Mapping[str, str], most_characters: int, reads_settings: bool) -> None:
        self._values = {_bare(name): value for name, value in values.items()}
        self._most_characters = most_characters
        self._pattern = _HOLES_AND_SETTINGS if reads_settings else _HOLES
        self._spellings: dict[str, str] = {}  # by stand-in
        self._unknown: dict[str, int] = {}  # each name with no value, and the number of its stand-in

    def render(self, text: str) -> tuple[list[str], list[str]]:
        """Return texts that between them hold every branch, and what could not be followed."""
        pieces, faults = self._pieces(text)
        count = _renderings(pieces)
        if count > MOST_RENDERINGS:
            faults.append(f"the template has more than {MOST_RENDERINGS} alternatives")
        texts = (_joined(_chosen(pieces, choice)) for choice in range(min(count, MOST_RENDERINGS)))
        return [self._filled(text) for text in texts], faults

    def restore(self, statement: exp.Expr) -> None:
        """Spell each stand-in of a parsed statement as `${name}`, so that it shows in whatever is named by it."""
        for node in list(statement.find_all(exp.Identifier, exp.Literal)) if self._unknown else ():
            if not _STAND_IN.search(node.name):
                continue
            column = node.parent
            if isinstance(column, exp.Column) and _STAND_IN.fullmatch(column.sql()) and _is_value(column):
                column.replace(exp.Null())
            else:
                node.set("this", self.spelled(node.name))

    def spelled(self, text: str) -> str:
        """Return a text with `${name}` for each stand-in."""
        return _STAND_IN.sub(lambda found: self._spellings.get(found[0].lower(), found[0]), text)

    def restored(self, operation: Operation) -> Operation:
        """Return an operation with `${name}` for each stand-in in its names."""
        if not self._unknown:
            return operation
        if isinstance(operation, Write):
            self.restore(operation.target)
            return operation
        changes: dict[str, Any] = {}
        for key, value in vars(operation).items():
            if isinstance(value, TableName | Container):
                changes[key] = type(value)._make(part and self.spelled(part) for part in value)
            elif isinstance(value, str) and key != "type":
                changes[key] = self.spelled(value)
        return replace(operation, **changes)

    def unknown_in(self, operation: Operation, only_tables: bool = False) -> str | None:
        """Say which name with no value an operation's tables or columns are named by, if any."""
        if not self._unknown:
            return None
        if isinstance(operation, Write):
            trees = filter(None, (operation.target, operation.like, operation.query))
            nodes = (node for tree in trees for node in tree.find_all(exp.Identifier))
            names = [node.name for node in nodes if isinstance(node.parent, exp.Table) or not only_tables]
        else:
            names = list(map(str, vars(operation).values()))
        found = _SPELLED.search(" ".join(names))
        return found and f"{found[0]} has no known value; give it with --var {found[1]}=VALUE, or in `variables`"

    def _pieces(self, text: str) -> tuple[list[str | _If], list[str]]:
        whole = _If()
        nested, faults, done = [whole], [], 0
        for tag in _TAG.finditer(text):
            name, innermost = tag["name"], nested[-1]
            innermost.branches[-1] += [text[done : tag.start()], _line_breaks(tag[0])]
            done = tag.end()
            if name in ("if", "for"):
                nested.append(_If(is_inside_name=bool(re.match(r"[\w.]", text[tag.start() - 1 : tag.start()]))))
                innermost.branches[-1].append(nested[-1])
            elif name in ("elif", "else") and innermost is not whole:
                innermost.branches.append([])
                innermost.has_else = name == "else"
            elif name in ("endif", "endfor") and innermost is not whole:
                nested.pop()
                neighbours = text[tag.start() - 1] + text[done : done + 1]
                if (innermost.is_inside_name or re.match(r"[\w.]{2}", neighbours)) and not innermost.has_else:
                    innermost.branches.append([])
            elif name == "set":
                self._set(tag["rest"], is_certain=innermost is whole)
            elif name in _NOT_FOLLOWED:
                faults.append(f"the template's {name} is not followed")
        nested[-1].branches[-1].append(text[done:])
        return whole.branches[0], faults

    def _set(self, assignment: str, is_certain: bool) -> None:
        """Take the value of a Jinja `set` that is a plain string. One that is set twice has no one value."""
        if found := _SET_TO_TEXT.fullmatch(assignment):
            name, value = found[1].lower(), found[2]
            if is_certain and name not in self._values:
                self._values[name] = value
            elif self._values.get(name) != value:
                self._values[name] = self._stand_in(name)

    def _filled(self, text: str) -> str:
        room = self._most_characters

        def fill(found: re.Match[str]) -> str:
            nonlocal room
            if setting := found.groupdict().get("setting"):
                self._values[_bare(setting)] = _HOLES.sub(fill, found["value"].strip())
                return found[0]
            value = self._value(found["jinja"] or found["plain"] or found["sqlcmd"])
            room -= len(value)
            if room < 0:
                raise Unreadable("its variables make it too long")
            return value + _line_breaks(found[0])

        return _joined([self._pattern.sub(fill, text)])

    def _value(self, expression: str) -> str:
        expression = expression.removesuffix("-").strip()
        if expression.startswith("config("):  # dbt's, which renders as nothing
            return ""
        lookup = _LOOKUP.fullmatch(expression)
        name = _bare(lookup[1] if lookup else re.sub(r"""\[['"](\w+)['"]\]""", r".\1", expression))
        value = self._values.get(name, lookup[2] if lookup else None)
        return self._stand_in(name) if value is None else value

    def _stand_in(self, name: str) -> str:
        """Return a word that parses wherever a name or a value may stand."""
        stand_in = f"unknown__{self._unknown.setdefault(name, len(self._unknown))}__"
        self._spellings[stand_in] = f"${{{name}}}"
        return stand_in


def _bare(name: str) -> str:
    """Return a name as `--var` gives it: `params.my-db` is `my_db`."""
    prefix = _PREFIX.match(name.lower())
    return re.sub(r"\W+", "_", name.lower()[prefix.end() if prefix else 0 :]).strip("_")


def _is_value(column: exp.Column) -> bool:
    """Tell whether a stand-in is compared with something, or is a limit."""
    is_compared = isinstance(column.parent, exp.Predicate) and column.arg_key != "this"
    return is_compared or isinstance(column.parent, exp.Limit | exp.Offset | exp.Interval)


def _line_breaks(text: str) -> str:
    return _HELD_BREAK * (text.count("\n") + text.count(_HELD_BREAK))


def _joined(texts: Iterator[str] | list[str]) -> str:
    """Join texts so that lines keep their numbers, and no name is broken."""
    lines = "".join(texts).split("\n")
    return "\n".join(line.replace(_HELD_BREAK, "") + "\n" * line.count(_HELD_BREAK) for line in lines)


def _renderings(pieces: list[str | _If]) -> int:
    """Count the renderings that it takes to show every branch once."""
    return max((sum(map(_renderings, piece.branches)) for piece in pieces if isinstance(piece, _If)), default=1)


def _chosen(pieces: list[str | _If], choice: int) -> Iterator[str]:
    """Yield the texts of one rendering."""
    for piece in pieces:
        if isinstance(piece, str):
            yield piece
            continue
        counts = [_renderings(branch) for branch in piece.branches]
        left = min(choice, sum(counts) - 1)
        for branch, count in zip(piece.branches, counts, strict=True):
            yield from _chosen(branch, left) if 0 <= left < count else [_line_breaks("".join(_all_texts(branch)))]
            left -= count


def _all_texts(pieces: list[str | _If]) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, str):
            yield piece
        else:
            for branch in piece.branches:
                yield from _all_texts(branch)
