-- DATA_CHANGE a.x: mid=AFFECTED
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table mid as select id, sum(y) over w as s from a window w as (partition by x);
create table m as select id from mid;
