"""PostgreSQL and the catalog play the same random statements. They must refuse the same, and end the same."""

import asyncio
from collections import Counter, defaultdict
from random import Random

import asyncpg
import pytest

from lineage_gql.model.names import TableName
from lineage_gql.sql.ddl import definition_of
from tests.support.catalogs import catalog_of, columns_by_table, play

SEEDS, STEPS = 30, 20
OBJECTS = """
CREATE SCHEMA one; CREATE SCHEMA two; SET search_path TO one;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN score AS int CHECK (VALUE > 0);
CREATE SEQUENCE numbers;
CREATE FUNCTION band(n int) RETURNS int IMMUTABLE LANGUAGE sql AS $$ SELECT n / 10 $$;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
"""
SCHEMA = f"""{OBJECTS}
CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, email varchar(50) UNIQUE, feeling mood, points score);
CREATE TABLE orders (
  id int DEFAULT nextval('numbers'), customer int REFERENCES customers ON DELETE CASCADE, qty int, price int,
  total int GENERATED ALWAYS AS (qty * price) STORED, note text, state int CHECK (band(state) > 0), secret int);
CREATE UNIQUE INDEX orders_id ON orders (id);
CREATE TABLE events (id int, kind int, payload text, size int) PARTITION BY LIST (kind);
CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1);
CREATE TABLE people (id int, email text, age int);
CREATE TABLE staff (desk int, age int) INHERITS (people);
CREATE TABLE two.people (id int, other text);
CREATE VIEW totals AS SELECT o.id, total, (SELECT name FROM customers c WHERE c.id = o.customer) FROM orders o;
CREATE VIEW big AS SELECT id, band(total), now() FROM totals WHERE total > 9;
CREATE VIEW by_key AS SELECT id, name, count(*) FROM customers GROUP BY id;
CREATE VIEW two.everyone AS SELECT * FROM staff;
CREATE MATERIALIZED VIEW payloads AS WITH e AS (SELECT payload FROM one.events_1) SELECT max(payload) FROM e;
CREATE TRIGGER touched BEFORE UPDATE OF note ON orders FOR EACH ROW WHEN (NEW.state > 1) EXECUTE FUNCTION touch();
CREATE POLICY own ON orders USING (secret > 0);
CREATE FUNCTION biggest() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT max(size) FROM events; END;
"""
COLUMNS = """SELECT n.nspname || '.' || c.relname, c.relkind::text, a.attname, format_type(a.atttypid, a.atttypmod)
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
  WHERE n.nspname IN ('one', 'two') AND c.relkind IN ('r', 'p', 'v', 'm') AND a.attnum > 0 AND NOT a.attisdropped
  ORDER BY c.oid, a.attnum"""
KINDS = {"r": "TABLE", "p": "TABLE", "v": "VIEW", "m": "MATERIALIZED VIEW"}


def statements(random, number, tables, kinds):
    """Return one statement of each kind, many of which PostgreSQL refuses."""
    full, other = random.choice(list(tables)), random.choice(list(tables))
    base = random.choice([name for name in tables if kinds[name] == "TABLE"] or [full])
    kind, columns = kinds[full], [f'"{name}"' for name in tables[base]]
    column, cascade = random.choice([*columns, "nothing"]), random.choice(["", "CASCADE"])
    shown = [f'"{name}"' for name in random.sample(list(tables[full]), random.randint(1, len(tables[full])))]
    new = random.choice([name for name in (f"c{number}", f"d{number}", "id", "name") if f'"{name}"' != shown[0]])
    new_table = random.choice([name for name in (f"t{number}", other.partition(".")[2]) if not full.endswith(name)])
    retyped, its_type = random.choice(list(tables[base].items()))
    thing = random.choice(["FUNCTION one.band(integer)", "FUNCTION one.touch()", "TYPE one.mood", "DOMAIN one.score"])
    key = random.choice(["customers_pkey", "customers_email_key", "orders_customer_fkey", "orders_state_check"])
    bare = base.partition(".")[2]
    return {
        "add": f"ALTER TABLE {base} ADD {random.choice(['', 'IF NOT EXISTS'])} {new} int",
        "drop column": f"ALTER TABLE {base} DROP {random.choice(['', 'IF EXISTS'])} {column} {cascade}",
        "drop column only": f"ALTER TABLE ONLY {base} DROP COLUMN {column} {cascade}",
        "rename column": f"ALTER {kind} {full} RENAME COLUMN {shown[0]} TO {new}",
        "retype": f'ALTER TABLE {base} ALTER "{retyped}" TYPE {its_type}',
        "rename": f"ALTER {kind} {full} RENAME TO {new_table}",
        "set schema": f"ALTER {kind} {full} SET SCHEMA two",
        "drop": f"DROP {kind} {full} {cascade}",
        "drop two": f"DROP TABLE {', '.join(dict.fromkeys([base, other]))} {cascade}",
        "drop object": f"DROP {thing.replace(' ', ' IF EXISTS ')} {cascade}",
        "drop sequence": f"DROP SEQUENCE IF EXISTS one.numbers {cascade}",
        "drop key": f"ALTER TABLE {base} DROP CONSTRAINT IF EXISTS {key} {cascade}",
        "drop guards": f"DROP TRIGGER IF EXISTS touched ON {base}; DROP POLICY IF EXISTS own ON {base}",
        "truncate": f"TRUNCATE {base} {cascade}",
        "view": f"CREATE VIEW one.v{number} AS SELECT {', '.join(shown)} FROM {full}",
        "star view": f"CREATE VIEW one.v{number} AS SELECT * FROM {full}",
        "bad view": f"CREATE VIEW one.v{number} AS SELECT {column} FROM {base}",
        "replace view": f"CREATE VIEW one.v{number} AS SELECT {shown[0]} FROM {full};"
        f"CREATE OR REPLACE VIEW one.v{number} AS SELECT {', '.join(sorted(shown))} FROM {full}",
        "index": f"CREATE INDEX i{number} ON {base} ({column})",
        "search path": f"SET search_path TO two, one; ALTER TABLE {bare} ADD c{number} int; SET search_path TO one",
        "rollback": f"SAVEPOINT s; DROP {kind} {full} {cascade}; ROLLBACK TO s",
    }


