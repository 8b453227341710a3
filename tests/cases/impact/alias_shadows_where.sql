-- DATA_CHANGE a.x: m=AFFECTED
-- a(id, x, y) exists, but the product is not told its columns
create table m as select y as x from a where x > 1;
