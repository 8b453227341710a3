"""Each model's columns and column lineage, from its compiled SQL, in dependency order."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import Dialect, exp

from lineage_gql.ingest.dbt.artifacts import Catalog, DocumentedColumn, Entry
from lineage_gql.ingest.sql.analysis import QueryLineage, analyse
from lineage_gql.ingest.sql.dialects import cause_of
from lineage_gql.ingest.sql.mappings import mappings_by_table
from lineage_gql.ingest.sql.parsing import parse
from lineage_gql.ingest.sql.write import Unreadable
from lineage_gql.model.entities import Column, ColumnMapping
from lineage_gql.model.names import TableName

_UNDOCUMENTED = DocumentedColumn(name="")
_INLINED = "__dbt__cte__"
_HOOKS = ("pre-hook", "post-hook", "pre_hook", "post_hook")
_CHANGES_ROWS = re.compile(r"(?i)(?<!on )\b(delete|insert|merge|update)\s+(?!on\b)")  # but not in a GRANT or a key
_ROW_KEYS = ("unique_key", "partition_by", "incremental_predicates", "event_time")
_SNAPSHOT_COLUMNS = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"]


class ModelLineage(NamedTuple):
    mappings: Mapping[str, list[ColumnMapping]]  # by the unique_id of each dependency that the SQL reads
    fault: str | None = None  # why they may be incomplete
    undeclared: Sequence[TableName] = ()  # read without ref() or source()


class ColumnResolver:
    def __init__(self, entries: Mapping[str, Entry], catalog: Catalog, dialect: Dialect) -> None:
        self._entries = entries
        self._catalog = catalog
        self._dialect = dialect
        self._columns: dict[TableName | str, list[Column]] = {}
        for entry in entries.values():
            if listed := self._catalogued(entry):
                self._columns[entry.node_key] = listed

    def columns(self, entry: Entry) -> list[Column] | None:
        """None where they are not known. A YAML file's list is no proof: it may leave columns out."""
        known = self._columns.get(entry.node_key)
        documented = {column.name.lower(): column for column in entry.columns.values()}
        return known and [
            Column(name, kind or doc.data_type, doc.description or comment or None)
            for name, kind, comment, *_ in known
            for doc in [documented.get(name.lower(), _UNDOCUMENTED)]
        ]

    def resolve(self, model: Entry) -> ModelLineage:
        """Call it for a model's dependencies first."""
        parents = [self._entries[key] for key in model.depends_on.nodes if key in self._entries]

        def columns_of(table: TableName) -> list[str] | None:
            found = (self._columns.get(entry.node_key) for entry in _meant_by(table, [*parents, model]))
            return [column.name for column in next(filter(None, found), [])] or None

        try:
            lineage = analyse(self._query(model), self._dialect, columns_of, TableName(None, None, ""))
        except Exception as error:  # sqlglot's optimizer raises more than its own errors on odd SQL
            return ModelLineage({}, cause_of(error))
        _add_merge_keys(model, lineage)
        if names := lineage.result.names:
            self._learn(model, names)

        mappings: dict[str, list[ColumnMapping]] = {}
        undeclared = []
        for table, found in mappings_by_table(lineage).items():
            for parent in _meant_by(table, parents):
                mappings.setdefault(parent.unique_id, []).extend([*found, *_batch_filter(model, parent)])
            if not _meant_by(table, [*parents, model]):
                undeclared.append(table)
        return ModelLineage(mappings, next(iter(lineage.doubts), None) or _unseen_sql(model, lineage), undeclared)

    def _query(self, model: Entry) -> exp.Expr:
        if model.language == "python":
            raise Unreadable("it is a Python model")
        if not model.compiled_code:
            raise Unreadable("the manifest has no compiled SQL; run `dbt compile` or `dbt docs generate`")
        statements = parse(self._dialect.tokenize(model.compiled_code), model.compiled_code, self._dialect)
        queries = [found for found in statements if isinstance(found, exp.Query)]
        if len(queries) != 1:
            raise Unreadable("its SQL is not one query")
        # An ephemeral model is a node of its own, so its inlined copy is read as a table.
        for cte in [cte for cte in queries[0].find_all(exp.CTE) if cte.alias.lower().startswith(_INLINED)]:
            clause = cte.parent
            cte.pop()
            if clause and not clause.expressions:
                clause.pop()
        return queries[0]

    def _catalogued(self, entry: Entry) -> list[Column]:
        listed = sorted(self._catalog.table(entry.unique_id).columns.values(), key=lambda column: column.index)
        return [Column(column.name, column.type, column.comment) for column in listed]

    def _learn(self, model: Entry, names: list[str]) -> None:
        """The SQL says which columns there are, since the catalog may be older; the catalog adds their types."""
        catalogued = {column.name.lower(): column for column in self._catalogued(model)}
        if model.resource_type == "snapshot":
            names += catalogued or _snapshot_columns(model)
        names += [name for name in catalogued if "." in name and name.partition(".")[0] in names]
        self._columns[model.node_key] = [catalogued.get(name) or Column(name) for name in dict.fromkeys(names) if name]


def _meant_by(table: TableName, candidates: Iterable[Entry]) -> list[Entry]:
    def is_meant(entry: Entry) -> bool:
        if entry.relation is None:
            return table.table in (f"{_INLINED}{name}".lower() for name in (entry.name, entry.alias))
        return all(None in pair or pair[0] == pair[1] for pair in zip(table, entry.relation, strict=True))

    return list(filter(is_meant, candidates))


def _unseen_sql(model: Entry, lineage: QueryLineage) -> str | None:
    """Why dbt may run SQL for the model that its compiled code does not show."""
    if "is_incremental" in (model.raw_code or "") and not any(_meant_by(table, [model]) for table in lineage.tables):
        return "its is_incremental() branch may not be in the compiled SQL; compile where its table exists"
    hooks = _strings([model.config.get(key) for key in _HOOKS])
    return "a hook changes rows" if any(map(_CHANGES_ROWS.search, hooks)) else None


def _strings(setting: object) -> Iterator[str]:
    """All the text of a setting, which dbt lets be a string, a list or a mapping."""
    if isinstance(setting, str):
        yield setting
    elif isinstance(setting, list | dict):
        for part in setting.values() if isinstance(setting, dict) else setting:
            yield from _strings(part)


def _batch_filter(model: Entry, parent: Entry) -> list[ColumnMapping]:
    """dbt filters a microbatch model's parents by their event_time, but only when it runs a batch."""
    is_batched = model.config.get("incremental_strategy") == "microbatch"
    return [ColumnMapping.of(name, None) for name in _strings(parent.config.get("event_time")) if is_batched]


def _snapshot_columns(snapshot: Entry) -> list[str]:
    renamed = snapshot.config.get("snapshot_meta_column_names")
    names = [*_SNAPSHOT_COLUMNS, *(["dbt_is_deleted"] if snapshot.config.get("hard_deletes") == "new_record" else [])]
    return [str((isinstance(renamed, dict) and renamed.get(name)) or name).lower() for name in names]


def _add_merge_keys(model: Entry, lineage: QueryLineage) -> None:
    """dbt wraps these models' SQL in a merge, where their keys and partitions decide which rows are kept."""
    settings = " ".join(_strings([model.config.get(key) for key in _ROW_KEYS])).lower()
    words = {*re.findall(r"\w+", settings), *re.findall(r'"([^"]+)"', settings)}
    for name, flow in lineage.result.columns:
        if model.resource_type == "snapshot" or (model.config.get("materialized") == "incremental" and name in words):
            lineage.result.rows.update(flow)
