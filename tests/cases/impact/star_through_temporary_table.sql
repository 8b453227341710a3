-- DELETION a.x: uses_x=BREAKING copied=AFFECTED
create table a(id int, x int, y int);
create temp table w as select * from a;
create table uses_x as select x from w;
create table uses_id as select id from w;
create table copied as select * from w;
