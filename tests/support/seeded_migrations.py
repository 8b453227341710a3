"""Seeded migrations of a seeded schema. They do not know whether they break anything: PostgreSQL says that."""

import random

from tests.support.seeded_schemas import BOTH, COLUMNS, FAMILIES, PUBLIC, SET_PATH, Author, Column, listed

MOST_STATEMENTS = 4
_VIEWS = ("VIEW", "MATERIALIZED VIEW")
_ROUTINES = ("FUNCTION", "PROCEDURE", "PURE")
_WIDER = {
    "smallint": ["integer", "bigint"],
    "integer": ["bigint", "numeric"],
    "bigint": ["numeric"],
    "numeric(10,2)": ["numeric(14,2)", "numeric"],
    "varchar(40)": ["varchar(200)", "text"],
    "timestamp": ["timestamptz"],
    "date": ["timestamp"],
}
_STEPS = {}


def migration(schema, seed):
    rng = random.Random(f"migration {seed}")
    while True:
        path = rng.choice([PUBLIC] * 5 + [BOTH])
        steps = rng.choices(list(_STEPS), list(_STEPS.values()), k=rng.choice([1, 2, 2, 3]))
        drafts = [step(Draft(rng, schema.things, path)) for step in steps]
        statements = [SET_PATH] * (path == BOTH) + [statement for draft in drafts for statement in draft or ()]
        if all(drafts) and len(statements) <= MOST_STATEMENTS + (path == BOTH):
            return statements


class Draft(Author):
    """One step's table and column. A step returns no statements if the schema has nothing for it."""

    def __init__(self, rng, things, path):
        super().__init__(rng, things, path)
        self.pick = rng.choice
        # Whether a write can do without a partition hangs on its rows, so the one that takes them all stays.
        self.tables = [table for table in self.all("TABLE") if table.name != "events_new"]
        self.table = self.pick([table for table in self.tables if not table.parent or rng.random() < 0.2])
        self.column = self.pick(self.table.columns[1:] if rng.random() < 0.92 else self.table.columns)
        self.name = self.spell(self.table)
        self.alter = f"ALTER TABLE {self.maybe('IF EXISTS ', 0.1)}{self.name}"
        self.new = f"extra_{rng.randrange(1000)}"

    def maybe(self, text, chance=0.5):
        return text if self.rng.random() < chance else ""

    def users(self, thing, *kinds):
        return [user for user in self.all(*kinds) if thing in user.uses]

    def views_over(self, thing):
        """Those that stand on it at any depth, in the order in which they were made."""
        found = []
        for view in self.all(*_VIEWS):
            if {thing, *found} & set(view.uses):
                found.append(view)
        return found

    def drop(self, thing):
        kind = {"PURE": "FUNCTION", "TRIGGER FUNCTION": "FUNCTION", "LOG": "TABLE"}.get(thing.kind, thing.kind)
        if kind == "TRIGGER":
            return f"DROP TRIGGER {thing.name} ON {self.spell(thing.parent)}"
        arguments = self.maybe("(integer)", 0.7) if thing.kind in _ROUTINES else ""
        return f"DROP {kind} {self.maybe('IF EXISTS ', 0.3)}{self.spell(thing)}{arguments}"


def _step(weight):
    def register(step):
        _STEPS[step] = weight
        return step

    return register


def _replacing(thing):
    return thing.sql.replace("CREATE", "CREATE OR REPLACE", 1)


# Columns


@_step(4)
def add_column(d):
    rest = d.pick(["text", "integer DEFAULT 0", "boolean NOT NULL DEFAULT false", "timestamptz DEFAULT now()", "stage"])
    return [f"{d.alter} ADD {d.maybe('COLUMN ', 0.8)}{d.maybe('IF NOT EXISTS ', 0.2)}{d.new} {rest}"]


@_step(3)
def add_column_of_a_common_name(d):
    name = d.pick(list(COLUMNS))
    return [f"{d.alter} ADD COLUMN {d.maybe('IF NOT EXISTS ')}{name} {COLUMNS[name]}"]


@_step(3)
def add_required_column(d):
    return d.pick(
        [
            [f"{d.alter} ADD {d.new} integer NOT NULL DEFAULT 0", f"{d.alter} ALTER {d.new} DROP DEFAULT"],
            [
                f"{d.alter} ADD {d.new} text",
                f"UPDATE {d.name} SET {d.new} = ''",
                f"{d.alter} ALTER {d.new} SET NOT NULL",
            ],
        ]
    )


@_step(1)
def add_generated_column(d):
    return [f"{d.alter} ADD COLUMN {d.new} boolean GENERATED ALWAYS AS ({d.column.name} IS NULL) STORED"]


@_step(10)
def drop_column(d):
    return [f"{d.alter} DROP COLUMN {d.maybe('IF EXISTS ', 0.2)}{d.column.name}{d.maybe(' CASCADE', 0.35)}"]


