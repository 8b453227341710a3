"""`check sql` on what long histories, other engines and graphs without stored SQL are made of."""

import pytest

from lineage_gql.client import Where
from lineage_gql.model.batch import Batch, EdgeWrite, NodeRef, NodeWrite, ResourceRef
from lineage_gql.model.entities import Column, ColumnMapping
from lineage_gql.model.kinds import Binding, Completeness


@pytest.fixture
def check(cli, tmp_path):
    def run(schema, migration, dialect="postgres"):
        flags = ["--dialect", dialect, "--default-database", "shop", "--default-schema", "main"]
        (tmp_path / "schema.sql").write_text(schema)
        (tmp_path / "m.sql").write_text(migration)
        if schema:
            cli("import", "sql", tmp_path / "schema.sql", *flags)
        return cli.run("check", "sql", tmp_path / "m.sql", *flags, "--fail-on", "breaking")

    return run


# As a dump has it, the function comes before its tables.
COUNTED = """create function recount() returns trigger language plpgsql as $$ begin
      update tallies set n = n + 1 from orders o where o.id = new.order_id and buyer = o.customer; return null; end $$;
    create table orders (id int, customer int, note text);
    create table lines (order_id int, sku text);
    create table tallies (buyer int, n int);
    create trigger recounted after insert on lines for each row execute function recount();"""
CACHED = """create table orders (id int, total int, note text);
    create view wide as select id, total from orders;
    create table cache (id int, total int);
    create procedure fill() language sql as $$ insert into cache select * from wide $$;"""
REMADE = """drop view wide; create view wide as select id, note, total from orders;
    drop table cache; create table cache as select {} from wide"""
NESTED = """create view a as with q as (select id, (select note from orders limit 1), abs(total) from orders)
    select * from q, (select count(*) from orders) c; create view b as select {} from a"""
SERVER = """create table t (id int, indexed int, flag bit constraint df default 0, n int constraint ck check (n > 0));
    create index ix on t (indexed);"""


@pytest.mark.parametrize(
    ("dialect", "schema", "migration", "status"),
    [
        ("postgres", COUNTED, "alter table orders drop note", 0),
        ("postgres", COUNTED, "drop function recount cascade; alter table orders rename to sales", 1),
        (
            "postgres",
            COUNTED,
            "drop trigger recounted on lines; drop function recount; alter table orders rename to s",
            0,
        ),
        ("postgres", COUNTED, "alter table orders drop customer", 1),
        ("postgres", COUNTED, "alter table lines drop order_id", 1),
        ("postgres", CACHED, REMADE.format("*"), 0),
        ("postgres", CACHED, REMADE.format("id, total, note"), 1),
        ("postgres", CACHED, NESTED.format("note, abs, count"), 0),
        ("postgres", CACHED, NESTED.format("total"), 1),
        ("tsql", SERVER, "alter table t drop column id", 0),
        ("tsql", SERVER, "alter table t drop column indexed", 2),
        ("tsql", SERVER, "alter table t drop column flag", 2),
        ("tsql", SERVER, "alter table t drop column n", 2),
        ("tsql", SERVER, "drop index ix on t; alter table t drop column indexed", 0),
        ("tsql", SERVER, "alter table t drop constraint df; alter table t drop column flag", 0),
        ("tsql", SERVER, "alter table t drop constraint ck; alter table t drop column n", 0),
        ("tsql", SERVER, "update statistics t; disable trigger all on t; enable trigger all on t", 0),
    ],
)
def test_a_break_is_told_from_its_harmless_twin(check, dialect, schema, migration, status):
    outcome = check(schema, migration, dialect)
    assert outcome.code == status, outcome


def star(binding=Binding.STAR):
    return [ColumnMapping.of(name, name, binding=binding) for name in ("id", "note")]


ID, NAME = [ColumnMapping.of("id", "id")], [ColumnMapping.of("name", "buyer")]
JOINED = {"orders>report": ID, "customers>report": NAME}


@pytest.mark.parametrize(
    ("edges", "change", "status"),
    [
        ({"orders>copy": star()}, "add name text", 0),
        ({"orders>copy": star(Binding.FIXED_STAR)}, "add name text", 2),
        ({"orders>copy": star(), "copy>both": star(Binding.FIXED_STAR)}, "add name text", 2),
        ({"orders>copy": [*star(), ColumnMapping.of("id", "name")]}, "add name text", 2),
        (JOINED, "add name text", 2),
        (JOINED, "rename note to name", 2),
        (JOINED, "add buyer text", 0),
        ({"orders>copy": star(), "copy>report": ID, "customers>report": NAME}, "add name text", 2),
        ({"orders>slim": ID, "slim>report": ID, "customers>report": NAME}, "add name text", 0),
    ],
)
def test_a_new_column_meets_readers_that_have_only_lineage(check, database_url, edges, change, status):
    def table(name):
        return NodeRef(ResourceRef(), "table", f"shop:main.{name}")

    orders = NodeWrite(table("orders"), columns=[Column("id", "int"), Column("note", "text")])
    links = [
        EdgeWrite(*map(table, ends.split(">")), columns=columns, completeness=Completeness.COMPLETE)
        for ends, columns in edges.items()
    ]
    batch = Batch("dbt", [orders], links)
    Where(database_url, None, None).run(lambda target: target.write([batch], dry_run=False), may_create=True)
    outcome = check("", f"alter table orders {change}")
    assert outcome.code == status, outcome


def test_search_finds_a_node_by_its_stored_sql(check, database_url):
    check(
        "create table a (id int primary key); create table b (x int references a); create table c (y int)", "select 1"
    )
    query = '{ search(storedSqlWords: ["References", "nowhere"]) { results { objectId } } }'
    found = Where(database_url, None, None).run(lambda graph: graph.ask(query))
    assert found["results"] == [{"objectId": "shop:main.b"}]
