"""Digest one SELECT."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from sqlglot import exp

from lineage_gql.sql.fingerprint.expressions import digest_of_arguments, value_of
from lineage_gql.sql.fingerprint.relation import Column, Entry, Relation, Unlisted, Value, as_set, digest_of, one_of
from lineage_gql.sql.fingerprint.scope import Precedence, Scope, Source
from lineage_gql.sql.fingerprint.sources import read_sources
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.syntax import is_star, without_brackets

_BEFORE_WINDOWS = ("joins", "laterals", "where", "group", "having")
_AFTER_WINDOWS = ("qualify", "distinct", "order", "limit", "offset")
_CLAUSES = ("with_", "expressions", "from_", *_BEFORE_WINDOWS, "windows", *_AFTER_WINDOWS)
_MOST_COLUMNS = 20_000  # a chain of `select * from a, a` doubles them at each step
_MOST_UNDECLARED = 32
_SUBTOTALS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)


class SelectReader:
    def __init__(self, select: exp.Expr, scope: Scope) -> None:
        self._select, self._scope = select, scope
        self._columns: list[Entry] = []
        self._undeclared: list[Unlisted] = []
        self._ungrouped: list[Entry] = []  # the keys of GROUP BY ALL
        self._listed = 0
        self._has_bare_column = False  # which shows that no unknown function is an aggregate

    def read(self) -> Relation:
        scope, clauses = self._scope, self._select.args
        scope.before_list = early_names = set[str]()
        rows = read_sources(self._select, scope)
        scope.before_list, scope.unknown_calls, scope.row_makers = None, [], []
        if any(clauses.get(clause) for clause in _BEFORE_WINDOWS):
            scope.trunk = scope.trunk._replace(steps=scope.trunk.steps + 1)
        scope.windows = {scope.context.name(window.this): window for window in clauses.get("windows") or ()}
        group = clauses.get("group")
        has_subtotals = group is not None and _has_subtotals(group)
        if has_subtotals:
            _set_apart_for_subtotals(scope)
        self._read_list()
        if scope.context.rules.has_early_aliases:  # a join's condition may name a result column
            for name in sorted(early_names - scope.proven):
                if name.lower() in scope.aliases:
                    rows = digest_of(rows, repr(name), one_of(scope.aliases[name.lower()]).digest)
        result = self._read_rest(rows, ())
        if has_subtotals:
            result.columns = [entry._replace(value=entry.value.through("subtotalled")) for entry in result.columns]
        return result

    def read_trailing(self, rows: str, without: tuple[str, ...]) -> Relation:
        """Apply the clauses that follow a union or a query in brackets, which is the scope's only source."""
        self._columns, self._has_bare_column = self._scope.star(), True
        self._undeclared = [entry for source in self._scope.sources for entry in source.relation.undeclared]
        return self._read_rest(rows, without)

    def _read_list(self) -> None:
        scope, items = self._scope, self._select.expressions
        scope.precedence = Precedence.COLUMN if scope.context.rules.has_early_aliases else Precedence.NO_ALIASES
        scope.later_aliases = {item.alias.lower() for item in items if isinstance(item, exp.Alias)}
        for item in items:
            aggregates, calls = scope.aggregates, len(scope.unknown_calls)
            reads, doubts = scope.own_reads, scope.doubtful_reads
            entries = self._read_item(item)
            self._columns += entries
            self._listed += sum(isinstance(entry, Column) for entry in entries)
            if scope.aggregates == aggregates or scope.own_reads > reads:
                self._ungrouped += entries
            if scope.own_reads > reads and scope.doubtful_reads == doubts and len(scope.unknown_calls) == calls:
                self._has_bare_column = True
        if len(self._columns) > _MOST_COLUMNS:
            raise Unreadable("it has too many columns")
        if len(self._undeclared) > _MOST_UNDECLARED:
            self._undeclared = []  # a name that is not found then counts as everything in sight

    def _read_item(self, item: exp.Expr) -> list[Entry]:
        scope = self._scope
        if (sources := _starred_sources(item, scope)) and (entries := _expand(item, sources, scope)) is not None:
            self._has_bare_column = True
            self._undeclared += [entry for source in sources for entry in source.entries(source.relation.undeclared)]
            star = item if isinstance(item, exp.Star) else item.this
            if star.args.get("replace") or star.args.get("rename"):
                for column in (entry for entry in entries if isinstance(entry, Column)):
                    scope.add_alias(column)
            return entries

        alias = item.args["alias"] if isinstance(item, exp.Alias) else None
        if alias:
            scope.later_aliases.discard(alias.name.lower())
        expression = without_brackets(item.this if isinstance(item, exp.Alias | exp.Aliases) else item)
        expansions = scope.expansions
        value = value_of(expression, scope)
        if scope.expansions > expansions or is_star(expression):
            return [Unlisted(Value(digest_of(value.digest, repr(item.alias))))]
        if isinstance(item, exp.Aliases):
            scope.row_makers.append(value.digest)
            return list(Relation.opaque(value.digest, list(map(scope.context.name, item.aliases))).columns[:-1])
        if name := alias or _own_name(expression, scope):
            column = Column(scope.context.name(name), value)
        else:
            text = item.output_name.lower()
            column = Column(text if text and text != "*" else f"_col_{self._listed}", value, is_named=False)
        scope.add_alias(column)
        may_be_struct = not alias and isinstance(expression, exp.Explode)  # whose fields each become a column
        return [column, Unlisted(value)] if may_be_struct else [column]

    def _read_rest(self, rows: str, without: tuple[str, ...]) -> Relation:
        """Read all that follows the select list, and return the result."""
        scope = self._scope
        clauses = {key: clause for key, clause in self._select.args.items() if clause and key not in without}
        steps = []
        if where := clauses.get("where"):
            steps += ["where", value_of(where.this, scope).digest]
        scope.precedence = Precedence.EITHER if scope.context.rules.groups_by_alias_first else Precedence.COLUMN
        if group := clauses.get("group"):
            steps += ["group", self._grouping(group)]
        scope.precedence = Precedence.EITHER
        if having := clauses.get("having"):
            steps += ["having", value_of(having.this, scope).digest]
        steps_before_windows = len(steps)
        if qualify := clauses.get("qualify"):
            steps += ["qualify", value_of(qualify.this, scope).digest]
        order = self._ordering(clauses["order"]) if "order" in clauses else scope.order
        if distinct := clauses.get("distinct"):
            steps += self._distinct(distinct, order)
        for key in ("limit", "offset"):
            if key in clauses:
                steps += [key, value_of(clauses[key], scope).digest, order]
        if "order" in clauses and any(key.args.get("with_fill") for key in clauses["order"].expressions):
            steps += ["fill", order]
        limits_by_column = "limit" in clauses and clauses["limit"].expressions  # ClickHouse's LIMIT 1 BY 2
        if not clauses.keys() <= set(_CLAUSES) or limits_by_column:
            order = self._other_clauses(without, order)
            steps += ["other", order]
        is_per_row = self._has_bare_column and not scope.context.rules.allows_bare_columns_in_aggregates
        may_aggregate = bool(scope.unknown_calls) and not is_per_row
        if not group and (scope.aggregates or may_aggregate):
            steps += ["aggregate"] if scope.aggregates else ["perhaps aggregate", *sorted(set(scope.unknown_calls))]
        if scope.row_makers:
            steps += ["more rows", *sorted(set(scope.row_makers))]
        trunk = scope.trunk._replace(
            groupings=scope.trunk.groupings + bool(group or scope.aggregates or may_aggregate),
            steps=scope.trunk.steps + (len(steps) > steps_before_windows),
        )
        return Relation(self._columns, digest_of(rows, *steps) if steps else rows, order, trunk, self._undeclared)

    def _other_clauses(self, without: tuple[str, ...], order: str) -> str:
        """Digest the clauses that are not understood, with all that they may refer to."""
        if self._select.args.get("pivots") or self._select.args.get("exclude") or self._select.args.get("match"):
            raise Unreadable("it has a clause that changes its columns in a way that cannot be compared")
        text = digest_of_arguments(self._select, self._scope, without=_CLAUSES + without)
        whole = digest_of(text, self._scope.everything(), Relation(self._columns, "", order).whole)
        self._columns = [entry._replace(value=entry.value.through(text)) for entry in self._columns]
        return whole

    def _grouping(self, group: exp.Expr) -> str:
        if _has_subtotals(group):
            has_numbers = any(literal.is_int for literal in group.find_all(exp.Literal))
            return digest_of(value_of(group, self._scope).digest, self._result.by_position if has_numbers else "")
        keys = {self._key(key).digest for key in group.expressions}
        if group.args.get("all"):
            keys.add(digest_of("all", as_set(self._ungrouped)))
        return digest_of(*sorted(keys))

    def _ordering(self, order: exp.Expr) -> str:
        parts = [self._scope.order, repr(bool(order.args.get("siblings")))]
        for key in order.expressions:
            parts += [self._sort_key(key.this).digest, repr(bool(key.args.get("desc")))]
            parts.append(digest_of_arguments(key, self._scope, without=("this", "desc")))
        return digest_of(*parts)

    def _distinct(self, distinct: exp.Expr, order: str) -> list[str]:
        if not (on := distinct.args.get("on")):
            return ["distinct", as_set(self._columns)]
        keys: Sequence[exp.Expr] = on.expressions if isinstance(on, exp.Tuple) else [on]
        return ["distinct on", *sorted(self._sort_key(key).digest for key in keys), order]

    def _sort_key(self, key: exp.Expr) -> Value:
        """Return the value of a key of ORDER BY, where a bare name means a result column before any other."""
        if isinstance(key, exp.Column | exp.Var) and not key.args.get("table"):
            if key.name.lower() == "all":
                return Value(digest_of(self._result.by_position, value_of(key, self._scope).digest))
            name = self._scope.context.name(key.this if isinstance(key, exp.Column) else key)
            matches = self._result.matches(name, first_wins=self._scope.context.rules.numbers_repeated_names)
            return one_of(matches.sure or [*matches.possible, value_of(key, self._scope)])
        return self._key(key)

    def _key(self, key: exp.Expr) -> Value:
        """Return the value of a key, which may be the number of a result column."""
        inner = key
        while isinstance(inner, exp.Paren | exp.Collate | exp.PositionalColumn):
            inner = inner.this
        if not (isinstance(inner, exp.Literal) and inner.is_int):
            return value_of(key, self._scope)
        if inner is key and 0 < int(inner.name) <= self._result.placed:
            return self._columns[int(inner.name) - 1].value
        return Value(digest_of(value_of(key, self._scope).digest, self._result.by_position))

    @cached_property
    def _result(self) -> Relation:
        """Return the select list's columns, for keys to name. Ask only once the list is read."""
        return Relation(self._columns, "")


