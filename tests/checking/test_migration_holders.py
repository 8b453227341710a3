"""`check sql` finds what holds on to a table, an index or a type, though no lineage leads there."""

import pytest

SCHEMA = """
create type mood as enum ('sad', 'glad');
create sequence numbers;
create table customers (id int primary key, feeling mood, email text, region text);
create unique index one_email on customers (email);
create index by_region on customers (region);
create table other.orders (
  id int default nextval('public.numbers'), customer int references public.customers, who text);
create policy own on other.orders using (who = current_user);
alter table other.orders rename who to buyer;
create procedure sign_up() language plpgsql as
  $$ begin insert into customers (id, email) values (1, 'a') on conflict (email) do nothing; end $$;
create function sad() returns bigint language sql as $$ select count(*) from customers where feeling = 'sad' $$;
"""


@pytest.mark.parametrize(
    ("sql", "status", "named"),
    [
        ("drop index one_email", 1, "sign_up"),
        ("drop index by_region", 0, ""),
        ("drop type mood", 1, "customers.feeling depends on it"),
        ("drop type mood cascade", 1, "sad"),
        ("drop type unheard_of cascade", 2, "unheard_of"),
        ("alter type mood rename value 'sad' to 'low'", 1, "no longer a value"),
        ("alter type mood rename value 'glad' to 'high'", 0, ""),
        ("drop sequence numbers", 1, "the default of"),
        ("truncate customers", 1, "orders_customer_fkey"),
        ("alter table customers drop constraint customers_pkey", 1, "orders_customer_fkey"),
        ("alter table other.orders drop buyer", 1, "policy own"),
        ("drop policy own on other.orders; alter table other.orders drop buyer", 0, ""),
    ],
)
def test_what_is_held_on_to_stops_a_migration(tmp_path, cli, sql, status, named):
    (tmp_path / "schema.sql").write_text(SCHEMA)
    (tmp_path / "m.sql").write_text(sql)
    options = ["--dialect", "postgres", "--default-database", "shop", "--default-schema", "public"]
    cli("import", "sql", tmp_path / "schema.sql", *options)
    result = cli.run("check", "sql", tmp_path / "m.sql", *options, "--fail-on", "breaking")
    assert (result.code, named in result.out + result.err) == (status, True), result
