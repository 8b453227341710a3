"""Bring up to date the lists of columns that a macro reads from the warehouse, as `dbt_utils.star` does.

`dbt compile` sees a parent's old table, or none, where `dbt build` will see the new one. If `wide` loses `region`,
the compiled `select "id", "region" from wide` will run as `select "id" from wide`.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sqlglot import exp

from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.importers.dbt import jinja
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definitions
from lineage_gql.importers.dbt.uncompiled import LISTS_COLUMNS
from lineage_gql.sql.operations import Unreadable

_STAR_OF_NO_TABLE = re.compile(r"\*\s*/\* No columns were returned.*?\*/", re.DOTALL)
_STAR_PARAMETERS = ("from_", "relation_alias", "except_", "prefix", "suffix", "quote_identifiers", "unquote_aliases")
_UNION_PARAMETERS = ("relations", "column_override", "include", "exclude", "source_column_name")
_LEFT_OUT = re.compile(r"\b(?:except|exclude|remove)\w*\s*=\s*(\[[^]]*\])")
_NOT_A_COLUMN = re.compile(rf"{_LEFT_OUT.pattern}|attribute\s*=\s*\S+?['\"]|\b(?:ref|source)\([^)]*\)")
_STRING = re.compile(r"""'[^']*'|"[^"]*\"""")
_HOLE = "\0"


def has_same_listing(old: Entry, entry: Entry) -> bool:
    """Say whether a model lists columns at run time, by the same code in both versions."""
    digest = (entry.digests or {}).get(LISTS_COLUMNS)
    if old.digests is None:
        return bool(digest and old.checksum and old.checksum == entry.checksum)
    return bool(digest) and digest == old.digests.get(LISTS_COLUMNS)


def refresh(pr: PullRequest, model: Entry) -> None:
    """Give a model the SQL that it will run. Its parents must be rated."""
    if not (model.has_sql and model.compiled_code is not None and LISTS_COLUMNS in (model.digests or {})):
        return
    old, head = pr.old(model), pr.head.definitions
    template = _Template(pr.macros.code(model.depends_on.macros, model.raw_code or "", only_project=True))
    if old and old.compiled_code and has_same_listing(old, model):
        _borrow_list(pr, old, model, template)
    if old and _fill_stars(old, old.raw_code or model.raw_code, pr.base.definitions):
        pr.base.definitions.known.pop(old.unique_id, None)
    before = model.compiled_code
    _fill_stars(model, model.raw_code, head)
    reshaped = [parent for parent in head.tables.parents(model) if parent.unique_id in pr.effects]
    reshaped = [parent for parent in reshaped if pr.effects[parent.unique_id].reshaped and pr.old(parent)]
    is_union_stale = reshaped or not (old and has_same_listing(old, model))
    unions = list(jinja.calls(model.raw_code, "union_relations")) if is_union_stale else []
    with suppress(Unreadable):  # which the rating reports
        if (reshaped or unions) and (query := _query(model, head)):
            unedited, query = query.copy(), exp.Paren(this=query)  # so that even the whole query can be replaced
            _relist_unions(query, unions, model, head)
            for parent in () if unions else reshaped:
                _relist(query, pr, model, parent, template)
            if query.this != unedited:
                model.compiled_code = query.this.sql(head.tables.dialect)
    if model.compiled_code != before:
        head.known.pop(model.unique_id, None)


class _Template:
    """What a model's author wrote, which tells a column that is named from one that is listed."""

    def __init__(self, code: str) -> None:
        def strings_only(tag: re.Match[str]) -> str:
            return " ".join(_STRING.findall(_NOT_A_COLUMN.sub("", tag[0])))

        self._written = jinja.TAG.sub(strings_only, code)
        self._left_out = " ".join(_LEFT_OUT.findall(code))

    def count(self, column: str) -> int:
        return jinja.spells(self._written, column)

    def leaves_out(self, column: str) -> bool:
        return bool(jinja.spells(self._left_out, column))


