"""Expand a * in a select list."""

from sqlglot import exp

from lineage_gql.sql.fingerprint.expressions import value_of
from lineage_gql.sql.fingerprint.relation import Column, Entry, Unlisted
from lineage_gql.sql.fingerprint.scope import Scope, Source
from lineage_gql.sql.fingerprint.values import Value, digest_of, one_of


def starred_sources(item: exp.Expr, scope: Scope) -> list[Source]:
    """Return the sources whose columns `*` or `t.*` gives. Anything else has none."""
    if isinstance(item, exp.Star):
        return scope.sources
    if isinstance(item, exp.Column) and isinstance(item.this, exp.Star) and not item.args.get("db"):
        alias = scope.context.name(item.args["table"]) if item.args.get("table") else None
        return [source for source in scope.sources if source.alias == alias]
    return []


def expand(item: exp.Expr, sources: list[Source], scope: Scope) -> list[Entry] | None:
    """Return the columns of a star, or None where its options are not understood."""
    star = item if isinstance(item, exp.Star) else item.this
    excluded, replaced, renamed = (star.args.get(key) or [] for key in ("except_", "replace", "rename"))
    is_understood = all(isinstance(option, exp.Alias) for option in replaced + renamed) and all(
        isinstance(name, exp.Column) and not name.table for name in excluded + [option.this for option in renamed]
    )
    if star.args.get("ilike") or not is_understood:
        return None
    entries = (
        scope.star() if star is item else [e for source in sources for e in source.entries(source.relation.columns)]
    )
    name_of = scope.context.name
    names = {name_of(column.this) for column in excluded}
    values = {name_of(option.args["alias"]): value_of(option.this, scope) for option in replaced}
    new_names = {name_of(option.this.this): name_of(option.args["alias"]) for option in renamed}
    edited = {*names, *values, *new_names}
    if not edited:
        return entries
    listed = [entry.name for entry in entries if isinstance(entry, Column) and entry.name in edited]
    unlisted = [entry for entry in entries if isinstance(entry, Unlisted)]
    missing = edited.difference(listed)
    is_misspelled = not {name.lower() for name in missing}.isdisjoint(entry.name.lower() for entry in entries)
    if len(listed) > len(set(listed)) or is_misspelled or (missing and not unlisted):
        return None

    result: list[Entry] = []
    moved = sorted(missing.difference(names))  # out of the unlisted columns, though they keep their place there
    for entry in entries:
        if isinstance(entry, Unlisted):
            edits = digest_of(entry.edits, repr(moved)) if moved else entry.edits
            result.append(entry._replace(without=entry.without | edited, edits=edits))
        elif entry.name not in edited:
            result.append(entry)
        elif entry.name not in names:
            result.append(Column(new_names.get(entry.name, entry.name), values.get(entry.name, entry.value)))
    for name in moved:
        value: Value = values.get(name) or one_of([entry.called(name) for entry in unlisted])
        result.append(Column(new_names.get(name, name), value))
    return result
