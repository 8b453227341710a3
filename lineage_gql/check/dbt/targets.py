"""Undo what the pull request's own dbt target does to the head, which is no change to the project.

CI compiles `prod_marts.orders` as `pr_12_marts.orders`, and may write the schema or the run's id into a string.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from lineage_gql.importers.dbt.artifacts import Entry, Metadata
from lineage_gql.model.names import TableName

PLACE_SETTINGS = ("database", "schema", "target_database", "target_schema")
_STRING = re.compile(r"'[\w.]+'")  # one that could name a schema or a relation
# What `invocation_id` and `run_started_at` compile to.
_STAMP = re.compile(r"(?<=')(?:[\da-f]{8}-[\da-f-]{27}|(?P<time>\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d{6}))")


class _Place(NamedTuple):
    database: str | None
    schema: str | None


class _Pair(NamedTuple):
    """One built entry whose settings ask for the same place in both versions."""

    before: _Place
    after: _Place
    asked: tuple[object, ...]
    is_model: bool


class Places:
    """Where the head's relations will stand after the merge, told from how the unchanged models have shifted."""

    def __init__(self, base: Mapping[str, Entry], head: Mapping[str, Entry]) -> None:
        pairs = [
            _Pair(_place(base[key]), _place(entry), _asked(entry), is_model=entry.resource_type == "model")
            for key, entry in head.items()
            if key in base
            and _has_own_relation(entry)
            and _has_own_relation(base[key])
            and _asked(base[key]) == _asked(entry)
            if not entry.deferred
        ]
        self.has_own_target = _has_own_target(pairs)
        destinations: dict[_Place, Counter[_Place]] = defaultdict(Counter)
        for pair in pairs:
            destinations[pair.before][pair.after] += 1
        # Where the pull request's target puts most of what stood in each place.
        self._shifts = {before: max(counts, key=counts.__getitem__) for before, counts in destinations.items()}
        unmoved = [pair for pair in pairs if self._shifts[pair.before] == pair.after]
        # Those with a custom schema come first, since they show how the base names one.
        custom_first = sorted(unmoved, key=lambda pair: not any(pair.asked))
        self._patterns = list(dict.fromkeys((pair.before, pair.after) for pair in custom_first))
        self._origins = {(pair.asked, pair.after): pair.before for pair in unmoved}

    def after_merge(self, entry: Entry, old: Entry | None) -> TableName | None:
        """Return the relation that a head's entry will have. `old` is its counterpart in the base."""
        if entry.relation is None or not self.has_own_target:
            return entry.relation
        return TableName(*self._place_after_merge(entry, old if old and old.relation else None), entry.relation.table)

    def own_names(self) -> set[tuple[str, str]]:
        """Return each name of the pull request's own database or schema, with the base's name that it stands for."""
        names: set[tuple[str | None, str | None]] = set()
        for before, after in self._shifts.items() if self.has_own_target else ():
            names.update(zip(after, before, strict=True))
            if before.schema and after.schema:
                base_words, head_words = _targets(before.schema, after.schema)
                names.add(("_".join(head_words), "_".join(base_words)))
        return {(own, base) for own, base in names if own and base and own != base}

    def _place_after_merge(self, entry: Entry, old: Entry | None) -> _Place:
        place = _place(entry)
        if not _has_own_relation(entry):
            return _place(old) if old and self._explains(_place(old), place) else place
        if old and _asked(old) == _asked(entry) and self._shifts.get(_place(old), place) == place:
            return _place(old)
        return self._origins.get((_asked(entry), place)) or self._without_target(place)

    def _without_target(self, place: _Place) -> _Place:
        """Return a place that the base lacks, with the base's target where the pull request's begins its name."""
        words = (place.schema or "").split("_")
        for before, after in self._patterns:
            if before.schema and after.schema and after.database == place.database:
                base_words, head_words = _targets(before.schema, after.schema)
                if words[: len(head_words)] == head_words and (custom := words[len(head_words) :]):
                    return _Place(before.database, "_".join([*base_words, *custom]))
        return place

    def _explains(self, before: _Place, after: _Place) -> bool:
        """Say whether a source differs only as the models do, as one does that is named after the target."""
        return all(
            old == new or any(_is_renamed_alike(old, new, a[part], b[part]) for a, b in self._shifts.items())
            for part, (old, new) in enumerate(zip(before, after, strict=True))
        )


