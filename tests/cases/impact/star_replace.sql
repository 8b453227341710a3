-- DELETION a.x: m=BREAKING
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table m as select * replace (0 as x) from a;
