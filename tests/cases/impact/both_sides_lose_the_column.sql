-- DELETION a.x: mid=AFFECTED u=AFFECTED m=BREAKING
create table a(id int, x int, y int);
create table mid as select * from a;
create table u as select * from a union all by name select * from mid;
create table m as select x from u;