def _borrow_list(pr: PullRequest, old: Entry, model: Entry, template: _Template) -> None:
    """Start from the base's SQL where the head was compiled in an empty schema, and so lists nothing."""
    sql, parents = old.compiled_code or "", pr.base.definitions.tables.parents(old)
    if sql == model.compiled_code or old.depends_on.nodes != model.depends_on.nodes:
        return
    names = [name for parent in parents for name in pr.base.definitions.of(parent).names or ()]
    relations = [(entry.relation_name, pr.head.entries[entry.unique_id].relation_name) for entry in (old, *parents)]
    for before, after in relations:
        sql = sql.replace(before, after) if before and after else sql

    def lists(code: str) -> bool:
        code = re.sub(r"(?s)/\*.*?\*/", "", code)
        for _, relation in relations:
            code = code.replace(relation or _HOLE, "")
        return any(jinja.spells(code, name) > template.count(name) for name in names)

    if lists(sql) and not lists(model.compiled_code or ""):
        model.compiled_code = sql
        pr.head.definitions.known.pop(model.unique_id, None)


def _arguments(call: ast.Call, parameters: Sequence[str]) -> dict[str | None, ast.expr]:
    return {**dict(zip(parameters, call.args, strict=False)), **{given.arg: given.value for given in call.keywords}}


def _fill_stars(model: Entry, template: str | None, definitions: Definitions) -> bool:
    """Write out each `dbt_utils.star` that found no table, and so gave a * without its `except` or `prefix`."""
    sql = model.compiled_code or ""
    if not _STAR_OF_NO_TABLE.search(sql):
        return False
    calls = list(jinja.calls(template, "star"))
    if len(calls) == len(_STAR_OF_NO_TABLE.findall(sql)):
        lists = (_star(call, model, definitions) for call in calls)
        model.compiled_code = _STAR_OF_NO_TABLE.sub(lambda star: next(lists) or star[0], sql)
    return model.compiled_code != sql


def _star(call: ast.Call, model: Entry, definitions: Definitions) -> str | None:
    given = _arguments(call, _STAR_PARAMETERS)
    source = jinja.Reading({}).sql(f"{{{{ {ast.unparse(given.pop('from_', call))} }}}}")
    parent = next((entry for entry in definitions.tables.parents(model) if entry.placeholder == source), None)
    try:
        options: dict[Any, Any] = {name: jinja.literal(value) for name, value in given.items()}
        left_out = {name.lower() for name in options.get("except_", ())}
        renamed = {name.lower(): new for name, new in options.get("rename", {}).items()}
    except (ValueError, TypeError, AttributeError):
        return None
    columns = []
    for name in (definitions.of(parent).names if parent else None) or ():
        if name not in left_out:
            new = renamed.get(name) or f"{options.get('prefix', '')}{name}{options.get('suffix', '')}"
            column = exp.column(name, options.get("relation_alias") or None)
            columns.append((column if new == name else column.as_(new)).sql(definitions.tables.dialect))
    return ", ".join(columns)


def _query(model: Entry, definitions: Definitions) -> exp.Expr | None:
    with suppress(Exception):  # sqlglot raises more than its own errors on odd SQL
        (query,) = definitions.tables.parse(model.compiled_code or "")
        return query
    return None


def _tables_of(select: exp.Select, model: Entry, definitions: Definitions) -> list[Entry]:
    names = (table for table in select.find_all(exp.Table) if table.parent_select is select)
    tables = {table.name.lower() for table in names}
    return [entry for entry in definitions.tables.parents(model) if entry.relation and entry.relation.table in tables]


def _relist_unions(query: exp.Expr, calls: Sequence[ast.Call], model: Entry, definitions: Definitions) -> None:
    """Give each side of a `union_relations` all the sides' columns, with NULL for those that it lacks."""
    for call, sides in zip(calls, _unions(query, model, definitions), strict=False):
        given = _arguments(call, _UNION_PARAMETERS)
        chosen, left_out = (ast.unparse(given[name]) if name in given else "[]" for name in ("include", "exclude"))
        own = [definitions.of(table).names for _, table in sides]
        if not (all(own) and chosen.startswith("[") and left_out.startswith("[")):
            continue
        every = dict.fromkeys(name for names in own for name in names or () if not jinja.spells(left_out, name))
        listed = [name for name in every if chosen == "[]" or jinja.spells(chosen, name)]
        for (select, _), names in zip(sides, own, strict=True):
            made = {item.alias.lower(): item for item in select.expressions}
            items = [item for item in select.expressions[:1] if not item.find(exp.Column, exp.Null, exp.Star)]
            for name in listed:
                has_it = name in (names or ())
                is_right = name in made and bool(made[name].find(exp.Column)) == has_it
                items.append(made[name] if is_right else (exp.column(name) if has_it else exp.null()).as_(name))
            select.set("expressions", items)


