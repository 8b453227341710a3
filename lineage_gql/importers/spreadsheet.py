"""A spreadsheet of edges, saved as CSV in any of the ways that people save it."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from operator import itemgetter

from lineage_gql import mcon
from lineage_gql.errors import BadInput, quoted
from lineage_gql.importers.delimited import CsvFile
from lineage_gql.importers.extracted import Extracted
from lineage_gql.model.batch import Batch, EdgeWrite, Lifetime, NodeRef, ResourceRef
from lineage_gql.model.entities import ColumnMapping
from lineage_gql.model.kinds import EdgeType
from lineage_gql.model.names import TableName, unquoted
from lineage_gql.model.times import from_datetime, parse_time
from lineage_gql.settings import Settings

_END = ("", "type", "resource", "column")
_FIELDS = [*(side + part for side in ("source", "destination") for part in _END), "resource", "edgetype", "expireat"]
_OTHER_HEADINGS = {"expiry": "expireat", "expires": "expireat", "expiresat": "expireat"}
_NOTHING = {"NULL", "null", "\\N", "N/A", "n/a", "-"}  # as exports and people write an empty cell
_FORMULA_ERRORS = {"#N/A", "#REF!", "#NAME?", "#VALUE!", "#NULL!", "#NUM!", "#DIV/0!", "#SPILL!", "#ERROR!"}
_AS_TYPED = str.maketrans({"\u00a0": " ", "\u200b": None, "\u00ad": None, "\ufeff": None})
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')
_DATE_SPELLINGS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def extract(
    text: str, resource: ResourceRef, settings: Settings, producer: str, replace: bool, force: bool
) -> Extracted:
    """Rows about the same edge add up, so each may give one column mapping."""
    file = CsvFile(text, _is_header, "the headings `source` and `destination`", loose_quotes=True)
    headings = file.headings
    fields = [_field(heading) for heading in headings]
    if repeated := [
        heading for heading, field in zip(headings, fields, strict=True) if field and fields.count(field) > 1
    ]:
        raise BadInput(f"the heading {quoted(repeated[0])} is there twice", f"row {file.header_row}")

    sheet = _Sheet(resource, settings)
    pick = itemgetter(*(fields.index(field) if field in fields else -1 for field in _FIELDS))
    for number, cells in file.rows():
        try:
            sheet.add(_as_meant(pick([*cells, ""])))  # the last cell stands for the columns that the file lacks
        except BadInput as error:
            raise BadInput(str(error), f"row {number}") from None

    unknown = [heading for heading, field in zip(headings, fields, strict=True) if heading and not field]
    batch = Batch(producer, (), sheet.edges, Lifetime.PERMANENT, replace=replace, guarded=not force)
    warnings = file.warnings() + [f"the column {quoted(heading)} is not read" for heading in unknown]
    return Extracted([batch], warnings=warnings if sheet.edges else [*warnings, "no row follows the header"])


def _field(heading: str) -> str | None:
    name = re.sub(r"[\W_]", "", heading.lower()).replace("target", "destination")
    name = _OTHER_HEADINGS.get(name) or re.sub(r"(?<=resource)(name|id)$|object(id)?", "", name)
    return name if name in _FIELDS else None


def _is_header(cells: Sequence[str]) -> bool:
    return {"source", "destination"} <= set(map(_field, cells))


def _as_meant(row: Sequence[str]) -> Sequence[str]:
    """Make names that look alike the same: pasted ones have invisible characters, or accents apart from letters."""
    if failed := _FORMULA_ERRORS.intersection(row):
        raise BadInput(f"holds {min(failed)}, the error of a formula")
    if _NOTHING.isdisjoint(row) and "".join(row).isascii():
        return row  # as nearly all are, and a file may have millions
    return ["" if cell in _NOTHING else _composed(cell) for cell in row]


def _composed(cell: str) -> str:
    return cell if mcon.looks_like_mcon(cell) else unicodedata.normalize("NFC", cell.translate(_AS_TYPED))


class _Sheet:
    def __init__(self, resource: ResourceRef, settings: Settings) -> None:
        self.edges: list[EdgeWrite] = []
        self._resource = resource
        self._settings = settings
        self._refs: dict[tuple[str, str], dict[str, NodeRef]] = {}
        self._resources = {"": resource}
        self._mappings: dict[tuple[NodeRef, NodeRef, EdgeType], list[ColumnMapping]] = {}

    def add(self, row: Sequence[str]) -> None:
        source, source_type, source_resource, source_column, *rest = row
        target, target_type, target_resource, target_column, resource, edge_type, expiry = rest
        key = (
            self._ref("source", source, source_type, source_resource or resource),
            self._ref("destination", target, target_type, target_resource or resource),
            _edge_type(edge_type) if edge_type else EdgeType.IS_DOWNSTREAM,
        )
        expire_at = _expiry(expiry) if expiry else None
        if target_column and not source_column:
            raise BadInput("is empty, though destination_column is not", "source_column")
        mappings = None
        if source_column:
            mapping = ColumnMapping.of(source_column, target_column or None)
            EdgeWrite(*key, columns=[mapping]).check(self._settings, set(key[:2]))
            mappings = self._mappings.setdefault(key, [])
            mappings.append(mapping)
            if len(mappings) > 1 and expire_at is None:
                return  # the edge's first row holds this very list
        self.edges.append(EdgeWrite(*key, expire_at, mappings))

    def _ref(self, side: str, name: str, kind: str, resource: str) -> NodeRef:
        known = self._refs.get((kind, resource)) or self._refs.setdefault((kind, resource), {})
        ref = known.get(name)
        if ref is None:
            try:
                ref = known[name] = self._new_ref(name, kind, resource)
            except BadInput as error:
                raise BadInput(
                    error.cause, side if error.field in ("", "objectId") else f"{side} {error.field}"
                ) from None
        return ref

    def _new_ref(self, name: str, kind: str, resource: str) -> NodeRef:
        if "\n" in name or "\r" in name:
            raise BadInput("runs over several lines, perhaps for an unclosed quote")
        kind = unicodedata.normalize("NFKC", kind)
        if kind and not (kind[0].isalnum() and kind[-1].isalnum()):
            raise BadInput(f"{quoted(kind)} has stray punctuation", "type")
        if mcon.looks_like_mcon(name):
            _, resource, kind, name = mcon.parse(name, "")
        elif not kind or kind.lower() in mcon.RELATION_TYPES:
            name = name if ":" in name else TableName.parse(unquoted(name.translate(_STRAIGHT_QUOTES))).object_id
        if resource not in self._resources:
            self._resources[resource] = ResourceRef.parse(resource)
        ref = NodeRef.of(self._resources[resource], kind or "table", name)
        ref.check(self._settings)
        return ref


@lru_cache(maxsize=1024)
def _expiry(text: str) -> int:
    """Spreadsheets rewrite dates as their locale does. One that can be read only one way is taken."""
    readings = set()
    for spelling in _DATE_SPELLINGS:
        with suppress(ValueError):
            readings.add(datetime.strptime(re.sub(r"[\s/.,-]+", " ", text), spelling).replace(tzinfo=UTC))
    if len(readings) > 1:
        raise BadInput(f"{quoted(text)} may have the day or the month first; write it as 2030-01-31", "expire_at")
    return from_datetime(readings.pop()) if readings else parse_time(text, "expire_at")


def _edge_type(name: str) -> EdgeType:
    try:
        return EdgeType[name.upper().replace(" ", "_")]
    except KeyError:
        raise BadInput(f"{quoted(name)} is not one of {', '.join(EdgeType.__members__)}", "edge_type") from None
