"""The names by which routines are called, and those of the database's own that change nothing."""

import re
from collections.abc import Sequence

from sqlglot import exp

from lineage_gql.model.names import TableName

_HARMLESS = re.compile(
    r"dbms_(output|stats|application_info)|raise_application_error|pg_\w+|set_config|(set|next|curr)val"
    r"|sp_\w+extendedproperty|sp_refresh\w+|sp_(get|release)applock|create_hypertable"
    r"|(object|schema|db|col|type|user|suser|database_principal)_(s?name|id|length|definition|schema_name)|quotename"
    r"|(object|column|index|server|database|type)property(ex)?|parsename|scope_identity|ident_current|error_\w+"
    r"|to_reg\w+|quote_(ident|literal|nullable)|format_type|current_setting|has_\w+_privilege|(obj|col)_description"
    r"|lo_(create|open|close|unlink)|lowrite|txid_current|clock_timestamp|gen_random_uuid|sp_help\w*"
)


def name_of(parts: Sequence[str]) -> TableName:
    database, schema, name = ["", "", *parts][-3:]
    return TableName(database or None, schema or None, name)


def name_of_call(call: exp.Func) -> list[str]:
    """Return the lower-case parts of a called function's name."""
    name = call.name if isinstance(call, exp.Anonymous) else call.sql_name()
    owner = call.parent
    schema = owner.text("db") if isinstance(owner, exp.Table) else ""
    if isinstance(owner, exp.Dot) and call.arg_key == "expression" and isinstance(owner.this, exp.Identifier):
        schema = owner.this.name
    return [part for part in f"{schema}.{name}".lower().split(".") if part]


def is_harmless(name: Sequence[str]) -> bool:
    """Say whether a routine is one of the database's own that change no table."""
    return any(map(_HARMLESS.fullmatch, name))
