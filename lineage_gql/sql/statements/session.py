"""What a script's table names mean: the database and schema in use, and the session's own tables."""

import re

from sqlglot import Dialect, exp
from sqlglot.dialects import TSQL, ClickHouse, Hive, MySQL, Presto, Snowflake

from lineage_gql.model.names import TableName
from lineage_gql.sql.syntax import table_name

_SEARCH_PATH = re.compile(r"set\s+(?:(?:local|session)\s+)?search_path\s*(?:to\b|=)(.*)", re.IGNORECASE | re.DOTALL)
_TEMPORARY_SCHEMAS = {"pg_temp", "_session", "global_temp"}


def after_search_path(text: str, default: TableName) -> TableName | None:
    """None for another statement. Of several schemas, the first is where tables are made."""
    found = _SEARCH_PATH.fullmatch(text)
    if not found:
        return None
    names = re.findall(r"[\w$]+", found[1].lower())
    return default._replace(schema=next((n for n in names if n not in ("$user", "default", "pg_catalog")), None))


def after_use(use: exp.Use, default: TableName, dialect: Dialect) -> TableName:
    kind, name = use.text("kind").upper(), table_name(use.this)
    if kind in ("ROLE", "WAREHOUSE", "SECONDARY ROLES"):
        return default
    database_is_schema = isinstance(dialect, MySQL | Hive | Presto | ClickHouse) and kind != "CATALOG"
    if name.schema or kind == "SCHEMA" or database_is_schema:
        return TableName(name.schema or default.database, name.table, "")
    schema = default.schema if isinstance(dialect, TSQL) else "public" if isinstance(dialect, Snowflake) else None
    return TableName(name.table, schema, "")


def with_plain_names(statement: exp.Expr) -> exp.Expr:
    """Spells every table as an identifier, and a temporary one always alike."""
    for table in statement.find_all(exp.Table):
        name = table.this
        if isinstance(name, exp.Parameter):  # T-SQL's table variable
            table.set("this", exp.Identifier(this=f"@{name.name}", temporary=True))
        elif isinstance(name, exp.Identifier) and name.name.startswith("#"):  # Redshift's
            table.set("this", exp.Identifier(this=name.name[1:], temporary=True))
        elif isinstance(name, exp.DynamicIdentifier) and name.this.is_string:  # IDENTIFIER('db.t')
            for key, part in exp.to_table(name.name).args.items():
                table.set(key, part or table.args.get(key))
        elif table.db.lower() in _TEMPORARY_SCHEMAS:
            table.set("db", None)
    return statement
