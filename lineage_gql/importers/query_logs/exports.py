"""Snowflake's QUERY_HISTORY, BigQuery's JOBS and pg_stat_statements, exported as CSV or as JSON."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lineage_gql.errors import BadInput, quoted
from lineage_gql.importers.delimited import CsvFile
from lineage_gql.importers.query_logs.log import LoggedQuery
from lineage_gql.model.text import parse_json
from lineage_gql.model.times import FOREVER, SECOND, parse_time
from lineage_gql.model.usage import MOST_CALLS
from lineage_gql.sql.reader import Source

Row = Mapping[str, str]  # by heading in lower case, with a nested field as `outer.inner`, and nothing that is empty

_TEXT = ("query_text", "query")
_ID = ("query_id", "job_id", "queryid")
_USER = ("user_name", "user_email", "usename", "rolname", "userid", "user")
_TIME = ("start_time", "creation_time", "end_time")
_DATABASE = ("database_name", "default_dataset.project_id", "project_id", "datname")
_SCHEMA = ("schema_name", "default_dataset.dataset_id")
_ERROR = ("error_code", "error_message", "error_result", "error_result.reason")
_DIALECT_BY_HEADING = {"query_text": "snowflake", "job_id": "bigquery", "user_email": "bigquery", "calls": "postgres"}
_NO_QUERY = f"holds no query; one of its columns must be {' or '.join(_TEXT)}"
_NULLS = {"", "null", "\\n", "nan"}
_EARLIEST_NUMBER = 10**9 * SECOND  # 2001. A smaller one counts something else, such as a spreadsheet's days


class Export(NamedTuple):
    queries: list[LoggedQuery]
    dialect: str | None
    failed: int
    warnings: list[str]


def read_export(text: str, default_database: str | None, default_schema: str | None) -> Export:
    """Return the queries that succeeded. The defaults stand in where a row names no database or schema."""
    queries, dialect, failed, hidden, textless, bad_times = [], None, 0, 0, 0, []
    is_json = text.lstrip()[:1] in ("{", "[")
    file = None if is_json else CsvFile(text, _is_header, f"the heading {' or '.join(_TEXT)}, so it holds no query")
    for place, row in _csv_rows(file) if file else _json_rows(text):
        dialect = dialect or next((name for heading, name in _DIALECT_BY_HEADING.items() if heading in row), None)
        sql = _first(row, _TEXT)
        if sql == "<insufficient privilege>":
            hidden += 1
        elif _first(row, _ERROR) not in (None, "0") or row.get("execution_status", "").lower().startswith("fail"):
            failed += 1
        elif not sql:  # as BigQuery's loads and copies are
            textless += 1
        else:
            schema = _first(row, _SCHEMA) or default_schema or ("public" if dialect == "postgres" else None)
            source = Source(sql, place, _first(row, _DATABASE) or default_database, schema, _destination(row))
            at = time_in(given) if (given := _first(row, _TIME)) else None
            if given and at is None:
                bad_times.append(f"{place}: {quoted(given, 40)}")
            queries.append(LoggedQuery(source, _identity(row), _first(row, _USER), at, _calls(row, place)))
    if textless and not (queries or failed or hidden):
        raise BadInput(_NO_QUERY)
    warnings = file.warnings() if file else []
    warnings += [f"the text of {hidden:,} queries is hidden from the user who exported them"] if hidden else []
    warnings += (
        [f"{len(bad_times):,} times are not ISO 8601 and are left out, such as {bad_times[0]}"] if bad_times else []
    )
    warnings += [f"rows with no query's text, passed over: {textless:,}"] if textless else []
    return Export(queries, dialect, failed, warnings)


def time_in(text: str) -> int | None:
    """Read a time as a warehouse writes it, or a number of seconds or milliseconds since 1970."""
    with suppress(ValueError, OverflowError):
        instant = int(float(text) * SECOND)
        return next((scaled for scaled in (instant, instant // 1000) if _EARLIEST_NUMBER <= scaled <= FOREVER), None)
    with suppress(BadInput):
        return parse_time(re.sub(r" UTC$| (?=Z$|[-+]\d\d:?\d\d$)", "", text))
    return None


def _first(row: Row, headings: tuple[str, ...]) -> str | None:
    for heading in headings:
        if heading in row:
            return row[heading]
    return None


def _identity(row: Row) -> str | None:
    """Return a query's id. PostgreSQL's has a row for each database, and for top-level and nested calls."""
    given = _first(row, _ID)
    return given and " ".join([given, *(row.get(heading, "") for heading in ("dbid", "datname", "toplevel"))])


def _calls(row: Row, place: str) -> int | None:
    if "calls" not in row:
        return None
    with suppress(ValueError, OverflowError):
        if 0 <= (calls := int(float(row["calls"].replace(",", "")))) <= MOST_CALLS:
            return calls
    raise BadInput(f"calls must be a count, not {quoted(row['calls'], 40)}", place)


def _destination(row: Row) -> str | None:
    """Return the table that a BigQuery job saved its SELECT to. A dataset that begins with _ only caches results."""
    project, dataset, table = (row.get(f"destination_table.{part}_id") for part in ("project", "dataset", "table"))
    return f"{project}:{dataset}.{table}" if project and dataset and table and not dataset.startswith("_") else None


def _json_rows(text: str) -> Iterator[tuple[str, Row]]:
    if text.lstrip().startswith("["):
        records = [(f"row {number}", record) for number, record in enumerate(parse_json(text, "the file"), 1)]
    else:
        lines = ((f"line {number}", line) for number, line in enumerate(re.split("\r\n?|\n", text), 1) if line.strip())
        records = [(place, parse_json(line, place)) for place, line in lines]
    for place, record in records:
        if not isinstance(record, dict):
            raise BadInput("must be a JSON object", place)
        yield place, dict(_flattened(record))


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from () if prefix else _flattened(value, f"{_key(key)}.")
        elif value is not None and str(value).strip():
            yield prefix + _key(key), str(value).strip()


def _csv_rows(file: CsvFile) -> Iterator[tuple[str, Row]]:
    keys = list(map(_key, file.headings))
    for number, cells in file.rows():
        if row := {key: cell for key, cell in zip(keys, cells, strict=True) if cell[:5].lower() not in _NULLS}:
            yield f"row {number}", row


def _is_header(cells: Sequence[str]) -> bool:
    return any(_key(cell) in _TEXT for cell in cells)


def _key(heading: str) -> str:
    return "_".join(heading.strip('"').lower().split())