async def relations(connection):
    tables, kinds = defaultdict(dict), {}
    for table, kind, column, column_type in await connection.fetch(COLUMNS):
        tables[table][column], kinds[table] = column_type, KINDS[kind]
    return dict(tables), kinds


async def follow(connection, seed, outcomes):
    random, taken, catalog = Random(seed), [], catalog_of(SCHEMA)
    await connection.execute(f"BEGIN; {SCHEMA}")
    tables, kinds = await relations(connection)
    for number in range(STEPS):
        if "TABLE" not in kinds.values():
            break
        kind, sql = random.choice(list(statements(random, number, tables, kinds).items()))
        error = None
        try:
            await connection.execute(f"SAVEPOINT step; {sql}")
        except asyncpg.PostgresError as refusal:
            error = refusal
            await connection.execute("ROLLBACK TO step")
        outcomes[kind, error is None] += 1
        play(catalog, f"SAVEPOINT step; {sql}; ROLLBACK TO step" if error else sql)
        story = "\n".join([*taken, f"-> {sql}: {error}, {[refusal.reason for refusal in catalog.refusals]}"])
        assert bool(catalog.refusals) == bool(error), story
        catalog.settle()
        taken += [] if error else [sql]
        tables, kinds = await relations(connection)
        # A table with no columns is not listed.
        played = {name: columns for name, columns in columns_by_table(catalog).items() if columns}
        assert played == {name: list(columns) for name, columns in tables.items()}, story
    await connection.execute("ROLLBACK")
    if len(played) == len(columns_by_table(catalog)):
        await make_again(connection, catalog, tables, story)


async def make_again(connection, catalog, tables, story):
    """Run the definitions that the catalog writes, in PostgreSQL and in a new catalog."""
    ddl = OBJECTS + ";\n".join(definition_of(catalog, TableName.parse(name)) for name in tables)
    await connection.execute(f"BEGIN; {ddl}")
    made, _ = await relations(connection)
    await connection.execute("ROLLBACK")
    assert made == tables, f"{story}\n{ddl}"
    assert {name: set(columns) for name, columns in columns_by_table(catalog_of(ddl)).items()} == {
        name: set(columns) for name, columns in tables.items()
    }


async def follow_all(url, outcomes):
    connection = await asyncpg.connect(url, statement_cache_size=0)
    try:
        for seed in range(SEEDS):
            await follow(connection, seed, outcomes)
    finally:
        await connection.close()


@pytest.mark.parametrize("database_url", ["postgres_url"], indirect=True)
def test_the_catalog_refuses_what_postgres_refuses_and_ends_where_it_does(database_url):
    outcomes = Counter()
    asyncio.run(follow_all(database_url, outcomes))
    kinds = statements(Random(0), 0, {"a.b": {"c": "int"}}, {"a.b": "TABLE"})
    assert {kind for kind, is_taken in outcomes if is_taken} == set(kinds)
    assert sum(count for (_, is_taken), count in outcomes.items() if not is_taken) > SEEDS * STEPS / 6
