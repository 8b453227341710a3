-- DELETION a.x: m=BREAKING
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table m as with u as (select * from a union all select * from b) select id from u;
