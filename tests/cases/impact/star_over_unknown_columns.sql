-- DELETION a.x: mid=AFFECTED uses_x=BREAKING
create temp table w as with c as (select * from a) select * from c;
create table mid as select * from w;
create table uses_x as select x from mid;
create table uses_id as select id from mid;
