"""The tables of usage. They go by a table's name, so that a log may be imported before the tables that it reads."""

from sqlalchemy import BigInteger, Index

from lineage_gql.repository.tables import TEXT, Table, column


class CountedQueriesTable(Table, table=True):
    """The rows of logs that are already counted, so that an overlapping export adds nothing."""

    __tablename__ = "counted_queries"
    __table_args__ = (Index("counted_queries_by_age", "account_id", "recorded_at"),)

    resource_id: int = column(BigInteger, primary_key=True)
    digest: str = column(TEXT, primary_key=True)
    account_id: int = column(BigInteger)
    recorded_at: int = column(BigInteger)
    calls: int = column(BigInteger)


class TableReadsTable(Table, table=True):
    """One person's reads of one table."""

    __tablename__ = "table_reads"
    __table_args__ = (Index("table_reads_by_age", "account_id", "recorded_at"),)

    resource_id: int = column(BigInteger, primary_key=True)
    bare_name: str = column(TEXT, primary_key=True)  # a query may leave out the database and the schema
    digest: str = column(TEXT, primary_key=True)  # of the objectId and the person
    account_id: int = column(BigInteger)
    recorded_at: int = column(BigInteger)
    object_id: str = column(TEXT)
    person: str = column(TEXT)
    tallies: str = column(TEXT)  # JSON: by column, and under "" for the table
