-- DELETION a.x: m=BREAKING
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table m as select id from b where exists (select * from a union all select * from b);
