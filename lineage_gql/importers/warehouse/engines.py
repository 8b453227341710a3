"""What SQLAlchemy's inspection does not tell of a database: privileges, owners, routines and dependencies."""

from collections.abc import Sequence

import sqlalchemy as sa

from lineage_gql.importers.warehouse.batches import Relation, Schema
from lineage_gql.model.names import TableName

_OWNERS = """SELECT c.relname AS name, pg_get_userbyid(c.relowner) AS owner
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = :schema"""
_DEPENDENCIES = """SELECT v.relname AS view, tn.nspname AS schema, t.relname AS name, a.attname AS column
    FROM pg_rewrite r JOIN pg_class v ON v.oid = r.ev_class JOIN pg_namespace n ON n.oid = v.relnamespace
    JOIN pg_depend d ON d.objid = r.oid AND d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass
    JOIN pg_class t ON t.oid = d.refobjid AND t.oid <> v.oid AND t.relkind IN ('r', 'v', 'm', 'p', 'f')
    JOIN pg_namespace tn ON tn.oid = t.relnamespace
    LEFT JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = d.refobjsubid AND a.attnum > 0
    WHERE n.nspname = :schema AND r.rulename = '_RETURN' ORDER BY 1, 2, 3, 4"""
_PARTITIONS = """SELECT p.relname AS parent, cn.nspname AS schema, c.relname AS name FROM pg_inherits i
    JOIN pg_class p ON p.oid = i.inhparent JOIN pg_namespace n ON n.oid = p.relnamespace
    JOIN pg_class c ON c.oid = i.inhrelid JOIN pg_namespace cn ON cn.oid = c.relnamespace
    WHERE n.nspname = :schema ORDER BY 1, 2, 3"""
_POSTGRES_ROUTINES = """SELECT p.proname AS name, pg_get_functiondef(p.oid) AS text
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
    WHERE n.nspname = :schema AND p.prokind IN ('f', 'p') AND l.lanname IN ('sql', 'plpgsql')
        AND NOT EXISTS (SELECT 1 FROM pg_depend d WHERE d.objid = p.oid AND d.deptype = 'e') ORDER BY 1, 2"""
_MYSQL_ROUTINES = """SELECT routine_name AS name, routine_type AS kind FROM information_schema.routines
    WHERE routine_schema = :schema AND routine_type IN ('PROCEDURE', 'FUNCTION') ORDER BY 1, 2"""
_MACROS = """SELECT function_name AS name, function_type AS kind, parameters, macro_definition AS body
    FROM duckdb_functions() WHERE NOT internal AND database_name = :database AND schema_name = :schema
        AND macro_definition IS NOT NULL ORDER BY 1"""


class Unreadable(Exception):
    """The user may not read all of a schema."""


class Engine:
    """A database of which only the inspection is known."""

    read_only: Sequence[str] = ()  # run as each transaction begins
    lists_every_schema = False
    has_routines = False
    own_schemas = frozenset({"information_schema", "sys"})

    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def schema_called(self, listed_name: str) -> Schema:
        url = self._connection.engine.url
        if url.get_backend_name() in ("sqlite", "oracle", "clickhouse"):
            return Schema(None, listed_name)
        database = url.host if url.get_backend_name() == "bigquery" else (url.database or "").partition("/")[0]
        return Schema(database or None, listed_name)

    def is_its_own(self, schema: Schema) -> bool:
        return schema.name.lower() in self.own_schemas

    def require_access(self, schema: Schema) -> None:
        """Refuse a schema that the inspection would show as emptier than it is."""

    def add_details(self, schema: Schema, relations: dict[str, Relation]) -> None:
        """Fill in owners, dependencies and partitions."""

    def routines(self, schema: Schema) -> list[tuple[str, str]]:
        return []

    def _rows(self, sql: str, **parameters: object) -> Sequence[sa.RowMapping]:
        return self._connection.execute(sa.text(sql), parameters).mappings().all()


