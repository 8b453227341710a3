-- DELETION a.x: mid=AFFECTED m=BREAKING
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table mid as select * from a;
create table m as select x from mid;