@_step(9)
def rename_column(d):
    return [f"{d.alter} RENAME {d.maybe('COLUMN ', 0.8)}{d.column.name} TO {d.new}"]


@_step(6)
def widen_column(d):
    wider = _WIDER.get(d.column.type)
    return wider and [f"{d.alter} ALTER COLUMN {d.column.name} {d.maybe('SET DATA ', 0.2)}TYPE {d.pick(wider)}"]


@_step(7)
def retype_column(d):
    name = d.column.name
    new = d.pick(
        [
            "text",
            f"text USING {name}::text",
            f"integer USING length({name}::text)",
            f"boolean USING {name} IS NOT NULL",
            f"jsonb USING to_jsonb({name})",
        ]
    )
    return [f"{d.alter} ALTER COLUMN {name} TYPE {new}"]


@_step(2)
def drop_and_add_column(d):
    column = Column(d.column.name, d.pick([d.column.type, d.pick(list(FAMILIES))]))
    added = f"ADD COLUMN {column} DEFAULT {column.family.value}"
    dropped = f"{d.alter} DROP COLUMN {column.name}{d.maybe(' CASCADE', 0.3)}"
    return d.pick([[dropped, f"{d.alter} {added}"], [f"{dropped}, {added}"]])


@_step(2)
def replace_column_by_a_copy(d):
    name, new_type = d.column.name, d.pick(_WIDER.get(d.column.type, [d.column.type]))
    return [
        f"{d.alter} ADD COLUMN {d.new} {new_type}",
        f"UPDATE {d.name} SET {d.new} = {name}",
        f"{d.alter} DROP COLUMN {name}",
        f"{d.alter} RENAME COLUMN {d.new} TO {name}",
    ]


@_step(1)
def swap_columns(d):
    one, other = (column.name for column in d.rng.sample(d.table.plain_columns, 2))
    return [f"{d.alter} RENAME {old} TO {new}" for old, new in [(one, d.new), (other, one), (d.new, other)]]


@_step(4)
def change_rules(d):
    column = d.pick(d.table.plain_columns)
    rule = d.pick(["SET NOT NULL", "DROP NOT NULL", "DROP DEFAULT", f"SET DEFAULT {column.family.value}"])
    return [f"{d.alter} ALTER COLUMN {column.name} {rule}"]


@_step(1)
def stop_counting(d):
    return [f"{d.alter} ALTER COLUMN id DROP {'IDENTITY' if 'IDENTITY' in d.table.sql else 'DEFAULT'}"]


# Constraints, types and rows


@_step(3)
def add_constraint(d):
    return [
        d.pick(
            [
                f"{d.alter} ADD CONSTRAINT {d.new}_check CHECK (id > -1000){d.maybe(' NOT VALID')}",
                f"{d.alter} ADD CONSTRAINT {d.new}_key UNIQUE (id, {d.pick(d.table.plain_columns).name})",
                f"{d.alter} ADD COLUMN {d.new}_id integer REFERENCES {d.spell(d.any('TABLE'))} (id)",
                f"CREATE INDEX {d.new}_index ON {d.name} ({d.column.name})",
            ]
        )
    ]


@_step(3)
def drop_constraint(d):
    keys = ["pkey", *(f"{column.name}_fkey" for column in d.table.columns if "REFERENCES" in column.rules)]
    key = d.pick(keys)
    dropped = f"{d.alter} DROP CONSTRAINT {d.table.name}_{key}{d.maybe(' CASCADE', 0.4)}"
    return [dropped, *[f"{d.alter} ADD PRIMARY KEY (id)"] * (key == "pkey" and d.rng.random() < 0.4)]


@_step(2)
def change_enum(d):
    return [
        d.pick(
            [
                f"ALTER TYPE stage ADD VALUE '{d.new}'",
                f"ALTER TYPE stage RENAME VALUE '{d.pick(['open', 'closed', 'lost'])}' TO '{d.new}'",
                f"ALTER TYPE stage RENAME TO {d.new}",
                f"DROP TYPE stage{d.maybe(' CASCADE', 0.7)}",
            ]
        )
    ]


@_step(2)
def change_rows(d):
    return [d.write()[1]]


@_step(1)
def comment_or_grant(d):
    return [d.pick([f"COMMENT ON COLUMN {d.name}.{d.column.name} IS 'drop me'", f"GRANT SELECT ON {d.name} TO PUBLIC"])]


# Tables and schemas


@_step(2)
def create_table(d):
    rest = [f"(id serial PRIMARY KEY, owner_id integer REFERENCES {d.name})", f"(LIKE {d.name})", f"AS {d.query().sql}"]
    return [f"CREATE TABLE {d.new} {d.pick(rest)}"]


