"""How the code behind a node differs between two versions: a dbt entry's, a view's or a job's."""

import difflib
from collections.abc import Iterator, Sequence

from lineage_gql.errors import BadInput
from lineage_gql.history.timeline import Difference
from lineage_gql.importers.dbt.records import Record, read_record, settings_of
from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.model.kinds import FactKind, LineageChangeKind
from lineage_gql.repository.rows import FactRow
from lineage_gql.sql.comparison import ColumnChange, compare_columns

_MOST_LINES_MATCHED = 5000  # past these, matching lines could take minutes, so the whole stretch is shown as replaced
_LINES_OF_CONTEXT = 3


def logic_differences(before: Sequence[FactRow], after: Sequence[FactRow]) -> Iterator[Difference]:
    """Compare what each producer said with what it says now. A first word, or a last, has nothing to compare with."""
    earlier = {fact.key: fact.value for fact in before}
    for fact in after:
        old, new = earlier.get(fact.key), fact.value
        if not old or not new or old == new:
            continue
        if fact.kind == FactKind.SQL:
            if old.split() != new.split():
                yield _difference("changed its SQL", old, new)
            continue
        try:
            yield from _of_dbt_entry(read_record(old), read_record(new))
        except BadInput:
            yield _difference("changed in a way that cannot be read", "", "")


def _of_dbt_entry(old: Record, new: Record) -> Iterator[Difference]:
    was, now = old.entry, new.entry
    settings = settings_of(was), settings_of(now)
    if changed := sorted(name for name in settings[0] | settings[1] if settings[0].get(name) != settings[1].get(name)):
        yield _difference(f"changed its settings: {', '.join(changed)}", "", "")
    if was.resource_type == "seed" and was.checksum.get("checksum") != now.checksum.get("checksum"):
        yield _difference("changed its data", "", "")
    codes = was.compiled_code or "", now.compiled_code or ""
    if all(codes) and codes[0] != codes[1] and (meaning := _of_compiled_code(old, new, *codes)):
        yield meaning
    elif (was.raw_code or "").split() != (now.raw_code or "").split() and was.raw_code and now.raw_code:
        yield _difference("changed its code", was.raw_code, now.raw_code)
    elif old.macros != new.macros and was.hides_code and now.hides_code:
        yield _difference("calls a macro that changed", "", "")


def _of_compiled_code(old: Record, new: Record, *codes: str) -> Difference | None:
    """Say what an edit does by the query's fingerprints, or return None if it only changes how the SQL is written."""
    was, now = old.definition, new.definition
    if not (was and now and was.rows and now.rows):
        return _difference("changed its SQL", *codes)
    if was.rows != now.rows:
        return _difference("changed which rows it has", *codes)
    before, after = ([column._replace(type=None) for column in side.columns] for side in (was, now))
    found = list(compare_columns(before, after))
    new_names = [detail for kind, _, detail in found if kind is ColumnChange.RENAMED]
    changed = [name for name in (*(difference.column for difference in found), *new_names) if name]
    if ANY_COLUMN in changed:
        return _difference("changed its SQL", *codes)
    if not changed:
        return _difference("changed the order of its columns", *codes) if found else None
    return _difference(f"changed its SQL for {', '.join(changed)}", *codes)._replace(columns=set(changed))


def _difference(summary: str, before: str, after: str) -> Difference:
    return Difference(LineageChangeKind.LOGIC_CHANGED, summary, diff=_diff(before.splitlines(), after.splitlines()))


def _diff(before: list[str], after: list[str]) -> str | None:
    if len(before) + len(after) > _MOST_LINES_MATCHED:
        header = f"@@ -1,{len(before)} +1,{len(after)} @@"
        return "\n".join([header, *(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    lines = list(difflib.unified_diff(before, after, n=_LINES_OF_CONTEXT, lineterm=""))
    return "\n".join(lines[2:]) or None  # the first two name files