class Postgres(Engine):
    # With nothing else on the path, a view's definition names every table's schema.
    read_only = ("SET TRANSACTION READ ONLY", "SET LOCAL search_path = pg_catalog")
    lists_every_schema = has_routines = True

    def schema_called(self, listed_name: str) -> Schema:
        return Schema(self._rows("SELECT current_database() AS name")[0]["name"], listed_name)

    def require_access(self, schema: Schema) -> None:
        if not self._rows("SELECT has_schema_privilege(:schema, 'USAGE') AS may", schema=schema.name)[0]["may"]:
            raise Unreadable("the user lacks USAGE on it")

    def add_details(self, schema: Schema, relations: dict[str, Relation]) -> None:
        for row in self._rows(_OWNERS, schema=schema.name):
            if relation := relations.get(row["name"]):
                relation.owner = row["owner"]
        for row in self._rows(_DEPENDENCIES, schema=schema.name):
            if view := relations.get(row["view"]):
                columns = view.dependencies.setdefault(TableName(schema.database, row["schema"], row["name"]), [])
                columns += [row["column"]] if row["column"] else []
        for row in self._rows(_PARTITIONS, schema=schema.name):
            if parent := relations.get(row["parent"]):
                parent.partitions.append(TableName(schema.database, row["schema"], row["name"]))

    def routines(self, schema: Schema) -> list[tuple[str, str]]:
        return [(row["name"], row["text"]) for row in self._rows(_POSTGRES_ROUTINES, schema=schema.name)]


class MySql(Engine):
    read_only = ("START TRANSACTION READ ONLY",)
    has_routines = True
    own_schemas = Engine.own_schemas | {"mysql", "performance_schema"}

    def schema_called(self, listed_name: str) -> Schema:
        return Schema(None, listed_name)

    def require_access(self, schema: Schema) -> None:
        """Ask for a table that is not there. Only a user who may read the whole schema is told so."""
        try:
            self._rows(f"SELECT 1 FROM {self._quoted(schema.name)}.lineage_gql_no_such_table LIMIT 0")
        except sa.exc.OperationalError:
            raise Unreadable("the user lacks SELECT on the whole of it") from None
        except sa.exc.ProgrammingError:
            return

    def routines(self, schema: Schema) -> list[tuple[str, str]]:
        found = []
        for routine in self._rows(_MYSQL_ROUTINES, schema=schema.name):
            name, kind = routine["name"], routine["kind"]
            [shown] = self._rows(f"SHOW CREATE {kind} {self._quoted(schema.name)}.{self._quoted(name)}")
            if not (text := shown[f"Create {kind.title()}"]):
                raise Unreadable(f"the user may not see the body of {name}")
            found.append((name, f"DELIMITER $$$\n{text}\n$$$"))
        return found

    def _quoted(self, name: str) -> str:
        return "`" + name.replace("`", "``").replace(":", "\\:") + "`"


class DuckDb(Engine):
    lists_every_schema = has_routines = True

    def schema_called(self, listed_name: str) -> Schema:
        database, _, name = listed_name.replace('"', "").rpartition(".")
        return Schema(database or None, name)

    def is_its_own(self, schema: Schema) -> bool:
        return schema.database in ("system", "temp") or super().is_its_own(schema)

    def routines(self, schema: Schema) -> list[tuple[str, str]]:
        found = []
        for macro in self._rows(_MACROS, database=schema.database, schema=schema.name):
            header = f'CREATE MACRO "{macro["name"]}"({", ".join(macro["parameters"])})'
            found.append((macro["name"], f"{header} AS {'TABLE' * (macro['kind'] == 'table_macro')} {macro['body']}"))
        return found


def engine_of(connection: sa.Connection) -> Engine:
    kinds = {"postgresql": Postgres, "mysql": MySql, "mariadb": MySql, "duckdb": DuckDb}
    return kinds.get(connection.dialect.name, Engine)(connection)
