"""Read dbt's Jinja without running it, for the code that `dbt compile` does not show."""

import ast
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

THIS = "__this__"
UNKNOWN = "__jinja__"  # begins the word that stands for what only a run could tell

TAG = re.compile(r"\{\{[-+]?(?P<value>.*?)[-+]?\}\}|\{%[-+]?(?P<statement>.*?)[-+]?%\}", re.DOTALL)
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_STRING_OR_COMMENT_OR_WORD = re.compile(r"('[^']*')|\{#.*?#\}|/\*.*?\*/|--[^\n]*|(\w+|\S)", re.DOTALL)
_MACRO = re.compile(r"\{%[-+\s]*macro\s+(?P<signature>.*?)[-+]?%\}(?P<body>.*)\{%[-+\s]*endmacro", re.DOTALL)
_RUNS_SQL = re.compile(r"\s*(?:do|set\s+\w+\s*=)\s*(?:run_query|return)\((?P<sql>.*)\)\s*", re.DOTALL)
_CALL = re.compile(r"(\w+)\s*\(")
_MOST_CALLS = 200  # of macros, in one piece of code


def words(code: str | None) -> list[str]:
    """Return Jinja or SQL without its comments, layout and letter case."""
    found = _STRING_OR_COMMENT_OR_WORD.findall(code or "")
    return [string or word.lower() for string, word in found if string or word]


def spells(code: str, name: str) -> int:
    """Count how often some code has a name as a whole word, in any case."""
    return len(re.findall(rf"(?<!\w){re.escape(name)}(?!\w)", code, re.IGNORECASE))


def without_comments(code: str | None) -> str:
    return _COMMENT.sub("", code or "")


def expression(text: str) -> ast.expr | None:
    """Parse a Jinja expression as one of Python's, with `+` for `~` and `except_=` for `except=`."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        text = re.sub(r"""('[^']*'|"[^"]*")|~""", lambda found: found[1] or "+", text)
        text = re.sub(r"\b(except|from)(?=\s*=)", r"\1_", text)
        return ast.parse(f"({text})", mode="eval").body
    return None


def called_name(call: ast.Call) -> str:
    return call.func.attr if isinstance(call.func, ast.Attribute) else getattr(call.func, "id", "")


def calls(code: str | None, name: str) -> Iterator[ast.Call]:
    """Yield the calls of a macro, of whichever package, that stand alone in a `{{ }}`."""
    for tag in TAG.finditer(without_comments(code)):
        if isinstance(call := expression(tag["value"] or ""), ast.Call) and called_name(call) == name:
            yield call


def literal(node: ast.expr) -> Any:
    """Return a constant's value, or raise `ValueError`."""
    if isinstance(node, ast.Name) and node.id in ("true", "false", "none"):
        return {"true": True, "false": False}.get(node.id)
    return ast.literal_eval(node)


def placeholder(*names: str) -> str:
    """Return the word that stands for `ref(model)` or `source(name, table)`."""
    return f"__ref__{'__'.join(names)}__".lower()


@dataclass
class Reading:
    """The SQL that some Jinja may give, with all of its branches, and with the macros that it calls written out.

    `delete from {{ this }} where id > {{ var('n') }}` is read as `delete from __this__ where id > 1`.
    """

    macros: Mapping[str, str]  # their code, by name
    logic: list[str] = field(default_factory=list)  # the conditions, loops and values that the SQL does not show
    _calls: int = 0

    def sql(self, code: str, given: Mapping[str, str] | None = None) -> str:
        names = {"this": THIS, **(given or {})}

        def read(tag: re.Match[str]) -> str:
            if tag["value"] is None:
                return self._statement(tag["statement"], names)
            return self._value(expression(tag["value"]), names) or self._unknown(tag["value"])

        return TAG.sub(read, without_comments(code))

    def _statement(self, text: str, names: Mapping[str, str]) -> str:
        self.logic += words(text)
        if found := _RUNS_SQL.fullmatch(text):
            sql = expression(found["sql"])
            is_block = isinstance(sql, ast.Name) and sql.id not in names and "run_query" in text  # read where it is set
            return ";" if is_block else f";{self._value(sql, names) or self._unknown(text)};"
        may_hide_sql = re.match(r"\s*set\s+\w+\s*=\s*[\"'].*\s\w", text.rstrip(), re.DOTALL)
        if may_hide_sql or any(name in self.macros or name in ("run_query", "execute") for name in _CALL.findall(text)):
            return f";{self._unknown(text)};"
        return ";" if text.strip() in ("endset", "endcall") else " "

    def _value(self, node: ast.expr | None, names: Mapping[str, str]) -> str | None:
        match node:
            case ast.Constant(value=value):
                return str(value) or " "
            case ast.Name(id=name):
                return names.get(name)
            case ast.Attribute(value=table, attr="name" | "identifier" | "table"):
                return self._value(table, names)
            case ast.Attribute(attr="schema" | "database"):
                return "__place__"
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return "".join(self._value(part, names) or self._unknown(ast.unparse(part)) for part in (left, right))
            case ast.Call():
                return self._call(node, names)
        return None

    def _call(self, call: ast.Call, names: Mapping[str, str]) -> str | None:
        name, arguments = called_name(call), [self._value(argument, names) for argument in call.args]
        if name in ("ref", "source") and arguments and None not in arguments:
            return placeholder(*map(str, arguments[-1:] if name == "ref" else arguments))
        if name in ("var", "env_var"):
            self.logic.append(ast.unparse(call))
            return "1"
        if name in ("config", "log"):
            return " "
        macro = _MACRO.search(self.macros.get(name, ""))
        self._calls += 1
        signature = expression(macro["signature"]) if macro and self._calls <= _MOST_CALLS else None
        if not (macro and isinstance(signature, ast.Call)):
            return None
        defaults = {keyword.arg: keyword.value for keyword in signature.keywords}
        parameters = [*map(ast.unparse, signature.args), *defaults]
        passed = defaults | dict(zip(parameters, call.args, strict=False)) | {k.arg: k.value for k in call.keywords}
        given = {str(key): self._value(v, names) or self._unknown(ast.unparse(v)) for key, v in passed.items()}
        return self.sql(macro["body"], given) or " "

    def _unknown(self, text: str) -> str:
        return f"{UNKNOWN}{zlib.crc32(' '.join(words(text)).encode(errors='replace')):x}"