@_step(1)
def hide_table_on_the_path(d):
    columns = d.pick([f"LIKE {d.table} INCLUDING ALL", "id integer, imported text"])
    return d.table.schema == "public" and [f"CREATE TABLE sales.{d.table.name} ({columns})"]


@_step(3)
def drop_table(d):
    return [d.drop(d.pick(d.tables + d.all("LOG"))) + d.maybe(" CASCADE")]


@_step(3)
def rename_or_move_table(d):
    other_schema = "sales" if d.table.schema == "public" else "public"
    return [f"{d.alter} {d.pick([f'RENAME TO {d.new}', f'SET SCHEMA {other_schema}'])}"]


@_step(2)
def rename_table_and_leave_a_view(d):
    shown = d.pick(["*", listed(column for column in d.table.columns if column is not d.column)])
    return [f"{d.alter} RENAME TO {d.new}", f"CREATE VIEW {d.table} AS SELECT {shown} FROM {d.table.schema}.{d.new}"]


@_step(2)
def swap_tables(d):
    new, name = f"{d.table.schema}.{d.new}", d.table.name
    made = d.pick([f"(LIKE {d.name} INCLUDING ALL)", f"(LIKE {d.name})", f"AS SELECT * FROM {d.name}"])
    aside = d.pick([f"{d.alter} RENAME TO {name}_before", d.drop(d.table) + d.maybe(" CASCADE")])
    return [f"CREATE TABLE {new} {made}", aside, f"ALTER TABLE {new} RENAME TO {name}"]


@_step(2)
def drop_and_create_table(d):
    sql = d.table.sql.replace(f", {d.column}", "") if d.maybe("without a column") else d.table.sql
    return [d.drop(d.table) + d.maybe(" CASCADE"), sql]


@_step(2)
def change_family(d):
    child = d.pick([table for table in d.tables if table.parent])
    parent, name = d.spell(child.parent), d.spell(child)
    if child.name == "vehicles":
        column = d.pick(child.parent.plain_columns).name
        return [d.pick([f"ALTER TABLE {name} NO INHERIT {parent}", f"ALTER TABLE ONLY {parent} DROP COLUMN {column}"])]
    added = f"CREATE TABLE {d.new} PARTITION OF {parent} FOR VALUES FROM (1000000) TO (2000000)"
    return d.pick([[added], [f"ALTER TABLE {parent} DETACH PARTITION {name}"], [d.drop(child)]])


@_step(0.5)
def change_schema(d):
    return [d.pick([f"CREATE SCHEMA {d.new}", f"ALTER SCHEMA sales RENAME TO {d.new}", "DROP SCHEMA sales CASCADE"])]


# Views


@_step(2)
def create_view(d):
    return [f"CREATE {d.pick(_VIEWS)} {d.new} AS {d.query().sql}"]


@_step(3)
def drop_view(d):
    return [d.drop(d.any(*_VIEWS)) + d.maybe(" CASCADE", 0.4)]


@_step(3)
def rename_in_view(d):
    view = d.any(*_VIEWS)
    change = d.pick([f"RENAME TO {d.new}", f"RENAME COLUMN {d.pick(view.columns).name} TO {d.new}"])
    return [f"ALTER {view.kind} {d.spell(view)} {change}"]


def _edited(d, view):
    first, *others = view.columns
    shown = d.pick(
        [
            listed(view.columns),
            f"{listed(view.columns)}, 1 AS {d.new}",
            listed(view.columns[::-1]),
            listed(others) or f"{first.name} AS {d.new}",
            ", ".join([f"{first.name}::text AS {first.name}", *(column.name for column in others)]),
        ]
    )
    return f"SELECT {shown} FROM ({view.body}) v"


@_step(4)
def replace_view(d):
    view = d.any(*_VIEWS)
    return view.kind == "VIEW" and [f"CREATE OR REPLACE VIEW {d.spell(view)} AS {_edited(d, view)}"]


@_step(3)
def drop_and_create_view(d):
    view = d.any(*_VIEWS)
    empty = d.maybe(" WITH NO DATA", 0.3) if view.kind != "VIEW" else ""
    refresh = [f"REFRESH MATERIALIZED VIEW {view}"] * bool(empty and d.maybe("later"))
    made = f"CREATE {view.kind} {view} AS {_edited(d, view)}{empty}"
    return [d.drop(view) + d.maybe(" CASCADE", 0.4), made, *refresh]


# Routines and triggers


@_step(3)
def drop_routine(d):
    return [d.drop(d.any(*_ROUTINES, "TRIGGER FUNCTION", "TRIGGER")) + d.maybe(" CASCADE", 0.4)]


@_step(2)
def rename_routine(d):
    routine = d.any(*_ROUTINES)
    kind = "PROCEDURE" if routine.kind == "PROCEDURE" else "FUNCTION"
    return [f"ALTER {kind} {d.spell(routine)}(integer) RENAME TO {d.new}"]


