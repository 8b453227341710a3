-- DATA_CHANGE a.x:
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table m as with c as (select id from a order by x) select id from c;
