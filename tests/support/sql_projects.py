"""Small random SQL projects, and what becomes of them in DuckDB when a source's column is dropped or changed."""

import random
from contextlib import suppress
from typing import NamedTuple

import duckdb

SOURCES = {"a": ["id", "x", "y"], "b": ["id", "x", "z"], "c": ["k", "p", "v"]}
MODELS_IN_A_PROJECT = 6
# DuckDB builds these without the column, by ignoring it or by taking another in its place. They are rated BREAKING.
FORGIVEN = [
    "select * rename ({s1} as {new}) from {s}",
    "select {s1} as {s2} from {s} where {s2} > 1",
    "select {new} from (select * from {s}) q({new})",
]
# {s} and {t} are relations, {s1} to {s3} and {t1} to {t3} their columns, and {new} is a name that neither has.
QUERIES = [
    *FORGIVEN,
    "select * from {s}",
    "select * from {s} where {s1} > 1",
    "select {s1}, {s2} from {s}",
    "select {s1}, {s2} + {s3} as {new} from {s}",
    "select *, {s1} * 2 as {new} from {s}",
    "select * exclude ({s1}) from {s}",
    "select * replace ({s2} + 1 as {s1}) from {s}",
    "select distinct * from {s}",
    "select {s1} from (select distinct * from {s})",
    "select {s1} + 1 as {new}, {new} * 2 as twice_{new} from {s} where {new} > 1",
    "select {s1}, sum({s2}) as {new} from {s} group by 1 having max({s3}) > 1",
    "select {s1}, count(*) as {new} from {s} group by all",
    "select {s1}, sum({s2}) over w as {new} from {s} window w as (partition by {s3})",
    "select * from {s} qualify rank() over (partition by {s1} order by {s2}) = 1",
    "select {s1} from (select * from {s} order by all limit 3)",
    "with q as (select * from {s} order by {s2}) select {s1} from q",
    "with q as (select {s1}, {s2} from {s}), r as (select * from q) select {s1} from r",
    "select * from {s} union all select * from {t}",
    "select {s1} from (select * from {s} union select * from {t})",
    "select * from {s} where {s1} > 1 union all select * from {s} where {s1} <= 1",
    "select * from {s} union all by name select * from {t}",
    "select {s1}, {s2} from {s} except select {t1}, {t2} from {t}",
    "select l.*, r.{t2} as {new} from {s} l left join {t} r on l.{s1} = r.{t1}",
    "select * from {s} l join (select {t1} as {s1}, {t2} as {new} from {t}) r using ({s1})",
    "select * from {s} l join {t} r on l.{s1} = r.{t1}",
    "select * from {s} l natural join {t} r",
    "select * from {s} l anti join {t} r on l.{s1} = r.{t1} + 2",
    "select * from {s} l where exists (select * from {t} r where r.{t1} = l.{s1} + 1)",
    "select {s1} from {s} where {s2} in (select {t1} + 1 from {t})",
    "select {s1}, (select max(r.{t2}) from {t} r where r.{t1} = l.{s2}) as {new} from {s} l",
    "select {s1}, hash(l) % 5 as {new} from {s} l",
    "select r.f as {new} from (select {{'f': {s1}, 'g': {s2}}} as r from {s})",
    "select r.{s1} from (select l as r from {s} l)",
    "select r.* from (select l as r from {s} l)",
    "select * from {s} pivot (sum({s1}) for {s2} in (1 as one_{new}, 2 as two_{new}))",
    "select * exclude (label) from {s} unpivot ({new} for label in ({s1}, {s2}))",
]


class Model(NamedTuple):
    name: str
    sql: str
    is_view: bool
    reads: set[str]
    is_forgiven: bool  # it or a model above it has one of the FORGIVEN queries


class Project:
    def __init__(self, seed, connection):
        self._connection = connection
        self._random = random.Random(seed)
        self._rows = {table: [self._row() for _ in range(8)] for table in SOURCES}
        self._columns = dict(SOURCES)
        self.models = []
        for table in SOURCES:
            self._load(table)
        while len(self.models) < MODELS_IN_A_PROJECT:
            with suppress(duckdb.Error):
                self._add_model(f"m{len(self.models)}")
        self._contents = {model.name: self._content(model.name) for model in self.models}

    @property
    def script(self):
        return ";\n".join([*(_declaration(*source) for source in SOURCES.items()), *(m.sql for m in self.models)])

    def after(self, change, table, column):
        """Rebuild after a change, and return the rating that each model has earned, if any."""
        if change == "DELETION":
            self._connection.execute(f"alter table {table} drop column {column}")
        else:
            self._connection.execute(f"update {table} set {column} = ({column} * 2 + rowid) % 5")
        earned, failing_views, changed = {}, set(), {table}
        for model in self.models:
            if not model.reads & changed:
                continue
            # A table whose build fails stays as it was. A view keeps the shape that it was made with.
            content = None if model.reads & failing_views else self._rebuild(model)
            before = self._contents[model.name]
            if content is None or (model.is_view and content.names != before.names):
                earned[model.name] = "BREAKING"
                failing_views |= {model.name} if model.is_view else set()
            elif content != before:
                earned[model.name] = "AFFECTED"
            changed |= {model.name} if model.is_view or content is not None else set()
        self._load(table)
        for model in self.models:
            if model.name in changed:
                self._connection.execute(model.sql)
        return earned

    def _row(self):
        return tuple(self._random.randrange(4) for _ in range(3))

    def _load(self, table):
        values = ", ".join(map(str, self._rows[table]))
        self._connection.execute(f"{_declaration(table, SOURCES[table])}; insert into {table} values {values}")

    def _add_model(self, name):
        relations = {slot: self._random.choice(list(self._columns)) for slot in "st"}
        slots = {"new": f"n{len(self.models)}", **relations}
        for slot, relation in relations.items():
            shuffled = self._random.sample(self._columns[relation], len(self._columns[relation])) * 3
            slots |= {f"{slot}{place}": column for place, column in enumerate(shuffled[:3], 1)}
        template = self._random.choice(QUERIES)
        query = template.format(**slots)
        columns = self._connection.sql(f"select * from ({query})").columns
        kind = self._random.choice(["table", "table", "table", "table", "view", "insert"])
        sql = f"create or replace {kind} {name} as {query}"
        if kind == "insert":
            sql = f"{_declaration(name, columns)};\ninsert into {name} {query}"
        self._connection.execute(sql)
        self._columns[name] = columns
        reads = {relation for slot, relation in relations.items() if f"{{{slot}}}" in template}
        is_forgiven = template in FORGIVEN or any(model.is_forgiven for model in self.models if model.name in reads)
        self.models.append(Model(name, sql, kind == "view", reads, is_forgiven))

    def _rebuild(self, model):
        """Return a model's new content, or None, leaving it as it was, if its SQL fails."""
        *_, last_statement = model.sql.split(";")
        try:
            self._connection.execute(f"explain {last_statement}")
        except duckdb.BinderException:
            return None
        self._connection.execute(model.sql)
        return self._content(model.name)

    def _content(self, name):
        result = self._connection.execute(f"select * from {name} order by all")
        return _Content([column for column, *_ in result.description], result.fetchall())


class _Content(NamedTuple):
    names: list[str]
    rows: list[tuple]


def _declaration(table, columns):
    return f"create or replace table {table} ({', '.join(f'{column} bigint' for column in columns)})"