def _own_name(expression: exp.Expr, scope: Scope) -> exp.Expr | None:
    """Return the name that an item with no alias is sure to have."""
    while isinstance(expression, exp.Cast) and scope.context.rules.names_casts_by_operand:
        expression = without_brackets(expression.this)
    return expression.this if isinstance(expression, exp.Column) else None


def _has_subtotals(group: exp.Expr) -> bool:
    has_options = any(value for key, value in group.args.items() if key not in ("expressions", "all"))
    return has_options or any(isinstance(key, _SUBTOTALS) for key in group.expressions)


def _set_apart_for_subtotals(scope: Scope) -> None:
    """Tell each column from its copies and from what is computed later, as a subtotal puts null in only its keys."""
    step = f"subtotals {scope.trunk.groupings}"

    def by_name(entries: Sequence[Entry]) -> list[Entry]:
        return [entry._replace(value=entry.value.through(f"{step} {entry.name!r}")) for entry in entries]

    for at, source in enumerate(scope.sources):
        scope.sources[at] = source._replace(relation=replace(source.relation, columns=by_name(source.relation.columns)))
    scope.join_keys = {name: value.through(f"{step} {name!r}") for name, value in scope.join_keys.items()}
    scope.stars = scope.stars and by_name(scope.stars)


def _starred_sources(item: exp.Expr, scope: Scope) -> list[Source]:
    """Return the sources whose columns `*` or `t.*` gives. Anything else has none."""
    if isinstance(item, exp.Star):
        return scope.sources
    if isinstance(item, exp.Column) and isinstance(item.this, exp.Star) and not item.args.get("db"):
        alias = scope.context.name(item.args["table"]) if item.args.get("table") else None
        return [source for source in scope.sources if source.alias == alias]
    return []


def _expand(item: exp.Expr, sources: list[Source], scope: Scope) -> list[Entry] | None:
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
