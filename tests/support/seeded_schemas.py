"""Seeded PostgreSQL schemas with rows, and the views, routines, triggers, saved queries and scripts that use them."""

import random
from dataclasses import dataclass, field
from typing import NamedTuple

PUBLIC = ("public",)
BOTH = ("sales", "public")
SET_PATH = "SET search_path TO sales, public"


class Family(NamedTuple):
    """What people write about columns of some types. An expression comes with the type that it has."""

    value: str
    conditions: list
    expressions: list


_WHOLE = Family("2", ["{} > 0", "{} IN (1, 2)", "{} % 2 = 0"], [("{} + 1.5", "numeric"), ("{}::text", "text")])
_DECIMAL = Family("2.5", ["{} > 0", "{} BETWEEN 1 AND 9"], [("round({}, 1)", "numeric"), ("{} * 1.2", "numeric")])
_TEXT = Family(
    "'abc'",
    ["{} <> ''", "{} LIKE 'a%'", "{} IS NOT NULL"],
    [("lower({})", "text"), ("{} || '!'", "text"), ("length({})", "integer")],
)
_TIME = Family(
    "'2020-02-03'",
    ["{} < now()", "{} >= '2020-01-01'"],
    [("{}::date", "date"), ("extract(year FROM {})", "numeric"), ("to_char({}, 'YYYY')", "text")],
)
FAMILIES = {
    **dict.fromkeys(["smallint", "integer", "bigint"], _WHOLE),
    **dict.fromkeys(["numeric", "numeric(10,2)"], _DECIMAL),
    **dict.fromkeys(["text", "varchar(40)"], _TEXT),
    **dict.fromkeys(["date", "timestamp", "timestamptz"], _TIME),
    "boolean": Family("true", ["{}", "{} IS TRUE"], [("CASE WHEN {} THEN 1 ELSE 0 END", "integer")]),
    "jsonb": Family("""'{"k": 1}'""", ["{} ? 'k'", "{} ->> 'k' = '1'"], [("{} ->> 'k'", "text")]),
    "public.stage": Family("'open'", ["{} = 'open'", "{} <> 'closed'"], [("{}::text", "text")]),
}
COLUMNS = {
    "name": "text",
    "note": "text",
    "city": "text",
    "email": "varchar(40)",
    "sku": "varchar(40)",
    '"Label"': "varchar(40)",
    "quantity": "integer",
    "score": "integer",
    "priority": "smallint",
    "visits": "bigint",
    "amount": "numeric(10,2)",
    "price": "numeric(10,2)",
    "weight": "numeric",
    "created_at": "timestamp",
    "updated_at": "timestamptz",
    "due_on": "date",
    "is_active": "boolean",
    "details": "jsonb",
    "status": "public.stage",
}


class Column(NamedTuple):
    name: str
    type: str
    rules: str = ""

    @property
    def family(self):
        return FAMILIES[self.type]

    @property
    def is_generated(self):
        return "STORED" in self.rules

    @property
    def is_required(self):
        return self.rules == "NOT NULL"

    def __str__(self):
        return f"{self.name} {self.type} {self.rules}".strip()


@dataclass(eq=False)
class Thing:
    """A table, view, routine or trigger. `uses` is what its text names, and `body` is a view's query."""

    kind: str
    schema: str
    name: str
    columns: list = field(default_factory=list)
    sql: str = ""
    body: str = ""
    uses: list = field(default_factory=list)
    parent: "Thing | None" = None

    def __str__(self):
        return f"{self.schema}.{self.name}"

    @property
    def plain_columns(self):
        return [column for column in self.columns if not column.is_generated and not column.name.endswith("id")]


class Query(NamedTuple):
    sql: str
    columns: list
    uses: list


def listed(columns, form="{0.name}"):
    return ", ".join(form.format(column) for column in columns)