def _unions(query: exp.Expr, model: Entry, definitions: Definitions) -> Iterator[list[tuple[exp.Select, Entry]]]:
    """Yield the sides, with their tables, of each union that is written as `union_relations` writes one."""
    by_union = defaultdict(list)
    for select in query.find_all(exp.Select, bfs=False):
        tables, top = _tables_of(select, model, definitions), select.parent
        is_listed = all(item.is_star or isinstance(item, exp.Alias) for item in select.expressions)
        if isinstance(top, exp.Subquery) and not top.alias and len(tables) == 1 and is_listed:
            while isinstance(top.parent, exp.Union):
                top = top.parent
            by_union[id(top)].append((select, tables[0]))
    yield from by_union.values()


def _relist(query: exp.Expr, pr: PullRequest, model: Entry, parent: Entry, template: _Template) -> None:
    """Find each run of expressions that differ only in which of the parent's columns they take, and write it anew."""
    before, after, lost = pr.before(parent).names, pr.after(parent).names, pr.effects[parent.unique_id].lost
    sql, dialect = model.compiled_code or "", pr.head.definitions.tables.dialect
    for clause in list(query.find_all(exp.Select, exp.Group)):
        select = clause if isinstance(clause, exp.Select) else clause.parent_select
        tables = _tables_of(select, model, pr.head.definitions) if select else []
        if tables and parent not in tables:
            continue
        # `dbt_utils.unpivot` writes one side of a union for each column, with its name as a string.
        strings = {text.name.lower() for text in clause.find_all(exp.Literal) if not template.count(text.name)}
        if isinstance(union := clause.parent, exp.Union) and (own_column := strings & {*(before or ()), *lost}):
            if own_column <= lost.keys():
                union.replace(union.right if clause.arg_key == "this" else union.left)
            continue
        runs: dict[str, dict[str, exp.Expr]] = defaultdict(dict)
        for item in clause.expressions:
            names = {column.name.lower() for column in item.find_all(exp.Column)}
            if len(names) == 1 and jinja.spells(sql, name := names.pop()) > template.count(name):
                runs[_for_column(item, name, _HOLE).sql(dialect).lower()].setdefault(name, item)
        # A column that the template spells is listed only beside others that it does not, or else if it stands bare.
        listed = [run for run in runs.values() if not all(map(template.count, run))]
        for run in listed or [run for run in runs.values() if all(isinstance(i, exp.Column) for i in run.values())]:
            if before and after:
                wanted = {name for name in before if not (template.leaves_out(name) or template.count(name))}
                own = {name: item for name, item in run.items() if name in before or name in after}
                is_whole = wanted <= own.keys() | lost.keys()
                # A macro that skips columns, as by their type, may take up a new one too.
                if own and (is_whole or tables == [parent]):
                    gained = [name for name in after if name not in before and not template.leaves_out(name)]
                    _rewrite(clause, own, [name for name in after if name in own or name in gained])
            elif lost.keys() & run.keys():
                _rewrite(clause, run, [name for name in run if name not in lost])


def _rewrite(clause: exp.Expr, run: dict[str, exp.Expr], names: Sequence[str]) -> None:
    first, example = next(iter(run.items()))
    new = [run.get(name) or _for_column(example, first, name) for name in names]
    old = {id(item) for item in run.values()}
    kept = (new if item is example else [] if id(item) in old else [item] for item in clause.expressions)
    clause.set("expressions", [item for items in kept for item in items])


def _for_column(item: exp.Expr, name: str, other: str) -> exp.Expr:
    """Turn `o."id" as "o_id"` into `o."total" as "o_total"`."""
    item = item.copy()
    for column in item.find_all(exp.Column):
        column.set("this", exp.to_identifier(other, quoted=column.this.args.get("quoted") or None))
    if isinstance(item, exp.Alias):
        start, found, end = item.alias.lower().rpartition(name)
        item.set("alias", exp.to_identifier(start + other + end) if found else item.args["alias"])
    return item
