"""SQL of any size, in the shapes that generators write. A table called w has that many columns, c0 onwards."""


def each(pattern, size, separator=", "):
    """Repeat a pattern, in which {i} counts from 0 and {j} from 1."""
    return separator.join(pattern.format(i=i, j=i + 1) for i in range(size))


def columns_of(table, size):
    """Return the columns of a table. Those whose names start with u are not known."""
    if table.startswith("w"):
        return [f"c{i}" for i in range(size)]
    return ["k", "a", f"of_{table}"] if table.startswith("t") else None


QUERIES = {
    "unions of one table": lambda n: each("select a, {i} as b from t", n, " union all "),
    "unions of many tables": lambda n: each("select k, a from t{i}", n, " union all "),
    "distinct unions": lambda n: each("select k, a from t{i} where k > 0", n, " union "),
    "unions of stars": lambda n: each("select * from t{i}", n, " union all "),
    "unions of unknown stars": lambda n: each("select * from u{i}", n, " union all "),
    "unions by name": lambda n: each("select * from t{i}", n, " union all by name "),
    "wide union": lambda n: "select * from w union all select * from w2",
    "wide select": lambda n: f"select {each('c{i} + 1 as v{i}', n)} from w",
    "wide select of unknown columns": lambda n: f"select {each('c{i} + 1 as v{i}', n)} from u",
    "wide select of a subquery": lambda n: f"select {each('s.c{i}', n)} from (select * from w) s",
    "missing columns": lambda n: f"select {each('x{i}', n)} from w",
    "many stars": lambda n: f"select {each('t{i}.* exclude (k, a)', n)} from {each('t{i}', n)}",
    "chained CTEs": lambda n: (
        f"with s0 as (select a from t), {each('s{j} as (select a + 1 as a from s{i})', n)} select * from s{n}"
    ),
    "united CTEs": lambda n: (
        f"with {each('s{i} as (select a from t{i})', n)} {each('select a from s{i}', n, ' union all ')}"
    ),
    "joins on": lambda n: (
        f"select {each('t{i}.a as v{i}', n)} from t0 {each('left join t{j} on t{j}.k = t{i}.k', n, ' ')}"
    ),
    "joins with bare names": lambda n: (
        f"select {each('of_t{i}', n)} from t0 {each('join t{j} on of_t{j} = of_t{i}', n, ' ')}"
    ),
    "joins using": lambda n: f"select k from t0 {each('join t{j} using (k)', n, ' ')}",
    "wide using": lambda n: f"select * from w join w2 using ({each('c{i}', n)})",
    "wide natural join": lambda n: "select * from w natural join w2",
    "chained aliases": lambda n: f"select a as v0, {each('case when v{i} > 1 then v{i} else 0 end as v{j}', n)} from t",
    "exclude": lambda n: f"select * exclude ({each('c{i}', n - 1)}) from w",
    "qualified exclude": lambda n: f"select * exclude ({each('w.c{i}', n - 1)}) from w",
    "replace": lambda n: f"select * replace ({each('c{i} + 1 as c{i}', n)}) from w",
    "rename": lambda n: f"select * rename ({each('c{i} as v{i}', n)}) from w",
    "case": lambda n: f"select case {each('when c{i} = 1 then {i}', n, ' ')} end as v from w",
    "in": lambda n: f"select a from t where k in ({each('{i}', n)})",
    "or": lambda n: f"select c0 from w where {each('c{i} = 1', n, ' or ')}",
    "sum": lambda n: f"select {each('c{i}', n, ' + ')} as v from w",
    "sum of an alias": lambda n: f"select a as v, {each('v', n, ' + ')} as total from t",
    "group by all": lambda n: f"select {each('c{i}', n)}, count(*) as v from w group by all",
    "group by names": lambda n: f"select {each('c{i}', n)}, count(*) as v from w group by {each('c{i}', n)}",
    "group by ordinals": lambda n: f"select {each('c{i}', n)}, count(*) as v from w group by {each('{j}', n)}",
    "order a star by ordinals": lambda n: f"select * from w order by {each('{j}', n)}",
    "order by names": lambda n: f"select distinct {each('c{i}', n)} from w order by {each('c{i}', n)} limit 1",
    "aggregates": lambda n: f"select c0, {each('sum(c{i}) as v{i}', n)} from w group by 1",
    "windows": lambda n: f"select {each('lag(c{i}) over (order by c0) as v{i}', n)} from w",
    "scalar subqueries": lambda n: f"select {each('(select max(a) from t{i} where k = c{i}) as v{i}', n)} from w",
    "struct": lambda n: f"select {each('s.f{i}', n)} from (select struct_pack({each('f{i} := c{i}', n)}) as s from w)",
    "values": lambda n: f"select * from (values {each('({i}, {j})', n)}) v(a, b)",
    "unpivot": lambda n: f"select * from w unpivot (v for k in ({each('c{i}', n)}))",
    "pivot": lambda n: f"select * from t pivot (sum(a) for k in ({each('{i}', n)}))",
    "recursive CTE": lambda n: (
        f"with recursive r as (select * from w union all select {each('c{i} + 1', n)} from r) select * from r"
    ),
}

SCRIPTS = {
    "wide insert": lambda n: f"insert into w2 ({each('c{i}', n)}) select {each('c{i}', n)} from w",
    "wide update": lambda n: f"update w set {each('c{i} = w2.c{i}', n)} from w2 where w.c0 = w2.c0",
    "wide qualified update": lambda n: f"update w set {each('w.c{i} = w2.c{i}', n)} from w2 where w.c0 = w2.c0",
    "wide merge": lambda n: (
        f"merge into w using w2 on w.c0 = w2.c0 when matched then update set {each('c{i} = w2.c{i}', n)} "
        f"when not matched then insert ({each('c{i}', n)}) values ({each('c{i}', n)})"
    ),
    "many tables": lambda n: each("create table x{j} as select a from x{i}", n, ";\n"),
    "many inserts": lambda n: each("insert into t select * from t{i}", n, ";\n"),
    "many inserts of one source": lambda n: each("insert into x (c{i}) select c{i} from u", n, ";\n"),
    "chained temporary tables": lambda n: (
        f"create temp table x0 as select a from t; {each('create temp table x{j} as select a from x{i}', n, '; ')}; "
        f"create table o as select a from x{n}"
    ),
    "wide temporary table": lambda n: "create temp table x as select * from w; create table o as select * from x",
    "filled temporary table": lambda n: (
        f"create temp table x (a int); {each('insert into x select a from t{i}', n, '; ')}; "
        "create table o as select a from x"
    ),
    "scratch tables": lambda n: each(
        "create table x{i} as select a from t{i}; insert into o select a from x{i}; drop table x{i}", n, ";\n"
    ),
    "added columns": lambda n: f"create table x (a int); {each('alter table x add column c{i} int', n, '; ')}",
    "variables": lambda n: (
        f"{each('set variable v{i} = (select max(a) from t{i})', n, '; ')}; "
        + each("insert into o select a from t where a > getvariable('v{i}')", n, "; ")
    ),
}
