"""PostgreSQL's views follow a function that is renamed, so their stored SQL must call it by its new name."""

from collections.abc import Iterable
from contextlib import suppress

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_gql.importers.sql.routines import new_name
from lineage_gql.model.entities import Mention, StoredSql
from lineage_gql.sql.calls import name_of, name_of_call
from lineage_gql.sql.operations import RenameObject


def with_calls_renamed(view: StoredSql, renames: Iterable[RenameObject]) -> StoredSql:
    is_view = view.sql.startswith(("CREATE VIEW", "CREATE MATERIALIZED VIEW", "CREATE OR REPLACE VIEW"))
    for rename in renames if is_view else ():
        with suppress(SqlglotError):  # the text is then kept, and the view is judged by its edges
            view = _follow(view, rename)
    return view


def _follow(view: StoredSql, rename: RenameObject) -> StoredSql:
    tree, new = sqlglot.parse_one(view.sql, view.dialect), new_name(rename)
    calls = [call for call in tree.find_all(exp.Anonymous) if _may_call(call, view, rename)]
    for call in reversed(calls):  # the innermost first
        renamed = exp.Anonymous(this=exp.to_identifier(new.table), expressions=call.expressions)
        whole = call.parent if isinstance(call.parent, exp.Dot) and call.arg_key == "expression" else call
        if isinstance(call.parent, exp.Table):
            call.parent.set("db", exp.to_identifier(new.schema))
            call.replace(renamed)
        else:
            whole.replace(exp.Dot.build([exp.to_identifier(new.schema), renamed]) if new.schema else renamed)
    return view._replace(sql=tree.sql(view.dialect, normalize_functions=False)) if calls else view


def _may_call(call: exp.Func, view: StoredSql, rename: RenameObject) -> bool:
    name = name_of(name_of_call(call))
    schemas = [name.schema] if name.schema or not view.search_path else [*view.search_path, "public"]
    return any(Mention(name.table, view.database, schema, True).may_mean(rename.name) for schema in schemas)
