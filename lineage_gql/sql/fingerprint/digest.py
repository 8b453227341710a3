"""Digest what a query computes, so that two versions of it can be compared.

Where two queries have the same `rows` and a column of each has the same digest, the two columns hold the same values.
The converse is only an aim: what is not understood counts with all that it may refer to.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.fingerprint.queries import read_query
from lineage_gql.sql.fingerprint.relation import Column, Relation, Trunk, Unlisted
from lineage_gql.sql.fingerprint.scope import Context, Ctes, Scope
from lineage_gql.sql.fingerprint.values import Value, digest_of
from lineage_gql.sql.query.dialect_rules import Habits
from lineage_gql.sql.write import Unreadable

VERSION = 1  # goes up whenever a query's digests change, since they are stored


class KnownTable(NamedTuple):
    identity: str  # stands for the table in place of its name, so that another schema is no change
    columns: Sequence[str] | None  # in order; None where they are not known
    former_names: Mapping[str, str] = {}  # by lower-case new name; a renamed column is digested by its old one


class ColumnLogic(NamedTuple):
    name: str  # in lower case; "*" for all that a * passes on from unknown columns
    digest: str  # of how the value is computed, and not of its name
    cast: str | None = None  # the type of the outermost cast
    uncast: str | None = None  # the digest without that cast


class Logic(NamedTuple):
    columns: list[ColumnLogic]
    rows: str  # the digest of all that decides which rows there are


def fingerprint(query: exp.Expr, dialect: Dialect, table_called: Callable[[TableName], KnownTable]) -> Logic:
    """Digest a query's columns and rows, leaving it as it is. Raise Unreadable where a change could be missed."""

    def read(part: exp.Expr, outer: Scope | None, ctes: Ctes) -> Relation:
        return read_query(context, part, outer, ctes)

    context = Context(dialect, Habits.of(dialect), cache(lambda name: _stored(table_called(name))), read)
    try:
        result = read(query, None, {})
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
    return Logic(_columns(result), result.rows)


def _stored(table: KnownTable) -> Relation:
    identity = digest_of("table", repr(table.identity))
    former_names = {new: old.lower() for new, old in table.former_names.items()}
    any_column = Unlisted(Value(identity, is_stored=True), former_names)
    if table.columns is None:
        return Relation([any_column], identity, trunk=Trunk(identity))
    columns = [Column(name, any_column.called(name)) for name in map(str.lower, table.columns)]
    return Relation(columns, identity, trunk=Trunk(identity), undeclared=[any_column])


def _columns(result: Relation) -> list[ColumnLogic]:
    unlisted = [entry for entry in result.columns if isinstance(entry, Unlisted)]
    columns = []
    for entry in result.columns:
        if isinstance(entry, Column):
            columns.append(ColumnLogic(entry.name.lower(), entry.digest, entry.value.cast, entry.value.uncast))
        elif unlisted:
            columns.append(ColumnLogic("*", digest_of(*(each.digest for each in unlisted))))
            unlisted = []
    return columns
