"""The exact type that PostgreSQL gives each column of a query, which CREATE OR REPLACE VIEW may not change.

Where we cannot name a type we give a token for all that decides it, so that equal tokens mean the same type.

count(*)        bigint
price::text     text
f(price)        ?9c1e..., whatever `price` is called, for as long as it has its type
"""

import re
from collections import Counter, defaultdict
from hashlib import sha256

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.playing.database import Database
from lineage_gql.sql.playing.needs import called_by
from lineage_gql.sql.syntax import table_name
from lineage_gql.sql.types import family, is_same_type

_Columns = list[tuple[str, str]]  # names with types
_Sources = dict[str, _Columns]  # by their aliases

_TOKEN = "?"
_UNTYPED = "unknown"  # as PostgreSQL calls a string or a NULL until its place gives it a type
_NUMBERS = ("smallint", "int", "bigint", "numeric")  # each is converted to any later one
_DIGITS_OF_AN_INT = 9
_GIVE_BOOLEAN = (exp.Predicate, exp.Connector, exp.Not, exp.Boolean)
_GIVE_BIGINT = (exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank)
_KEEP_TEXT = (exp.Upper, exp.Lower, exp.Trim, exp.DPipe)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod)


def is_named(exact_type: str) -> bool:
    return not exact_type.startswith(_TOKEN)


def exact_types(database: Database, query: exp.Expr, default: TableName) -> dict[str, str]:
    """Return the types of a query's columns by their names. One whose name PostgreSQL makes up may be left out."""
    try:
        columns = _Typer(database, default).result(query, {}, [])
    except RecursionError:
        return {}
    counts = Counter(name for name, _ in columns)
    return {name: each for name, each in columns if counts[name] == 1}


def _token(*parts: object) -> str:
    return _TOKEN + sha256(repr(parts).encode()).hexdigest()


def _name_of(item: exp.Expr) -> str:
    """Return what a column is called, which with no alias is the name of its function."""
    call = item.this if isinstance(item, exp.Window | exp.Filter) else item
    if isinstance(call, exp.Func) and not isinstance(call, exp.Anonymous):
        return (item.output_name or call.sql_name()).lower()
    return (item.output_name or call.name).lower()


def _by_name(sources: _Sources, alias: str) -> dict[str, list[str]]:
    """Return the types of each column of the source with this alias, or with none, of all."""
    types = defaultdict(list)
    for key, columns in sources.items():
        for name, each in columns if alias in ("", key) else ():
            types[name].append(each)
    return types


def _renamed(columns: _Columns, names: list[str]) -> _Columns:
    return [*zip(map(str.lower, names), (each for _, each in columns), strict=False), *columns[len(names) :]]


