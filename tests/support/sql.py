EXTRACT = """mutation ($sql: String!, $dialect: String) {
  extractLineageFromSql(sql: $sql, dialect: $dialect) { warnings } }"""


def import_sql(api, sql, dialect):
    """Import a script, and return its warnings."""
    return api.query(EXTRACT, sql=sql, dialect=dialect)["warnings"]
