"""Which columns a Python model uses, as far as its code plainly shows."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lineage_gql.check.dbt.findings import Findings, Loss
from lineage_gql.importers.dbt import jinja
from lineage_gql.importers.dbt.artifacts import Entry

_CONVERTS = ("df", "to_df", "to_pandas", "toPandas", "pandas_api", "pl", "arrow", "fetchdf", "copy", "limit", "head")
_KEEPS_COLUMNS = (*_CONVERTS, "filter", "where", "order", "orderBy", "sort", "sort_values", "query")
_CHOOSES_COLUMNS = ("select", "project", "aggregate")
_TAKES_ALL = re.compile(r"(?i)(?<!count\()\*|columns\s*\(|^\^")


def judge_uses(found: Findings, losses: Iterable[Loss]) -> None:
    tree = _parsed(found.entry.raw_code)
    for loss in losses:
        if tree and loss.is_in(" ".join(_names_in(tree))) and not _may_be_elsewhere(found, loss):
            found.names(loss)
        elif not (tree and _uses_only_others(tree, loss)):
            found.not_judged(f"is a Python model, and may use {loss}", loss.causes)


def outline(code: str | None, with_numbers: bool = True) -> str | None:
    """Return a model's code without its comments, docstrings and layout. None: it is no Python."""
    if (tree := _parsed(code)) is None:
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and type(node.value) in (int, float) and not with_numbers:
            node.value = 0
    return ast.dump(tree)


def _parsed(code: str | None) -> ast.Module | None:
    """Parse the code, without its docstrings and its calls of `dbt.config`, which the manifest has as settings."""
    with suppress(SyntaxError, ValueError, RecursionError):
        tree = ast.parse(code or "")
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.FunctionDef):
                node.body = [statement for statement in node.body if not _does_nothing(statement)]
        return tree if code else None
    return None


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Attribute(ast.Name("dbt"), "config"))):
            return True
    return False


def _is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and jinja.called_name(node) in ("ref", "source")


def _names_in(node: ast.AST) -> Iterator[str]:
    """Yield the strings and attributes that may name a column which the code reads."""
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.Subscript(table, ast.Constant(), ast.Store()):
            yield from _names_in(table)
        case ast.Call(ast.Attribute(table), arguments, keywords) if not _is_read(node):
            yield from (name for part in (table, *arguments, *keywords) for name in _names_in(part))
        case _ if not _is_read(node):
            yield from [node.attr] if isinstance(node, ast.Attribute) else ()
            yield from (name for child in ast.iter_child_nodes(node) for name in _names_in(child))


def _may_be_elsewhere(found: Findings, loss: Loss) -> bool:
    others: list[Entry] = found.pr.head.definitions.tables.parents(found.entry)
    return any(loss.column in (found.pr.after(other).names or ()) for other in others if other is not loss.table)


def _uses_only_others(tree: ast.Module, loss: Loss) -> bool:
    """Say whether each read of the table goes straight into a choice of columns, as in `dbt.ref("t")[["id"]]`."""
    around = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
    followed: set[str] = set()

    def is_other(choice: ast.AST) -> bool:
        if isinstance(choice, ast.List | ast.Tuple):
            return all(map(is_other, choice.elts))
        text = choice.value if isinstance(choice, ast.Constant) else None
        return isinstance(text, str) and not (loss.is_in(text) or _TAKES_ALL.search(text))

    def is_narrowed(table: ast.AST) -> bool:
        match use := around[table]:
            case ast.Subscript(slice=choice):
                return use.value is table and is_other(choice)
            case ast.Attribute(attr=method) if isinstance(call := around[use], ast.Call):
                arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
                if method in _CHOOSES_COLUMNS:
                    return bool(arguments) and all(map(is_other, arguments))
                return (
                    method in _KEEPS_COLUMNS
                    and not loss.is_in(" ".join(map(ast.unparse, arguments)))
                    and is_narrowed(call)
                )
            case ast.Assign(targets=[ast.Name(name)]):
                if name in followed:
                    return True
                followed.add(name)
                uses = (node for node in around if isinstance(node, ast.Name) and node.id == name)
                return all(is_narrowed(node) for node in uses if isinstance(node.ctx, ast.Load))
        return False

    reads = [node for node in around if _is_read(node) and jinja.spells(ast.unparse(node), loss.table.name)]
    return bool(reads) and all(map(is_narrowed, reads))
