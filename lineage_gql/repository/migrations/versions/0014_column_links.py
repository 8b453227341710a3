"""An index of the long lists of column mappings, which triggers keep equal to them."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
SHORTEST = 4000  # characters. A shorter list is read whole sooner than it is looked up
NAME_LENGTH = 200
LIST_COLUMNS = ("source_id", "destination_id", "edge_type", "producer_id", "output_id")
# What each table has for those, given a row.
LISTS = {
    "edge_columns": ("{0}.source_id", "{0}.destination_id", "{0}.edge_type", "{0}.producer_id", "0"),
    "output_columns": ("{0}.source_id", "{0}.job_id", "2", "{0}.producer_id", "{0}.output_id"),  # 2: IS_READ_BY
}


class Sqlite:
    elements = "json_each({0}.mappings) AS one"
    name = f"substr(lower(json_extract(one.value, '$[0]')), 1, {NAME_LENGTH})"
    link = f"{name}, one.key, one.value"
    is_plain = "length({0}.mappings) = length(CAST({0}.mappings AS blob)) AND instr({0}.mappings, char(92)) = 0"

    def create_trigger(self, table: str, event: str, when: str, statements: list[str]) -> None:
        body = "".join(f"{statement};" for statement in statements)
        op.execute(f"CREATE TRIGGER {table}_{event} AFTER {event} ON {table} WHEN {when} BEGIN {body} END")


class Postgres:
    elements = "json_array_elements(CAST({0}.mappings AS json)) WITH ORDINALITY AS one (value, place)"
    name = f'left(lower((one.value ->> 0) COLLATE "C"), {NAME_LENGTH})'
    link = f"{name}, one.place - 1, CAST(one.value AS text)"
    is_plain = "{0}.mappings !~ '[^ -~]' AND strpos({0}.mappings, chr(92)) = 0"

    def create_trigger(self, table: str, event: str, when: str, statements: list[str]) -> None:
        name, body = f"{table}_{event}", "".join(f"{statement};" for statement in statements)
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$")
        op.execute(
            f"CREATE TRIGGER {name} AFTER {event} ON {table} FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION {name}()"
        )


def upgrade() -> None:
    op.create_table(
        "column_links",
        sa.Column("source_id", sa.BigInteger(), primary_key=True),
        sa.Column("name", TEXT, primary_key=True),
        sa.Column("destination_id", sa.BigInteger(), primary_key=True),
        sa.Column("edge_type", sa.SmallInteger(), primary_key=True),
        sa.Column("producer_id", sa.BigInteger(), primary_key=True),
        sa.Column("output_id", sa.BigInteger(), primary_key=True),
        sa.Column("place", sa.BigInteger(), primary_key=True),
        sa.Column("mapping", TEXT, nullable=False),
        sqlite_with_rowid=False,
    )
    dialect = Sqlite() if op.get_bind().dialect.name == "sqlite" else Postgres()
    for table in LISTS:
        for statement in adding(dialect, table, "stored", f"{table} AS stored"):
            op.execute(statement)
        add, remove = adding(dialect, table, "new"), removing(dialect, table)
        dialect.create_trigger(table, "insert", is_long("new"), add)
        dialect.create_trigger(table, "update", f"{is_long('old')} OR {is_long('new')}", [remove, *add])
        dialect.create_trigger(table, "delete", is_long("old"), [remove])


def is_long(row: str) -> str:
    return f"length({row}.mappings) >= {SHORTEST}"


def adding(dialect: Sqlite | Postgres, table: str, row: str, *tables: str) -> list[str]:
    """Index only lists in ASCII with no escapes, whose names both databases put in lower case as Python does."""
    insert = f"INSERT INTO column_links ({', '.join(LIST_COLUMNS)}, name, place, mapping)"
    select = f"SELECT {', '.join(LISTS[table]).format(row)}"
    where = f"WHERE {is_long(row)} AND {dialect.is_plain.format(row)}"
    return [
        f"{insert} {select}, '', -1, '' {''.join(f'FROM {one}' for one in tables)} {where}",
        f"{insert} {select}, {dialect.link} FROM {', '.join([*tables, dialect.elements.format(row)])} {where}",
    ]


def removing(dialect: Sqlite | Postgres, table: str) -> str:
    of_list = (f"{name} = {value.format('old')}" for name, value in zip(LIST_COLUMNS, LISTS[table], strict=True))
    names = f"SELECT {dialect.name} FROM {dialect.elements.format('old')} WHERE {dialect.is_plain.format('old')}"
    return f"DELETE FROM column_links WHERE {' AND '.join(of_list)} AND name IN ({names} UNION ALL SELECT '')"
