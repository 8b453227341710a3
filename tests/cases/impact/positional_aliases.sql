-- DELETION a.id: m=BREAKING
create table a(id int, x int, y int);
create table b(id int, x int, y int);
create table m as with c(p, q, r) as (select * from a) select r from c;
