"""Statements that move rows between a table and files, or between two tables' partitions."""

import re
from collections.abc import Iterator

from sqlglot import exp
from sqlglot.dialects import Hive

from lineage_gql.sql.operations import Effect, Unreadable, Write
from lineage_gql.sql.statements.outline import NAME, PLACES, STRING, Outline, split_brackets
from lineage_gql.sql.syntax import all_of, selecting

OF_PARTITIONS = "a change of partitions"
_CLIENT = re.compile(r" ?(FROM|TO) P?STD(IN|OUT)\b", re.IGNORECASE)
_FROM_PLACES = re.compile(rf"\bFROM (?:LOCAL )?({PLACES})", re.IGNORECASE)
_TO_PLACE = re.compile(rf" ?TO ({STRING})", re.IGNORECASE)
_BULK_ROWSET = re.compile(rf"OPENROWSET ?\( ?BULK ({STRING})[^()]*\)", re.IGNORECASE)
_TABLE = re.compile(rf"(?:BINARY )?({NAME})(.*)", re.IGNORECASE)


def copy_into_files(outline: Outline, files: str, rest: str) -> Iterator[Write]:
    """Read Snowflake's COPY INTO @stage FROM a table or a query."""
    yield _export(outline, files, _rows_and_rest(outline, rest)[0])


def copy(outline: Outline, rest: str) -> Iterator[Write]:
    """Read COPY table FROM files, COPY INTO table FROM files, and COPY table or query TO a file."""
    rows, after = _rows_and_rest(outline, rest)
    if client := _CLIENT.match(after):
        if client[1].upper() == "FROM" and (table := rows.find(exp.Table)):
            yield Write(table, Effect.INSERTS, None, verb="COPY")
        return
    if destination := _TO_PLACE.match(after):
        yield _export(outline, destination[1], rows)
    elif (sources := _FROM_PLACES.search(after)) and (table := rows.find(exp.Table)):
        yield Write(table, Effect.INSERTS, None, sources=outline.places(sources[1]), verb="COPY")
    else:
        raise Unreadable("this COPY names no file or stage")


def load(outline: Outline, table: str, files: str) -> Iterator[Write]:
    yield Write(outline.table(table), Effect.INSERTS, None, sources=outline.places(files))


def load_temporary(outline: Outline, table: str, files: str) -> Iterator[Write]:
    yield Write(outline.table(table), Effect.DEFINES, None, is_temporary=True, sources=outline.places(files))


def with_bulk_rowsets(outline: Outline) -> Iterator[Write]:
    """Read a statement with T-SQL's OPENROWSET(BULK ...), which sqlglot cannot parse, as if it called read_files."""
    if re.search(r"\bDATA_SOURCE\b", outline.text, re.IGNORECASE):
        raise Unreadable("OPENROWSET from a DATA_SOURCE is not analysed")
    return outline.writes(_BULK_ROWSET.sub(r"read_files(\1)", outline.text))


def unload(outline: Outline, rest: str) -> Iterator[Write]:
    """Read UNLOAD, whose query is a string in Redshift and plain in Athena."""
    query, after = split_brackets(rest)
    if not (destination := _TO_PLACE.match(after)):
        raise Unreadable("this UNLOAD names no file")
    is_string = re.fullmatch(STRING, query.strip())
    rows = outline.parsed_sql(outline.values(query)[0]) if is_string else outline.parsed(query)
    yield _export(outline, destination[1], rows)


def export(outline: Outline, options: str, query: str) -> Iterator[Write]:
    """Read BigQuery's EXPORT DATA and Spark's INSERT OVERWRITE DIRECTORY ... USING."""
    given = outline.options(options)
    files = next((given[key] for key in ("uri", "directory", "path") if given.get(key, "").startswith("'")), None)
    if not files:
        raise Unreadable("where it puts its files is computed")
    yield _export(outline, files, outline.parsed(query))


def select_into_file(outline: Outline, before: str, files: str, after: str) -> Iterator[Write]:
    """Read SELECT ... INTO OUTFILE, which stands last or before FROM."""
    rest = re.search(r"\bFROM\b.*", after, re.IGNORECASE)
    yield _export(outline, files, outline.parsed(f"{before} {rest[0] if rest else ''}"))


def replace_rows(outline: Outline, rest: str) -> Iterator[Write]:
    """Read MySQL's REPLACE, an INSERT that first deletes the rows whose keys it brings."""
    doubt = "which rows REPLACE deletes depends on keys that are not known"
    for write in outline.writes(f"INSERT INTO {rest}"):
        yield write._replace(doubt=doubt) if write.query else write


def move(outline: Outline, source: str, target: str) -> Iterator[Write]:
    yield Write(outline.table(target), Effect.INSERTS_BY_NAME, all_of(outline.table(source)), verb=OF_PARTITIONS)


def move_out(outline: Outline, source: str, target: str) -> Iterator[Write]:
    """Read a move after which the source no longer has the rows."""
    yield from move(outline, source, target)
    yield Write(outline.table(source), Effect.UPDATES, None, verb=OF_PARTITIONS)


def exchange_partition(outline: Outline, source: str, target: str) -> Iterator[Write]:
    """Read EXCHANGE PARTITION, which is a move in Hive and a swap elsewhere."""
    yield from move_out(outline, source, target)
    if not isinstance(outline.dialect, Hive):
        yield from move(outline, target, source)


def _export(outline: Outline, files: str, rows: exp.Expr) -> Write:
    if not isinstance(rows, exp.Query):
        raise Unreadable("what it exports is not a query")
    return Write(outline.places(files)[0], Effect.INSERTS_BY_NAME, rows.unnest(), takes_any_shape=True)


def _rows_and_rest(outline: Outline, text: str) -> tuple[exp.Expr, str]:
    """Read the `(query)` or `table (columns)` that opens the text."""
    query, rest = split_brackets(text)
    if query:
        return outline.parsed(query), rest
    if not (table := _TABLE.match(rest)):
        raise Unreadable("this COPY names no table")
    columns, rest = split_brackets(table[2])
    names = [exp.column(name.strip('"`[]'), quoted=True) for name in re.findall(NAME, columns)]
    return selecting(names or [exp.Star()], [outline.table(table[1])]), rest
