-- DATA_CHANGE a.x: m=AFFECTED
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table m as select id from (select x, id from a order by all limit 2);