def _has_own_target(pairs: list[_Pair]) -> bool:
    """Say whether the head was compiled for another database or schema. Models with no custom one show that best."""
    models = [pair for pair in pairs if pair.is_model] or pairs
    witnesses = [pair for pair in models if not any(pair.asked)] or models
    return 2 * sum(pair.before != pair.after for pair in witnesses) > len(witnesses)


def _is_renamed_alike(old: str | None, new: str | None, model_old: str | None, model_new: str | None) -> bool:
    """Say whether two names differ as a model's do, once the suffix of a custom schema is set aside."""
    if not (old and new and model_old and model_new):
        return (old, new) == (model_old, model_new)
    return _targets(old, new) == _targets(model_old, model_new)


def _targets(old: str, new: str) -> tuple[list[str], list[str]]:
    """Drop the ending that two schemas share: `prod_marts` and `pr_12_marts` give [prod] and [pr, 12]."""
    old_words, new_words = old.split("_"), new.split("_")
    while old_words and new_words and old_words[-1] == new_words[-1]:
        del old_words[-1], new_words[-1]
    return old_words, new_words


def _has_own_relation(entry: Entry) -> bool:
    return entry.relation is not None and entry.resource_type != "source" and not entry.is_stub


def _place(entry: Entry) -> _Place:
    assert entry.relation
    return _Place(entry.relation.database, entry.relation.schema)


def _asked(entry: Entry) -> tuple[object, ...]:
    return tuple(str(entry.config.get(name) or "").lower() for name in PLACE_SETTINGS)


def with_base_literals(sql: str, base_sql: str, own_names: Collection[tuple[str, str]]) -> str:
    """Give back the base's spelling to each string that differs from it only by the name of the target."""
    if not own_names:
        return sql
    base_literals = set(_STRING.findall(base_sql))

    def restored(literal: re.Match[str]) -> str:
        text = literal[0]
        if text not in base_literals:
            for own, base in sorted(own_names, key=lambda pair: len(pair[0]), reverse=True):
                text = text.replace(own, base).replace(own.upper(), base.upper())
        return text if text in base_literals else literal[0]

    return _STRING.sub(restored, sql)


def with_base_function(sql: str, function: Entry, old: Entry) -> str:
    """Give back the base's database and schema to each call of a function."""

    def restored(call: re.Match[str]) -> str:
        place = call[1].replace(function.schema_name or "\0", old.schema_name or "")
        return place.replace(function.database or "\0", old.database or "") + call[2]

    name = re.escape(function.alias or function.name)
    return re.sub(rf"""(?<![\w"`.-])((?:[\w"`-]+\.){{1,2}})(["`]?{name}["`]?\s*\()""", restored, sql)


def with_base_stamps(sql: str, base_sql: str, run: Metadata) -> str:
    """Give back the base's value to each string that holds the id or the time of the run that compiled the head."""
    if sql == base_sql or not (stamps := _STAMP.findall(sql)):
        return sql
    base_stamps = [stamp[0] for stamp in _STAMP.finditer(base_sql)]
    if len(stamps) != len(base_stamps):
        return sql
    in_base = iter(base_stamps)

    def restored(stamp: re.Match[str]) -> str:
        base_stamp = next(in_base)
        return base_stamp if stamp[0] == run.invocation_id or _is_near(stamp["time"], run.generated_at) else stamp[0]

    return _STAMP.sub(restored, sql)


def _is_near(time: str | None, other: str | None) -> bool:
    """Say whether two times are within a day, which covers any time zone."""
    try:
        first, second = (datetime.fromisoformat(text or "").replace(tzinfo=None) for text in (time, other))
    except ValueError:
        return False
    return abs(first - second) < timedelta(days=1)