class _Typer:
    def __init__(self, database: Database, default: TableName) -> None:
        self.database, self.default = database, default

    def result(self, query: exp.Expr, ctes: _Sources, outer: list[_Sources]) -> _Columns:
        return [(name, "text" if each == _UNTYPED else each) for name, each in self._columns(query, ctes, outer)]

    def _columns(self, query: exp.Expr, ctes: _Sources, outer: list[_Sources]) -> _Columns:
        ctes = dict(ctes)
        for cte in query.ctes if isinstance(query, exp.Query) else ():
            ctes[cte.alias.lower()] = _renamed(self.result(cte.this, ctes, outer), cte.alias_column_names)
        if isinstance(query, exp.Subquery):
            return self._columns(query.this, ctes, outer)
        if isinstance(query, exp.SetOperation):
            left, right = (self._columns(side, ctes, outer) for side in (query.this, query.expression))
            if len(left) != len(right):
                return []
            return [(name, self._common([one, other])) for (name, one), (_, other) in zip(left, right, strict=True)]
        if not isinstance(query, exp.Select):
            return []
        sources: _Sources = {}
        scopes = [sources, *outer]
        self._add_sources([query.args.get("from_"), *query.args.get("joins", ())], ctes, scopes)
        columns: _Columns = []
        for item in query.expressions:
            if not item.is_star or isinstance(item, exp.Subquery):
                columns.append((_name_of(item), self._type(item.unalias(), ctes, scopes)))
                continue
            alias = item.text("table").lower()
            columns += [(name, self._common(types)) for name, types in _by_name(sources, alias).items()]
        return columns

    def _add_sources(self, clauses: list[exp.Expr | None], ctes: _Sources, scopes: list[_Sources]) -> None:
        for source in (clause.this for clause in clauses if clause):
            if isinstance(source, exp.Subquery) and not isinstance(source.this, exp.Select | exp.SetOperation):
                self._add_sources([source], ctes, scopes)  # joins in brackets
            else:
                columns = _renamed(self._source(source, ctes, scopes), source.alias_column_names)
                scopes[0][source.alias_or_name.lower()] = columns
            self._add_sources(source.args.get("joins") or [], ctes, scopes)

    def _source(self, source: exp.Expr, ctes: _Sources, scopes: list[_Sources]) -> _Columns:
        if isinstance(source, exp.Subquery | exp.Lateral) and isinstance(source.this, exp.Query):
            return self.result(source.this, ctes, scopes)
        if not (isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier)):
            whole = self._type(source, ctes, scopes)  # a function or VALUES
            return [(name, _token(whole, name)) for name in [*source.alias_column_names, "*"]]
        if not source.db and source.name.lower() in ctes:
            return ctes[source.name.lower()]
        name = table_name(source, self.default)
        if not (table := self.database.table(name)):
            return [("*", _token(name))]
        columns = [
            (key, column.exact_type or column.sure_type or _token(id(table.identity), column.origin or key))
            for key, column in table.columns.items()
        ]
        return columns if table.is_known else [*columns, ("*", _token(id(table.identity)))]

    def _column(self, alias: str, name: str, scopes: list[_Sources]) -> str:
        """Return the type of a column. A source whose columns are not all known lists a * for the others."""
        for sources in scopes:
            meant = (columns for key, columns in sources.items() if alias in ("", key))
            if types := [each for columns in meant for key, each in columns if key == name]:
                return self._common(types)  # of several, where USING merges them
        others = [_by_name(sources, alias).get("*") for sources in scopes]
        return _token(name, others if any(others) else scopes)

    def _type(self, node: exp.Expr, ctes: _Sources, scopes: list[_Sources]) -> str:
        def of(*nodes: exp.Expr | None) -> list[str]:
            return [self._type(each, ctes, scopes) for each in nodes if each]

        match node:
            case exp.Paren() | exp.Window() | exp.Filter():
                return of(node.this)[0]
            case exp.Dot(expression=exp.Func() as call):  # in a schema
                return of(call)[0]
            case exp.Cast():
                return node.to.sql(self.database.dialect)
            case exp.Column():
                return self._column(node.table.lower(), node.name.lower(), scopes)
            case exp.Query():
                columns = self.result(node, ctes, scopes)
                return columns[0][1] if columns else _token(node.sql())
            case exp.Null():
                return _UNTYPED
            case exp.Literal() if node.is_string:
                return _UNTYPED
            case exp.Literal() if not node.is_int or len(node.name) <= _DIGITS_OF_AN_INT:
                return "int" if node.is_int else "numeric"
            case exp.Case():
                results = [each.args["true"] for each in node.args["ifs"]]
                return self._common(of(*results, node.args.get("default") or exp.Null()))
            case exp.Coalesce():
                return self._common(of(node.this, *node.expressions))
        if isinstance(node, _GIVE_BOOLEAN + _GIVE_BIGINT):
            return "boolean" if isinstance(node, _GIVE_BOOLEAN) else "bigint"
        return self._computed(node, of(*node.iter_expressions()))

    def _computed(self, node: exp.Expr, inputs: list[str]) -> str:
        """Return the type that a function or an operator gives for inputs of these types."""
        functions = called_by(self.database, node) if isinstance(node, exp.Func) else []
        if functions:
            is_settled = len(functions) == 1 and "any" not in str(functions[0].signature or "").lower()
            return _token([(each.first_name, each.signature) for each in functions], is_settled or inputs)
        are_texts = all(each == _UNTYPED or self._is_text(each) for each in inputs)
        if isinstance(node, exp.Concat | exp.ConcatWs) or (isinstance(node, _KEEP_TEXT) and are_texts):
            return "text"
        if isinstance(node, _ARITHMETIC) and (widest := self._widest(inputs)):
            return widest
        words = [str(value).lower() for value in node.args.values() if isinstance(value, str | exp.DType)]
        return _token(node.key, words, inputs)

    def _common(self, types: list[str]) -> str:
        """Return the type of a value that may come from any of these. It keeps a size only if all have that size."""
        if all(each == types[0] or is_same_type(each, types[0], self.database.dialect) for each in types):
            return types[0]
        typed = [re.sub(r"\([\d, ]*\)", "", each) for each in types if each != _UNTYPED]
        is_unsized = all(is_same_type(each, "text", self.database.dialect) for each in typed)
        return "text" if is_unsized else self._widest(typed) or _token(types)

    def _widest(self, types: list[str]) -> str | None:
        unsized, dialect = [re.sub(r"\([\d, ]*\)", "", each) for each in types], self.database.dialect
        fits = [[n for n in _NUMBERS if is_named(each) and is_same_type(each, n, dialect)] for each in unsized]
        return max((each[0] for each in fits), key=_NUMBERS.index) if all(fits) else None

    def _is_text(self, exact_type: str) -> bool:
        return is_named(exact_type) and family(exact_type, self.database.dialect) == "text"
