"""What dbt must build after the merge to leave a working warehouse, and in which commands."""

from collections.abc import Collection, Sequence

from lineage_gql.check.dbt import edits
from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.dbt.versions import PullRequest, is_built
from lineage_gql.check.verdict import RebuildStep
from lineage_gql.importers.dbt import building
from lineage_gql.importers.dbt.artifacts import Entry

_DROP_WITH_CASCADE = ("postgres", "redshift", "alloydb", "greenplum", "timescaledb", "materialize", "risingwave")


def to_rebuild(pr: PullRequest, hit: Collection[str]) -> list[Entry]:
    """Return what is changed or hit, and what would not work after only that was built, in dbt's order."""
    chosen: dict[str, Entry] = {}
    left_behind = {key for key, effects in pr.effects.items() if effects.gone}  # so their readers point at nothing
    replaced: set[str] = set()  # the relations that are dropped and made again
    for entry in pr.in_order:
        key, parents = entry.unique_id, pr.reads[entry.unique_id]
        is_relay = entry.is_ephemeral or entry.resource_type == "source"  # its readers read its parents
        is_dropped = not replaced.isdisjoint(parents) and (is_relay or _falls_with_parent(pr, entry))
        is_repointed = not left_behind.isdisjoint(parents)
        is_mended = any(parent in chosen for parent in parents) and _is_rewritten(pr, entry)
        if key in hit or is_dropped or is_repointed or is_mended:
            chosen[key] = entry
            if is_dropped or not (is_relay or _keeps_table(pr, entry)):
                replaced.add(key)
            if is_relay and is_repointed:
                left_behind.add(key)
    built = (entry for entry in chosen.values() if is_built(entry) or entry.resource_type == "function")
    return [entry for entry in built if entry.unique_id in hit or not entry.is_ephemeral]


def _falls_with_parent(pr: PullRequest, entry: Entry) -> bool:
    """Say whether a view goes with the relation that it reads, or holds on to the columns that this had."""
    if entry.materialized not in ("view", "materialized_view"):
        return False
    effects = pr.effects.get(entry.unique_id, Effects())
    cascades = pr.artifacts.manifest.metadata.adapter_type in _DROP_WITH_CASCADE
    return cascades or bool(effects.reshaped or effects.retyped)


def _is_rewritten(pr: PullRequest, entry: Entry) -> bool:
    old = pr.old(entry)
    return bool(old and old.has_sql and entry.has_sql and edits.is_rewritten(pr, old, entry))


def _keeps_table(pr: PullRequest, entry: Entry) -> bool:
    """Say whether dbt fills an entry's table in place, and drops none of its columns."""
    old, effects = pr.old(entry), pr.effects.get(entry.unique_id, Effects())
    is_kept = (
        entry.materialized in ("incremental", "seed", "snapshot") and old and old.materialized == entry.materialized
    )
    is_altered = entry.config.get("on_schema_change") == "sync_all_columns" and (effects.lost or effects.retyped)
    return bool(is_kept) and not (is_altered or needs_full_refresh(pr, entry) or entry.config.get("full_refresh"))


def needs_full_refresh(pr: PullRequest, entry: Entry) -> bool:
    return pr.effects.get(entry.unique_id, Effects()).needs_full_refresh


def steps(pr: PullRequest, entries: Sequence[Entry]) -> list[RebuildStep]:
    """Split a build into commands, so that `--full-refresh` reaches no incremental model that can do without."""
    return min((_alternating(pr, entries, first) for first in (False, True)), key=len)


def _alternating(pr: PullRequest, entries: Sequence[Entry], refreshes_first: bool) -> list[RebuildStep]:
    """Put each entry in the earliest step that suits it and is not before a parent's."""
    chosen, places = {entry.unique_id for entry in entries}, dict[str, int]()
    names: dict[int, list[str]] = {}

    def refreshes(place: int) -> bool:
        return refreshes_first == (place % 2 == 0)

    for entry in pr.in_order:
        place = max((places.get(parent, 0) for parent in pr.reads[entry.unique_id]), default=0)
        if entry.unique_id in chosen:
            must = needs_full_refresh(pr, entry)
            minds = must or entry.materialized in building.KEEP_THEIR_SHAPE  # the flag means nothing to the others
            place += minds and must != refreshes(place)
            names.setdefault(place, []).append(entry.versioned_name)
        places[entry.unique_id] = place
    return [RebuildStep(names[place], refreshes(place)) for place in sorted(names)]
