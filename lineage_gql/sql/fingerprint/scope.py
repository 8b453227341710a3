"""What the names in one SELECT refer to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple, TypeVar

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.dialects.dialect import NormalizationStrategy
from sqlglot.generator import Generator

from lineage_gql.model.names import TableName
from lineage_gql.sql.fingerprint.relation import (
    Column,
    Entry,
    Matches,
    Relation,
    Trunk,
    Unlisted,
    Value,
    digest_of,
    one_of,
)
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.query.dialect_rules import MOST_QUALIFIERS, DialectRules

Cte = Relation | Unreadable | None  # an error where it is not defined yet; None where the name means a table after all
Ctes = Mapping[str, Cte]

_Entry = TypeVar("_Entry", Entry, Unlisted)


@dataclass
class Context:
    """What holds for the whole of a query."""

    dialect: Dialect
    rules: DialectRules
    table_called: Callable[[TableName], Relation]
    read: "Callable[[exp.Expr, Scope | None, Ctes], Relation]"
    type_names: dict[str, str] = field(default_factory=dict)  # by digest

    @cached_property
    def generator(self) -> Generator:
        return self.dialect.generator(unsupported_level=ErrorLevel.IGNORE, comments=False)

    def name(self, identifier: exp.Expr) -> str:
        """Return a name in lower case, unless its case sets it apart from the name without quotes."""
        text = identifier.this if isinstance(identifier, exp.Identifier) else identifier.name
        if self.rules.engine == "clickhouse":
            return text
        if identifier.args.get("quoted"):
            if self.dialect.normalization_strategy is NormalizationStrategy.LOWERCASE:
                return text
            if self.dialect.normalization_strategy is NormalizationStrategy.UPPERCASE:
                return text.swapcase()
        return text.lower()


class Source(NamedTuple):
    alias: str
    relation: Relation
    step: str  # of the route of its values; empty on the trunk
    spares_stored: bool = False  # the step tells only computed values from those computed later
    is_function: bool = False

    def routed(self, value: Value) -> Value:
        return value if not self.step or (self.spares_stored and value.is_stored) else value.through(self.step)

    def entries(self, entries: Sequence[_Entry]) -> list[_Entry]:
        """Return columns of the source as the query sees them."""
        if not self.step:
            return list(entries)
        return [entry._replace(value=self.routed(entry.value)) for entry in entries]

    @property
    def row(self) -> Value:
        return self.routed(Value(self.relation.whole))


class Precedence(Enum):
    """Which wins where a source and the select list have a column of one name."""

    NO_ALIASES = auto()
    COLUMN = auto()
    EITHER = auto()


@dataclass
class Scope:
    context: Context
    outer: "Scope | None"
    ctes: Ctes
    sources: list[Source] = field(default_factory=list)
    trunk: Trunk = field(default_factory=Trunk)
    order: str = ""  # in which the sources give their rows
    join_keys: dict[str, Value] = field(default_factory=dict)  # of USING
    stars: list[Entry] | None = None  # what * means, where USING makes it more than the sources side by side
    aliases: dict[str, list[Value]] = field(default_factory=dict)
    later_aliases: set[str] = field(default_factory=set)
    precedence: Precedence = Precedence.NO_ALIASES
    windows: dict[str, exp.Expr | str] = field(default_factory=dict)  # a definition, until it is digested
    # What the expressions that were read so far have shown:
    proven: set[str] = field(default_factory=set)  # names that some source must have
    before_list: set[str] | None = None  # names in the FROM clause that may be aliases, while it is read
    aggregates: int = 0
    unknown_calls: list[str] = field(default_factory=list)  # any of which may be an aggregate
    row_makers: list[str] = field(default_factory=list)
    expansions: int = 0  # expressions that stand for several columns
    own_reads: int = 0  # of this query's sources or aliases, outside aggregates
    doubtful_reads: int = 0  # those of them that may not be of a source
    outer_reads: int = 0

    @cached_property
    def depth(self) -> int:
        return self.outer.depth + 1 if self.outer else 0

    def outwards(self) -> "Iterator[Scope]":
        level: Scope | None = self
        while level:
            yield level
            level = level.outer

    def cte(self, name: str) -> Relation | None:
        if isinstance(found := self.ctes.get(name), Unreadable):
            raise found
        return found

    def everything(self) -> str:
        """Digest all that a name could refer to here."""
        parts = []
        for level in self.outwards():
            parts += [repr(source.alias) + source.row.digest for source in level.sources]
            parts += [repr(name) + one_of(values).digest for name, values in level.aliases.items()]
        return digest_of(*parts)

    def star(self) -> list[Entry]:
        if self.stars is not None:
            return list(self.stars)
        return [entry for source in self.sources for entry in source.entries(source.relation.columns)]

    def add_alias(self, column: Column) -> None:
        self.aliases.setdefault(column.name.lower(), []).append(column.value)

    def resolve(self, path: Sequence[exp.Expr]) -> Value:
        """Return the value of a dotted name. One that is not found may be anything in sight."""
        if found := self.candidates(path):
            return one_of(found)
        names = [self.context.name(part) for part in path]
        return Value(digest_of("not found", repr(names), self.everything()))

    def candidates(self, path: Sequence[exp.Expr]) -> list[Value]:
        """Return all that a dotted name may mean: perhaps a table, then a column, then perhaps fields."""
        if len(path) == 1:
            return self.unqualified(self.context.name(path[0]))
        found: list[Value] = []
        for length in range(1, min(len(path) - 1, MOST_QUALIFIERS) + 1):
            values, is_sure = self._qualified(self.context.name(path[length - 1]), self.context.name(path[length]))
            found += _with_fields(values, path[length + 1 :])
            if is_sure and length == 1 and len(path) == 2:
                return found
        name = self.context.name(path[0])
        if found and not any(level._declares(name) for level in self.outwards()):
            return found
        return found + _with_fields(self.unqualified(name), path[1:])

    def in_sources(self, name: str, sources: Sequence[Source] | None = None) -> Matches:
        """Return what a name may mean in some sources, or else in all of this query's."""
        if sources is None and name in self.join_keys:
            return Matches([self.join_keys[name]], [], [])
        sources, first_wins = self.sources if sources is None else sources, self.context.rules.numbers_repeated_names
        if len(sources) == 1 and not sources[0].step:
            return sources[0].relation.matches(name, first_wins=first_wins)
        # One sure match makes all that the other sources might have needless, and those are dear to digest.
        listing = [source for source in sources if source.relation.lists(name)]
        if any(source.relation.matches(name, first_wins=first_wins).sure for source in listing):
            sources = listing
        found = Matches([], [], [])
        for source in sources:
            matches = source.relation.matches(name, first_wins=first_wins)
            for kept, values in zip(found, matches, strict=True):
                if values:
                    kept.extend(map(source.routed, values))
        return found

    def unqualified(self, name: str) -> list[Value]:
        found: list[Value] = []
        undeclared: list[Value] = []
        self.doubtful_reads += name.lower() in self.aliases and name not in self.proven
        for level in self.outwards():
            matches = level._own(name)
            values = matches.sure or [*matches.possible, *level._rows_called(name)]
            self._count_read(level, values, is_first=not found)
            found += self._seen_from_here(level, values)
            if matches.sure:
                return found
            undeclared += self._seen_from_here(level, matches.undeclared)
            if level.before_list is not None:
                level.before_list.add(name)
        if self.outer:
            self.doubtful_reads += 1
        elif self.before_list is None and name.lower() not in self.aliases:
            self.proven.add(name)
        return found or undeclared

    def _own(self, name: str) -> Matches:
        """Return what a name may mean among the sources and the select list."""
        matches = self.in_sources(name)
        if self.precedence is Precedence.NO_ALIASES:
            return matches
        hides_columns = self.context.rules.aliases_hide_columns
        if name.lower() in self.later_aliases and (hides_columns or not (matches.sure or matches.possible)):
            raise Unreadable(f"it uses the alias {name} before defining it")
        aliases = self.aliases.get(name.lower())
        if not aliases:
            return matches
        columns = matches.sure or matches.possible or (matches.undeclared if name in self.proven else [])
        is_column = bool(matches.sure or (columns and name in self.proven))
        if is_column and self.precedence is Precedence.COLUMN and not hides_columns:
            return Matches(columns, [], [])
        return Matches(columns + aliases, [], []) if is_column else Matches([], columns + aliases, [])

    def _declares(self, name: str) -> bool:
        return name in self.aliases or any(source.relation.lists(name) for source in self.sources)

    def _rows_called(self, name: str) -> list[Value]:
        has_row_values = self.context.rules.has_row_values
        return [s.row for s in self.sources if s.alias == name and (has_row_values or s.is_function)]

    def _qualified(self, alias: str, name: str) -> tuple[list[Value], bool]:
        """Return what `alias.name` may mean, and whether one source is known to have it."""
        found: list[Value] = []
        for level in self.outwards():
            if sources := [source for source in level.sources if source.alias == alias]:
                matches = level.in_sources(name, sources)
                values = matches.sure or matches.possible or matches.undeclared
                values = values or [Value(digest_of(source.row.digest, repr(name))) for source in sources]
                self._count_read(level, values, is_first=not found)
                found += self._seen_from_here(level, values)
                level.proven.add(name)
                if matches.sure:
                    return found, len(sources) == 1
        return found, False

    def _count_read(self, level: "Scope", values: Sequence[Value], *, is_first: bool) -> None:
        if values and is_first:
            if level is self:
                self.own_reads += 1
            else:
                self.outer_reads += 1

    def _seen_from_here(self, level: "Scope", values: list[Value]) -> list[Value]:
        return values if level is self else [value.through(f"outer {level.depth}") for value in values]


def _with_fields(values: list[Value], fields: Sequence[exp.Expr]) -> list[Value]:
    """Return a field of each value. Its case counts, as it may be a key of JSON."""
    if not fields:
        return values
    names = repr([part.name for part in fields])
    return [Value(digest_of("field", value.digest, names)) for value in values]
