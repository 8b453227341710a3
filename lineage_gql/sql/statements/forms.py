"""The statements that are known by their outline, each with the function that reads it."""

import re
from collections.abc import Callable, Iterable, Sequence

from sqlglot import Dialect
from sqlglot.tokenizer_core import Token

from lineage_gql.sql.operations import Write
from lineage_gql.sql.statements import objects, transfers
from lineage_gql.sql.statements.outline import NAME, PLACES, STRING, Outline

_IF = r"(?:IF (?:NOT )?EXISTS )?"
_MODIFIER = r"(?:OR REPLACE|OR ALTER|OR REFRESH|EXTERNAL|FOREIGN|GLOBAL|READABLE|SECURE|STREAMING|TEMP|TEMPORARY|WEB)"
_CREATE = rf"CREATE (?:{_MODIFIER} )*"
_ALTER = rf"ALTER TABLE {_IF}(?:ONLY )?"
_CLUSTER = r"(?:ON CLUSTER \S+ )?"
_PROXY = "(?:Distributed|Buffer|Merge|Dictionary)"
_PIPE = rf"(?:{_CREATE}PIPE .*?\bAS ?\(? ?)?"
_RELATION = r"(?:TABLE|VIEW|STREAM|DICTIONARY)"
_QUERY = r"(?P<query>[( ]*\b(?:SELECT|WITH|FROM)\b.*)"


def _nothing(outline: Outline) -> Iterable[Write]:
    return ()


# The first form that the statement starts with is its own. A form's groups are its function's arguments.
_FORMS: dict[str, Callable[..., Iterable[Write] | None]] = {
    rf"COPY INTO (?P<files>{PLACES}) FROM ?(?P<rest>.*)": transfers.copy_into_files,
    rf"{_PIPE}COPY ?(?:INTO )?(?P<rest>.*)": transfers.copy,
    r"UNLOAD ?(?P<rest>.*)": transfers.unload,
    rf"EXPORT DATA (?P<options>.*?\)) ?AS ?{_QUERY}": transfers.export,
    rf"INSERT OVERWRITE (?:LOCAL )?(?P<options>DIRECTORY (?:{STRING} )?USING .*?) {_QUERY}": transfers.export,
    rf"(?P<before>(?:SELECT|WITH) .*) INTO (?:OUT|DUMP)FILE (?P<files>{STRING})(?P<after>.*)": (
        transfers.select_into_file
    ),
    rf"LOAD (?:DATA|XML) (?:\w+ )*?(?P<files>{STRING}) (?:\w+ )?INTO TABLE (?P<table>{NAME})": transfers.load,
    rf"LOAD DATA \w+ TEMP(?:ORARY)? TABLE (?P<table>{NAME}).*\buris ?= ?\[ ?(?P<files>{PLACES})": (
        transfers.load_temporary
    ),
    rf"LOAD DATA (?:INTO|OVERWRITE) (?P<table>{NAME}).*\buris ?= ?\[ ?(?P<files>{PLACES})": transfers.load,
    rf"BULK INSERT (?P<table>{NAME}) FROM (?P<files>{STRING})": transfers.load,
    rf"(?=.*\bOPENROWSET ?\( ?BULK {STRING})(?=INSERT |MERGE |CREATE |.*\bINTO )": transfers.with_bulk_rowsets,
    rf"INSERT INTO (?:TABLE )?(?P<table>{NAME})(?: ?\([^)]*\))? FROM INFILE (?P<files>{STRING})": transfers.load,
    rf"{_ALTER}(?P<target>{NAME}) {_CLUSTER}(?:(?:REPLACE|ATTACH) PARTITION .*|APPEND) FROM (?P<source>{NAME})"
    r"(?: IGNOREEXTRA| FILLTARGET)?$": transfers.move,
    rf"{_ALTER}(?P<target>{NAME}) ATTACH PARTITION (?P<source>{NAME}) (?:FOR VALUES|DEFAULT)": transfers.move,
    rf"{_ALTER}(?P<source>{NAME}) {_CLUSTER}MOVE PARTITION .* TO TABLE (?P<target>{NAME})": transfers.move,
    rf"{_ALTER}(?P<source>{NAME}) SWITCH (?:PARTITION .*? )?TO (?P<target>{NAME})": transfers.move,
    rf"{_ALTER}(?P<target>{NAME}) EXCHANGE (?:SUB)?PARTITION\b.* WITH TABLE (?P<source>{NAME})": (
        transfers.exchange_partition
    ),
    rf"EXCHANGE (?:TABLES|DICTIONARIES) (?P<source>{NAME}) AND (?P<target>{NAME})": transfers.swap,
    rf"{_ALTER}(?P<name>{NAME})(?P<rest> .*\bLOCATION {STRING}.*)": objects.relocate,
    rf"(?P<modifiers>(?:{_CREATE}|ALTER )(?:STAGE|DATA SOURCE) {_IF})(?P<name>{NAME})(?P<rest>.*)": objects.stage,
    rf"{_CREATE}STREAM {_IF}(?P<name>{NAME}).*? ON (?:\w+ )??(?P<kind>TABLE|VIEW|STAGE) (?P<source>{NAME})": (
        objects.stream
    ),
    rf"{_CREATE}SEMANTIC VIEW {_IF}(?P<name>{NAME}) TABLES(?P<rest>.*)": objects.semantic_view,
    rf"{_CREATE}DICTIONARY {_IF}(?P<name>{NAME})(?P<rest>.*)": objects.dictionary,
    rf"{_CREATE}TABLE {_IF}(?P<name>{NAME})(?P<rest>.*?)\bENGINE ?=? ?(?P<arguments>{_PROXY} ?\(.*)": (
        objects.distributed
    ),
    rf"(?P<modifiers>{_CREATE}(?:TABLE|VIEW) {_IF})(?P<name>{NAME})(?P<rest>.*)": objects.table,
    rf"DROP (?P<modifiers>(?:\w+ ){{0,2}}?){_RELATION} {_IF}(?P<names>{NAME}(?: ?, ?{NAME})*)"
    r"(?: (?:CASCADE|RESTRICT|PURGE|SYNC|ON CLUSTER)\b.*)?$": objects.drop,
    r"REPLACE (?:LOW_PRIORITY |DELAYED )?(?:INTO )?(?!TABLE |VIEW )(?P<rest>.*)": transfers.replace_rows,
    r"RENAME TABLES? (?P<pairs>.*)": objects.rename,
    r"(?:CREATE (?:OR \w+ )?(?:TEMP\w* |PERSISTENT )?|ALTER |DROP )(?:FILE FORMAT|(?:STORAGE )?INTEGRATION|SECRET) "
    r"|(?:ALTER|DROP) (?:PIPE|STREAM|STAGE) |DROP TASK |ALTER TASK \S+ (?:RESUME|SUSPEND)$|MSCK REPAIR "
    r"|(?:LIST|LS|REMOVE|RM) ?@": _nothing,
}
_COMPILED = [(re.compile(form, re.IGNORECASE), read) for form, read in _FORMS.items()]


def writes_by_form(tokens: Sequence[Token], text: str, dialect: Dialect) -> list[Write] | None:
    """Return the writes of a statement that has one of the forms, or None for any other."""
    outline = Outline(tokens, text, dialect)
    for form, read in _COMPILED:
        if found := form.match(outline.text):
            writes = read(outline, **found.groupdict())
            return None if writes is None else list(writes)
    return None
