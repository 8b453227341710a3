"""What a review of a project cannot vouch for."""

from collections.abc import Iterator

from lineage_gql.check.dbt.comparison import Comparison, is_built
from lineage_gql.check.verdict import ChangeKind

_NOT_COMPARED = (ChangeKind.UNKNOWN, ChangeKind.WHOLLY_CHANGED)


def warnings_on(comparison: Comparison) -> Iterator[str]:
    if doubt := comparison.artifacts.manifest.metadata.dialect_doubt:
        yield doubt
    yield from (f"{key}: not read: {cause}" for key, cause in comparison.past_limit.items())
    yield from _of_unknown_columns(comparison)
    yield from _of_exposures(comparison)
    yield from _of_access(comparison)
    broken = {key for key, fate in comparison.fates.items() if fate.breaks}
    unlisted = (entry for key, entry in comparison.head.entries.items() if key not in comparison.fates)
    if any(broken.intersection(entry.depends_on.nodes) for entry in unlisted):
        yield "dbt skips all that lies below a failing model, so more goes stale than is listed"


def _of_unknown_columns(comparison: Comparison) -> Iterator[str]:
    for key, fate in comparison.fates.items():
        if any(change.kind in _NOT_COMPARED for change in fate.own):
            entry = comparison.head.entries[key]
            is_shown = entry.has_sql or key in comparison.artifacts.seed_headers
            if not (is_shown and comparison.after(entry).names):
                yield f"the columns of {entry.name} could not be compared, so what reads it may also break"
            elif comparison.old(entry) and not comparison.before(entry).names:
                yield f"the base's columns of {entry.name} are not known, so readers outside the project may break"


def _of_access(comparison: Comparison) -> Iterator[str]:
    for entry in comparison.head.entries.values():
        if (old := comparison.old(entry)) and is_built(entry) and old.access == "public" != entry.access:
            yield f"{entry.name} is not public any more, so another dbt project that refs it will not compile"


def _of_exposures(comparison: Comparison) -> Iterator[str]:
    """Name the exposures that let go of a removed model. dbt forces that edit, whether or not the dashboard changed."""
    for key, old in comparison.base.entries.items():
        if old.resource_type == "exposure" and key in comparison.head.entries:
            dropped = [
                parent for parent in old.depends_on.nodes if parent not in comparison.head.entries[key].depends_on.nodes
            ]
            for removed in filter(None, map(comparison.removed.get, dropped)):
                yield f"the exposure {old.name} read {removed.name}, which is removed; make sure that it no longer does"