class Author:
    """Writes queries and writes over a schema's things, as under one search path."""

    def __init__(self, rng, things, path=PUBLIC):
        self.rng, self.things, self.path = rng, things, path

    def all(self, *kinds):
        return [thing for thing in self.things if thing.kind in kinds]

    def any(self, *kinds):
        return self.rng.choice(self.all(*kinds))

    def spell(self, thing):
        return thing.name if thing.schema in self.path and self.rng.random() < 0.75 else str(thing)

    def some(self, columns, most=2):
        return self.rng.sample(columns, self.rng.randint(1, min(most, len(columns))))

    def condition(self, source, prefix=""):
        column = self.rng.choice(source.columns)
        return self.rng.choice(column.family.conditions).format(prefix + column.name)

    def query(self, source=None):
        rng = self.rng
        a = source or self.any("TABLE", "VIEW", "MATERIALIZED VIEW")
        b = rng.choice([table for table in self.all("TABLE") if table is not a])
        first, second, function = self.spell(a), self.spell(b), self.any("PURE")
        shown = [Column(column.name, column.type) for column in self.some(a.columns)]
        one, names, where = shown[0], listed(shown), self.condition(a)
        expression, its_type = rng.choice(one.family.expressions)
        count = Column("n", "bigint")
        shapes = [
            (f"SELECT {names} FROM {first}", shown, []),
            (f"SELECT {names} FROM {first} WHERE {where}", shown, []),
            (f"SELECT {expression.format(one.name)} AS worked FROM {first}", [Column("worked", its_type)], []),
            (f"SELECT * FROM {first}", [Column(column.name, column.type) for column in a.columns], []),
            (f"SELECT count(*) AS n FROM {first}", [count], []),
            (f"WITH kept AS (SELECT * FROM {first} WHERE {where}) SELECT {names} FROM kept", shown, []),
            (f"SELECT s.{one.name} FROM (SELECT {names} FROM {first}) s ORDER BY 1 LIMIT 5", [one], []),
            (f"SELECT {names} FROM {first} UNION ALL SELECT {names} FROM {first} WHERE {where}", shown, []),
            (f"SELECT {names} FROM {first} WHERE EXISTS (SELECT 1 FROM {second} x WHERE x.id > 0)", shown, [b]),
            (
                f"SELECT {self.spell(function)}(1) AS taxed FROM {first} WHERE {where}",
                [Column("taxed", "numeric")],
                [function],
            ),
        ]
        if one.name != "n":
            shapes.append((f"SELECT {one.name}, count(*) AS n FROM {first} GROUP BY {one.name}", [one, count], []))
        if a.kind == "TABLE":
            theirs = {column.name for column in b.columns}
            own = [Column(column.name, column.type) for column in a.columns if column.name not in theirs][-1:]
            other = rng.choice(b.columns)
            shapes += [
                (
                    f"SELECT a.{one.name}, b.{other.name} AS other FROM {first} a JOIN {second} b ON b.id = a.id",
                    [one, Column("other", other.type)],
                    [b],
                ),
                (
                    f"SELECT {listed([a.columns[0], *own])} FROM {first} LEFT JOIN {second} USING (id)",
                    [Column("id", "integer"), *own],
                    [b],
                ),
                (
                    f"SELECT row_number() OVER (PARTITION BY {one.name} ORDER BY id) AS place FROM {first}",
                    [Column("place", "bigint")],
                    [],
                ),
            ]
            if "PRIMARY KEY" in a.sql:  # which lets the other columns go ungrouped
                shapes.append((f"SELECT {names}, count(*) AS n FROM {first} GROUP BY id", [*shown, count], []))
        sql, columns, uses = rng.choice(shapes)
        return Query(sql, columns, [a, *uses])

    def write(self, table=None):
        rng = self.rng
        table = table or rng.choice([table for table in self.all("TABLE") if not table.parent])
        other = rng.choice([each for each in self.all("TABLE") if each is not table])
        name, column = self.spell(table), rng.choice(table.plain_columns)
        filled = [each for each in table.plain_columns if each.is_required or each is column]
        names, values = listed(filled), listed(filled, "{0.family.value}")
        setting = f"{column.name} = {column.family.value}"
        everything = ", ".join("DEFAULT" if each.is_generated else each.family.value for each in table.columns[1:])
        return table, rng.choice(
            [
                f"INSERT INTO {name} ({names}) VALUES ({values})",
                f"INSERT INTO {name} ({names}) SELECT {names} FROM {name} WHERE {self.condition(table)}",
                f"INSERT INTO {name} VALUES (DEFAULT, {everything})",
                f"INSERT INTO {name} (id, {names}) VALUES (1, {values})"
                f" ON CONFLICT (id) DO UPDATE SET {column.name} = EXCLUDED.{column.name}",
                f"UPDATE {name} SET {setting} WHERE {self.condition(table)}",
                f"UPDATE {name} t SET {setting} FROM {self.spell(other)} o"
                f" WHERE o.id = t.id AND {self.condition(other, 'o.')}",
                f"DELETE FROM {name} WHERE id < 0 AND {self.condition(table)}",
                f"MERGE INTO {name} t USING (SELECT 1 AS id) s ON s.id = t.id WHEN MATCHED THEN UPDATE SET {setting}",
            ]
        )


