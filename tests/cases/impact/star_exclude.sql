-- DELETION a.x: m=BREAKING
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table m as select * exclude (x) from a;
