"""Print `repository/layout.json`: each declared table's columns with their types in PostgreSQL, and its primary key."""

import json

from sqlalchemy.dialects import postgresql

from lineage_gql.repository import tables


def layout_text():
    lines = []
    for name, table in sorted(tables.Table.metadata.tables.items()):
        types = {
            column.name: column.type.compile(postgresql.dialect()).split(" COLLATE")[0] for column in table.columns
        }
        lines.append(f"  {json.dumps(name)}: {json.dumps([types, table.primary_key.columns.keys()])}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    print(layout_text(), end="")
