-- DELETION a.x: v=BREAKING m=BREAKING
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create view v as select id, x from a;
create table m as select id from v;
