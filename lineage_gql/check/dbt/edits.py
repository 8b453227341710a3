"""What a pull request itself changes in one model, seed or snapshot, and what the model inherits through a *."""

from collections.abc import Iterator

from lineage_gql.check.dbt import texts
from lineage_gql.check.dbt.comparison import Comparison
from lineage_gql.check.dbt.differences import Difference, differences
from lineage_gql.check.verdict import ChangeKind
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.records import settings_of

# Each of these is compared by itself, or changes only how a table is brought up to date with its SQL.
_SETTINGS_APART = {
    "alias",
    "database",
    "schema",
    "target_database",
    "target_schema",
    "materialized",
    "on_schema_change",
}


def outward_differences(comparison: Comparison, old: Entry, entry: Entry) -> Iterator[Difference]:
    """Compare all but the code: the name, the place, the materialization and the settings."""
    relation = comparison.relation(entry)
    if old.unique_id != entry.unique_id:
        yield Difference(ChangeKind.RENAMED, detail=entry.versioned_name)
    elif old.relation and relation and old.relation != relation:
        yield Difference(ChangeKind.MOVED, detail=relation.dotted)
    if old.materialized != entry.materialized:
        yield Difference(ChangeKind.MATERIALIZATION_CHANGED, detail=entry.materialized)
    before, after = settings_of(old), settings_of(entry)
    if names := sorted(name for name in {*before, *after} - _SETTINGS_APART if before.get(name) != after.get(name)):
        yield Difference(ChangeKind.UNKNOWN, detail=f"its settings changed: {', '.join(names)}")


def content_differences(comparison: Comparison, old: Entry, entry: Entry) -> Iterator[Difference]:
    """Compare a seed or a Python model, which has no SQL to say how it changed."""
    if not (old.checksum or entry.checksum or old.content_digest or entry.content_digest):
        return  # no dbt wrote these manifests, and they state no content to compare
    if "invocation" in old.checksum and old.checksum == entry.checksum:
        return
    if not (old.content_digest and entry.content_digest):
        yield Difference(ChangeKind.UNKNOWN, detail="dbt keeps no checksum of its content")
    elif old.content_digest != entry.content_digest:
        yield Difference(ChangeKind.WHOLLY_CHANGED)
        before, after = comparison.before(entry), comparison.after(entry)
        if before.names and after.names:
            yield from differences(before._replace(rows=None), after._replace(rows=None))


def is_rewritten(comparison: Comparison, old: Entry, entry: Entry) -> bool:
    """Say whether a model's code may differ, which is all that can be told without parsing it."""
    if not (old.compiled_code or entry.compiled_code):
        return not _has_same_template(comparison, old, entry)
    if texts.incremental_branch(old) != texts.incremental_branch(entry):
        return True
    if (old.compiled_code, old.depends_on.nodes) == (entry.compiled_code, entry.depends_on.nodes):
        return False
    return texts.portable_sql(old, comparison.base.definitions) != texts.portable_sql(
        entry, comparison.head.definitions
    )


def only_inherits(comparison: Comparison, old: Entry, entry: Entry) -> bool:
    """Say whether a model's own logic stands, so that whatever differs comes from its sources."""
    before = comparison.base.definitions.own_logic(old)
    after = (comparison.head.definitions.own_logic(entry, follows_renames) for follows_renames in (False, True))
    is_same_logic = before is not None and before in after
    return is_same_logic and texts.incremental_branch(old) == texts.incremental_branch(entry)


def logic_differences(comparison: Comparison, old: Entry, entry: Entry) -> list[Difference]:
    """Compare what two versions of a model compute."""
    before, after = comparison.before(entry), comparison.after(entry)
    if fault := after.fault or before.fault:
        tokens = texts.sql_tokens(old, comparison.base.definitions)
        is_same = tokens and tokens == texts.sql_tokens(entry, comparison.head.definitions)
        found = [] if is_same else [Difference(ChangeKind.UNKNOWN, detail=fault)]
    else:
        listed = [column.name.lower() for column in comparison.base.definitions.listed(old)]
        found = list(differences(before, after, listed))
    return _with_incremental_branch(comparison, old, entry, found)


def _with_incremental_branch(
    comparison: Comparison, old: Entry, entry: Entry, found: list[Difference]
) -> list[Difference]:
    """Allow for `is_incremental()`, which is false in a pull request's own, empty schema."""
    if texts.reads_itself(old) and texts.reads_itself(entry):
        return found
    if texts.incremental_branch(old) != texts.incremental_branch(entry):
        return [
            *found,
            Difference(ChangeKind.UNKNOWN, detail="its is_incremental() branch changed, and is not compiled"),
        ]
    is_compiled_differently = (
        texts.reads_itself(old) != texts.reads_itself(entry) and entry.hides_code and entry.raw_code
    )
    if is_compiled_differently and _has_same_template(comparison, old, entry):
        return [difference for difference in found if difference.kind is not ChangeKind.ROW_LOGIC_CHANGED]
    return found


def lacks_branch_of_base(comparison: Comparison, old: Entry, entry: Entry) -> bool:
    """Say whether the same code was compiled with its `is_incremental()` branch only in the base."""
    is_left_out = texts.reads_itself(old) and not texts.reads_itself(entry)
    return is_left_out and bool(entry.raw_code) and _has_same_template(comparison, old, entry)


def _has_same_template(comparison: Comparison, old: Entry, entry: Entry) -> bool:
    has_same_macros = comparison.base.macros_digest(old) == comparison.head.macros_digest(entry)
    return has_same_macros and texts.template_words(old.raw_code) == texts.template_words(entry.raw_code)