class Schema:
    """Every routine takes one integer, but for triggers' functions. Queries and scripts are files, by name."""

    def __init__(self, seed):
        self.rng = rng = random.Random(f"schema {seed}")
        self.things, self.rows = [], []
        self._add_tables()
        self._add(
            "PURE", "with_tax", "FUNCTION {}(p integer) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT p * 1.2'"
        )
        for number in range(rng.randint(4, 6)):
            self._add_view(f"report_{number}")
        for number in range(rng.randint(4, 6)):
            self._add_routine(f"routine_{number}")
        for number in range(rng.randint(1, 2)):
            self._add_trigger(f"on_change_{number}")
        self.queries = {f"query_{number}": self._file(self._saved_query) for number in range(rng.randint(3, 5))}
        self.scripts = {f"script_{number}": self._file(self._script) for number in range(rng.randint(3, 4))}

    @property
    def ddl(self):
        start = ["CREATE SCHEMA sales", "CREATE TYPE public.stage AS ENUM ('open', 'closed', 'lost')"]
        return [*start, *(thing.sql for thing in self.things)]

    def _author(self, path=PUBLIC):
        return Author(self.rng, self.things, path)

    def _add(self, kind, name, sql, schema=None, **parts):
        thing = Thing(kind, schema or self.rng.choice(BOTH), name, **parts)
        thing.sql = "CREATE " + sql.replace("{}", self._author().spell(thing), 1)
        self.things.append(thing)
        return thing

    def _columns(self):
        rng, columns = self.rng, [Column("id", "integer")]
        for name in rng.sample(list(COLUMNS), rng.randint(5, 8)):
            default = f"DEFAULT {FAMILIES[COLUMNS[name]].value}"
            columns.append(Column(name, COLUMNS[name], rng.choice([""] * 5 + ["NOT NULL", f"NOT NULL {default}"])))
        return columns

    def _add_table(self, name, columns, key="id serial PRIMARY KEY", ending=""):
        table = self._add("TABLE", name, f"TABLE {{}} ({key}, {listed(columns[1:], '{0}')}){ending}", columns=columns)
        self._fill(table)
        return table

    def _fill(self, table):
        filled = [column for column in table.columns[1:] if not column.is_generated]
        row = f"({listed(filled, '{0.family.value}')})"
        self.rows.append(f"INSERT INTO {table} ({listed(filled)}) VALUES {row}, {row}")

    def _add_tables(self):
        rng = self.rng
        for name in ["customers", "orders", *rng.sample(["products", "payments", "tickets", "stores"], 3)]:
            columns = self._columns()
            if self.things and rng.random() < 0.5:
                target = rng.choice(self.things)
                columns.append(Column(f"{target.name[:-1]}_id", "integer", f"REFERENCES {target} (id)"))
            numbers = [column for column in columns[1:] if column.family is _DECIMAL]
            if numbers and rng.random() < 0.5:
                columns.append(Column("doubled", "numeric", f"GENERATED ALWAYS AS ({numbers[0].name} * 2) STORED"))
            counter = rng.choice(["serial", "integer GENERATED BY DEFAULT AS IDENTITY"])
            self._add_table(name, columns, f"id {counter} PRIMARY KEY")
        events = self._add_table("events", self._columns(), ending=" PARTITION BY RANGE (id)")
        for name, bounds in [("events_old", "(-100) TO (0)"), ("events_new", "(0) TO (1000000)")]:
            sql = f"TABLE {{}} PARTITION OF {events} FOR VALUES FROM {bounds}"
            self._add("TABLE", name, sql, columns=events.columns, parent=events)
        assets = self._add_table("assets", self._columns())
        columns = [*assets.columns, Column("wheels", "integer")]
        sql = f"TABLE {{}} (wheels integer) INHERITS ({assets})"
        self._fill(self._add("TABLE", "vehicles", sql, columns=columns, parent=assets))
        self._add("LOG", "audit_log", "TABLE {} (entry text, logged_at timestamptz DEFAULT now())", "public")
        self.archived = rng.choice(self.things[:5])
        self._add("LOG", "archive", f"TABLE {{}} (LIKE {self.archived})", "public")

    def _add_view(self, name):
        author = self._author()
        views = author.all("VIEW", "MATERIALIZED VIEW")
        query = author.query(self.rng.choice(views) if views and self.rng.random() < 0.4 else None)
        kind = self.rng.choice(["VIEW", "VIEW", "VIEW", "MATERIALIZED VIEW"])
        self._add(kind, name, f"{kind} {{}} AS {query.sql}", columns=query.columns, body=query.sql, uses=query.uses)

    def _add_routine(self, name):
        rng = self.rng
        author = self._author(rng.choice([PUBLIC, PUBLIC, BOTH]))
        query, (written, write), table = author.query(), author.write(), author.any("TABLE")
        source, column = author.spell(table), rng.choice(table.columns)
        results = ", ".join(f"out_{place} {each.type}" for place, each in enumerate(query.columns))
        counted = f"SELECT count(*) FROM ({query.sql}) q"
        shapes = [
            (f"RETURNS bigint LANGUAGE sql AS $$ {counted} $$", query.uses),
            (f"RETURNS TABLE ({results}) LANGUAGE sql STABLE AS $$ {query.sql} $$", query.uses),
            (f"RETURNS SETOF {table} LANGUAGE sql AS $$ SELECT * FROM {source} WHERE id = p $$", [table]),
            (f"RETURNS TABLE ({results}) {_plpgsql(f'RETURN QUERY {query.sql}')}", query.uses),
            ("RETURNS bigint " + _plpgsql(f"v := ({counted}); RETURN v", "v bigint"), query.uses),
            (
                "RETURNS text "
                + _plpgsql(
                    f"SELECT {column.name} INTO v FROM {source} WHERE id = p; RETURN v::text",
                    f"v {table}.{column.name}%TYPE",
                ),
                [table],
            ),
            (
                "RETURNS text "
                + _plpgsql(
                    f"SELECT * INTO r FROM {source} LIMIT 1; RETURN r.{column.name}::text", f"r {table}%ROWTYPE"
                ),
                [table],
            ),
            (
                "RETURNS void "
                + _plpgsql(
                    f"FOR r IN {query.sql} LOOP RAISE DEBUG '%', r.{query.columns[0].name}; END LOOP", "r record"
                ),
                query.uses,
            ),
            (f"RETURNS void LANGUAGE sql AS $$ {write} $$", [written]),
            ("RETURNS void " + _plpgsql(f"IF p > 0 THEN {write}; END IF"), [written]),
            (f"LANGUAGE sql AS $$ {write} $$", [written]),
            (_plpgsql(f"PERFORM 1 FROM {source} WHERE {author.condition(table)}; {write}"), [table, written]),
        ]
        if author.path == PUBLIC:
            shapes.append((f"RETURNS bigint LANGUAGE sql BEGIN ATOMIC {counted}; END", query.uses))
        for callee in author.all("FUNCTION", "PROCEDURE")[-2:]:
            verb = "CALL" if callee.kind == "PROCEDURE" else "PERFORM"
            if author.path == PUBLIC or "search_path" in callee.sql:
                shapes.append((_plpgsql(f"{verb} {author.spell(callee)}(p)"), [callee]))
        rest, uses = rng.choice(shapes)
        if author.path == BOTH:
            rest = rest.replace("LANGUAGE", "SET search_path = sales, public LANGUAGE", 1)
        kind = "FUNCTION" if rest.startswith("RETURNS") else "PROCEDURE"
        self._add(kind, name, f"{kind} {{}}(p integer) {rest}", uses=uses)

    def _add_trigger(self, name):
        rng, author = self.rng, self._author()
        table = rng.choice([table for table in author.all("TABLE") if not table.parent])
        column, watched = rng.choice(table.plain_columns), rng.choice(table.plain_columns)
        body = rng.choice(
            [
                f"NEW.{column.name} := {column.family.value}",
                f"INSERT INTO audit_log (entry) VALUES (NEW.{column.name}::text)",
                f"IF NEW.{column.name} IS DISTINCT FROM OLD.{column.name} THEN RAISE DEBUG 'changed'; END IF",
                f"IF NOT ({author.condition(table, 'NEW.')}) THEN RAISE DEBUG 'odd'; END IF",
                f"PERFORM count(*) FROM ({author.query().sql}) q",
            ]
        )
        sql = f"FUNCTION {{}}() RETURNS trigger {_plpgsql(f'{body}; RETURN NEW')}"
        function = self._add("TRIGGER FUNCTION", f"{name}_fn", sql, uses=[table])
        event = rng.choice(["INSERT OR UPDATE", "UPDATE", f"UPDATE OF {watched.name}"])
        when = f" WHEN (NEW.{watched.name} IS NOT NULL)" if rng.random() < 0.2 and event == "UPDATE" else ""
        sql = f"TRIGGER {name} BEFORE {event} ON {table} FOR EACH ROW{when} EXECUTE FUNCTION {function}()"
        self._add("TRIGGER", name, sql, table.schema, uses=[function], parent=table)

    def _file(self, write):
        path = self.rng.choice([PUBLIC, PUBLIC, BOTH])
        return [SET_PATH] * (path == BOTH) + write(self._author(path))

    def _saved_query(self, author):
        functions = author.all("FUNCTION")
        if functions and self.rng.random() < 0.2:
            return [f"SELECT * FROM {author.spell(self.rng.choice(functions))}(1)"]
        views = author.all("VIEW", "MATERIALIZED VIEW")
        return [author.query(self.rng.choice(views) if self.rng.random() < 0.4 else None).sql]

    def _script(self, author):
        rare = [
            f"INSERT INTO archive SELECT * FROM {author.spell(self.archived)}",
            f"INSERT INTO audit_log (entry) SELECT count(*)::text FROM ({author.query().sql}) q",
            *(f"CALL {author.spell(procedure)}(1)" for procedure in author.all("PROCEDURE")[:1]),
            *(f"REFRESH MATERIALIZED VIEW {author.spell(view)}" for view in author.all("MATERIALIZED VIEW")[:1]),
        ]
        count = self.rng.randint(1, 2)
        return [self.rng.choice(rare) if self.rng.random() < 0.4 else author.write()[1] for _ in range(count)]


def _plpgsql(statements, variable=None):
    declared = f"DECLARE {variable};\n" if variable else ""
    return f"LANGUAGE plpgsql AS $$\n{declared}BEGIN\n  {statements};\nEND $$"
