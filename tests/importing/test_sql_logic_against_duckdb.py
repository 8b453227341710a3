"""DuckDB judges fingerprints: where two queries give different results, their digests must differ."""

import random
import re
from collections import Counter

import duckdb
import pytest

from tests.support.logic import COLUMNS, logic_of

MUTANTS = 100  # of each template
# Each «one¦of¦these» is a place where a query mutates.
TEMPLATES = [
    """with p as (select id, «a¦b¦a + 1» a, «b¦a¦coalesce(b, 0)¦1» b, count(*) over () n from t «¦where a > 1»),
            q as (select id, «a¦c» a, «c¦1¦coalesce(c, 0)» b from u «¦where a > 1»)
       select «i¦j».a x, «i.b¦j.b¦1¦coalesce(i.b, 0)¦coalesce(j.b, 0)» y, «n¦count(*) over ()» z
       from «p i¦(select * from p) i» «¦left¦right¦full» join «q¦(select id, a, b from p)» j on i.id = j.«id¦a»
       «¦where i.a > 0¦where j.b > 0¦qualify z > 3»""",
    """select «¦distinct» «a x, b y¦b y, a x¦a x, a y¦a + b x, b y¦a b, b a», «count(*)¦sum(b)¦max(a)¦sum(distinct b)» z
       from «t¦(select «a¦b» a, b from t)¦(select a, count(*) b from t group by a)»
       group by «1, 2¦a, b¦all¦rollup (a, b)¦cube (a, b)» «¦having z > 1¦having count(*) > 1»
       «¦order by 1, 2, 3 limit 3¦order by all limit 3¦order by 3 desc, 1, 2 limit 3»""",
    """select «x¦y¦x + y» x «¦, y¦, 1 y» from (
         select «a x, b y¦b y, a x¦b x, a y¦a x, 1 y» from t «union¦union all¦except¦intersect¦union all by name»
         select «a x, c y¦c y, a x¦c x, a y¦* exclude (id)¦* exclude (a)» from u) «p¦p(x, y)¦p(y, x)» «¦where x > 0»""",
    """select «id¦t.id¦u.id» k, «b¦c¦t.a¦u.a» x, (select «max¦min»(«d¦d + b¦d + id¦d + t.id») from v
                                                where v.id «=¦<» «t.id¦u.id¦b¦id¦x») y
       from t «¦left¦right¦full» join u using («id¦id, a») «¦where exists (select 1 from v where d = «b¦c¦id»)»""",
    """select «a¦b¦k¦a_1» x «¦, unnest([1, 2]) y¦, list(a) over (order by id) y¦, a + 1 b, b + 1 y»
       from (select «*¦* exclude (a)¦* replace (b as a)¦* rename (a as b, b as a)¦id, a, b», «a¦b + 1» «k¦a¦b» from t
             «¦where a > 0¦where k > 1¦order by a, id limit 4¦order by k, id limit 4»)""",
]


@pytest.fixture(scope="module")
def database():
    chance = random.Random(1)
    with duckdb.connect(config={"threads": 1}) as connection:
        for table, columns in COLUMNS.items():
            connection.execute(f"create table {table} ({', '.join(f'{name} int' for name in columns)})")
            ids = chance.sample(range(10), 7)
            rows = [[key, *(chance.choice([None, 0, 1, 2, 2, 3]) for _ in columns[1:])] for key in ids]
            connection.executemany(f"insert into {table} values ({', '.join('?' * len(columns))})", rows)
        yield connection


def written(template, picks):
    remaining = iter(picks)

    def pick(place):
        options = place[1].split("¦")
        return options[next(remaining) % len(options)]

    while "«" in template:
        template = re.sub("«([^«»]*)»", pick, template)
    return template


def mutants(template, chance, count):
    """Yield families of queries, each one or two choices away from the family's first."""
    for _ in range(count // 10):
        first = [chance.randrange(60) for _ in range(template.count("«"))]
        for _ in range(10):
            picks = list(first)
            for place in chance.sample(range(len(picks)), chance.randint(1, 2)):
                picks[place] = chance.randrange(60)
            yield written(template, picks)


@pytest.mark.parametrize("template", TEMPLATES, ids=range(len(TEMPLATES)))
def test_queries_with_the_same_digests_give_the_same_values(database, template):
    seen, compared = {}, 0
    for sql in dict.fromkeys(mutants(template, random.Random(2), MUTANTS)):
        try:
            rows = database.execute(sql).fetchall()
        except duckdb.Error:
            continue
        for columns in (COLUMNS, {}):
            logic = logic_of(sql, columns=columns)
            claims = {"rows": len(rows)}
            for at, column in enumerate(logic.columns):
                claims[column.digest] = Counter(repr(row[at]) for row in rows)
            for digest, values in claims.items():
                other_sql, other_values = seen.setdefault((bool(columns), logic.rows, digest), (sql, values))
                assert values == other_values, f"{sql}\n{other_sql}"
                compared += other_sql != sql
    assert compared > 10


def test_every_aggregate_of_duckdb_changes_the_rows(database):
    functions = "select function_name, min(len(parameters)) from duckdb_functions() where function_type = 'aggregate'"
    rows = logic_of("select 1 from t").rows
    missed = []
    for name, arity in database.execute(f"{functions} group by 1").fetchall():
        sql = f"select 1, {name}({', '.join('a' * arity)}) from t"
        try:
            is_aggregate = len(database.execute(sql).fetchall()) == 1
        except duckdb.Error:
            continue
        if is_aggregate and logic_of(sql).rows == rows:
            missed.append(name)
    assert missed == []