@_step(3)
def replace_routine(d):
    routine = d.any(*_ROUTINES, "TRIGGER FUNCTION")
    names = [column.name for used in routine.uses for column in used.columns[1:] if f" {column.name}" in routine.sql]
    edits = [("LANGUAGE", "SECURITY DEFINER LANGUAGE"), ("RETURNS bigint", "RETURNS numeric"), ("1.2", "1.25")]
    edits += [(f" {name}", f" {d.new}") for name in names[:1]]
    return [_replacing(routine).replace(*d.pick(edits))]


@_step(2)
def change_parameters(d):
    routine = d.any(*_ROUTINES)
    parameters = d.pick(["p bigint", "p integer, q integer", "p integer, q integer DEFAULT 0"])
    dropped = [d.drop(routine) + d.maybe(" CASCADE", 0.3)] if d.maybe("or overloaded", 0.7) else []
    return [*dropped, routine.sql.replace("(p integer)", f"({parameters})", 1)]


@_step(1)
def create_trigger(d):
    function = d.any("TRIGGER FUNCTION")
    table = d.pick([d.table, *function.uses])
    return [f"CREATE TRIGGER {d.new} BEFORE UPDATE ON {table} FOR EACH ROW EXECUTE FUNCTION {function}()"]


# A break with its repair, which may be partial


@_step(5)
def change_column_under_its_views(d):
    d.table = d.any(*_VIEWS).uses[0]
    if d.table.kind != "TABLE":
        return []
    d.alter, d.column = f"ALTER TABLE {d.spell(d.table)}", d.pick(d.table.columns[1:])
    views = d.views_over(d.table)
    change = d.pick([widen_column, widen_column, retype_column, drop_column])(d)
    dropped = d.pick([[d.drop(view) for view in views[::-1]], [d.drop(views[0]) + " CASCADE"]])
    return change and [*dropped, *change, *(view.sql for view in views[: d.pick([1, 9, 9])])]


@_step(5)
def rename_column_and_mend_its_routines(d):
    table = d.any(*_ROUTINES[:2], "TRIGGER FUNCTION").uses[0]
    routines = d.users(table, *_ROUTINES, "TRIGGER FUNCTION")
    names = [column.name for column in table.plain_columns if any(column.name in each.sql for each in routines)]
    if table.kind != "TABLE" or not names:
        return []
    name = d.pick(names)
    mended = [_replacing(routine).replace(name, d.new) for routine in routines if name in routine.sql]
    return [f"ALTER TABLE {d.spell(table)} RENAME COLUMN {name} TO {d.new}", *mended]


@_step(2)
def drop_column_with_its_trigger(d):
    trigger = d.any("TRIGGER")
    (function,) = trigger.uses
    names = [column.name for column in trigger.parent.plain_columns if column.name in trigger.sql + function.sql]
    dropped = [d.drop(trigger), d.drop(function)]
    return names and [*dropped, f"ALTER TABLE {d.spell(trigger.parent)} DROP COLUMN {d.pick(names)}"]


@_step(1)
def rename_and_rename_back(d):
    return [f"{d.alter} RENAME {d.column.name} TO {d.new}", f"{d.alter} RENAME {d.new} TO {d.column.name}"]


# Branches and savepoints


def _if(condition, statement):
    return f"DO $do$ BEGIN\n  IF {condition} THEN\n    {statement};\n  END IF;\nEND $do$"


def _has_column(table, name):
    bare = name.strip('"')
    where = f"table_name = '{table.name}' AND column_name = '{bare}'"
    return f"EXISTS (SELECT 1 FROM information_schema.columns WHERE {where})"


@_step(3)
def guard_by_the_catalog(d):
    if d.maybe("add"):
        return [_if(f"NOT {_has_column(d.table, d.new)}", f"{d.alter} ADD COLUMN {d.new} text")]
    return [_if(_has_column(d.table, d.column.name), d.pick([drop_column, rename_column])(d)[0])]


@_step(1)
def repair_in_a_branch_that_does_not_run(d):
    repair = f"{d.alter} ADD COLUMN {d.column.name} {d.column.type}"
    return [*drop_column(d), _if("current_setting('app.keeps_old_columns', true) = 'on'", repair)]


@_step(0.5)
def execute_text(d):
    (statement,) = d.pick([drop_column, rename_column, add_column])(d)
    return [f"DO $do$ BEGIN EXECUTE '{statement}'; END $do$"]


@_step(2)
def use_savepoint(d):
    change = d.pick([drop_column, rename_column, drop_table, drop_view])(d)
    return ["SAVEPOINT attempt", *change, d.pick(["ROLLBACK TO SAVEPOINT attempt", "RELEASE SAVEPOINT attempt"])]
