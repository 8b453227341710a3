"""A dbt entry's definition as text: its record, and perhaps an analysis that only saves the next import time."""

from collections.abc import Iterable
from itertools import starmap
from typing import Any

import orjson

from lineage_gql.model.entities import Column, Contact, DataTest, Property
from lineage_gql.model.kinds import DataTestKind, FactKind
from lineage_gql.model.runs import Run
from lineage_gql.model.text import parse_json
from lineage_gql.model.validation import Text, adapter, validated

BEFORE_ANALYSIS = " "

_PlainColumn = tuple[str, str | None, str | None]
_TaggedColumn = tuple[Text, Text | None, Text | None, list[Text], list[tuple[Text, Text | None]]]
_SHAPES: dict[FactKind, Any] = {
    FactKind.COLUMNS: list[_PlainColumn | _TaggedColumn],
    FactKind.COLUMN_NOTES: list[_PlainColumn | _TaggedColumn],
    FactKind.COLUMN_TAGS: list[Text],
    FactKind.CONTACT: tuple[Text | None, Text | None],
    FactKind.TESTS: list[tuple[Text, Text, DataTestKind, Text | None, list[Text], bool]],
    FactKind.RUNS: list[Run],
}


def without_analysis(definition: str | None) -> str:
    """Return the part that means something, which is all that history and dumps keep."""
    return (definition or "").partition(BEFORE_ANALYSIS)[0]


def check_value(kind: FactKind, value: str | None) -> None:
    """Refuse a value from a dump that could not be read back."""
    if kind in _SHAPES:
        validated(_SHAPES[kind], parse_json(value or "", f"the value of a {kind.name} fact"))


def columns_json(columns: Iterable[Column]) -> str:
    """Encode columns to store. One with no tags or meta has three fields, as all have that 0.1 stored."""
    return orjson.dumps([_tagged_fields(c) if c.tags or c.meta else c[:3] for c in columns]).decode()


def _tagged_fields(column: Column) -> tuple[object, ...]:
    meta = [(fact.property_name, fact.property_value) for fact in column.meta]
    return column.name, column.type, column.description, column.tags, meta


def may_hold_tagged_columns(stored: str) -> str:
    """Return SQL that rules out most lists with no tags. Only a column that has tags or meta ends in a list."""
    return f"({stored} LIKE '%]],%' OR {stored} LIKE '%]]]')"


def parse_columns(stored: str | None) -> list[Column]:
    return list(starmap(_column, orjson.loads(stored or "[]")))


def parse_column_tags(column: str, stored: str | None) -> Column:
    return Column(column, tags=tuple(orjson.loads(stored or "[]")))


def parse_column_names(stored: str | None) -> list[str]:
    return [fields[0] for fields in orjson.loads(stored or "[]")]  # by position, for a walk reads millions


def _column(
    name: str, kind: str | None, description: str | None, tags: Iterable[str] = (), meta: Iterable[list[str]] = ()
) -> Column:
    return Column(name, kind, description, tuple(tags), tuple(starmap(Property, meta)))


def runs_json(runs: list[Run]) -> str:
    return orjson.dumps(runs, default=tuple).decode()


def parse_runs(stored: str | None) -> list[Run]:
    runs: list[Run] = adapter(list[Run]).validate_json(stored or "[]")
    return runs


def contact_json(contact: Contact) -> str:
    return orjson.dumps([contact.email, contact.slack]).decode()


def parse_contact(owner: str, stored: str | None) -> Contact:
    return Contact(owner, *orjson.loads(stored or "[]"))


def parse_tests(stored: str | None) -> list[DataTest]:
    tests = starmap(DataTest, orjson.loads(stored or "[]"))
    return [test._replace(kind=DataTestKind(test.kind)) for test in tests]
