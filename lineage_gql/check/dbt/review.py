"""Compare a project's head with its base, and put what is found inside the project into a verdict."""

from collections.abc import Iterable, Mapping

from lineage_gql.check.dbt.comparison import is_built
from lineage_gql.check.dbt.data_tests import judge_tests
from lineage_gql.check.dbt.effects import Fate, Rating
from lineage_gql.check.dbt.versions import Artifacts, Version
from lineage_gql.check.dbt.walk import compare
from lineage_gql.check.dbt.warnings import warnings_on
from lineage_gql.check.verdict import Change, ChangeKind, HitAsset, Verdict
from lineage_gql.importers.dbt import describing
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.project import identity_of
from lineage_gql.model.batch import ResourceRef


class Review:
    def __init__(self, base: Version, head: Artifacts) -> None:
        self.comparison = compare(base, head)
        changes = [change for fate in self.comparison.fates.values() for change in fate.own]
        self._places = {change: place for place, change in enumerate(changes)}

    def verdict(self, mcons: Mapping[str, str]) -> Verdict:
        """Return what is found inside the project. `mcons` has the stored nodes, by the base's unique_id."""
        fates = self.comparison.fates
        judged = [
            (entry, fates[entry.unique_id])
            for entry in self.comparison.in_order
            if entry.unique_id in fates and entry.resource_type != "source"
        ]
        assets = [self._asset(entry, fate.rating, fate, mcons) for entry, fate in judged if fate.rating]
        changes = self._changes_to_list(assets)
        listed = set(changes)
        rebuild = [entry for entry, fate in judged if fate.rating or listed.intersection(fate.own)]
        of_tests = judge_tests(self.comparison)
        return Verdict(
            changes=changes,
            assets=sorted(assets, key=lambda asset: asset.severity),
            tests=of_tests.tests,
            warnings=[*warnings_on(self.comparison), *of_tests.warnings],
            truncated=bool(self.comparison.past_limit),
            rebuild=[entry.versioned_name for entry in rebuild if is_built(entry)],
        )

    def in_order(self, causes: Iterable[Change]) -> list[Change]:
        """Sort changes as the verdict lists them."""
        return sorted(causes, key=self._places.__getitem__)

    def _changes_to_list(self, assets: Iterable[HitAsset]) -> list[Change]:
        """Leave out a new order of columns that hits nothing."""
        harmless = {change for change in self._places if change.kind is ChangeKind.COLUMNS_REORDERED}
        for asset in assets if harmless else ():
            harmless.difference_update(asset.changes)
        return [change for change in self._places if change not in harmless]

    def _asset(self, entry: Entry, rating: Rating, fate: Fate, mcons: Mapping[str, str]) -> HitAsset:
        comparison = self.comparison
        ref, display_name, _ = identity_of(entry, comparison.artifacts.catalog, ResourceRef())
        object_id, old = comparison.object_id(entry), comparison.old(entry)
        return HitAsset(
            object_id=object_id,
            object_type=ref.object_type,
            display_name=display_name or object_id,
            name=display_name or entry.versioned_name,
            severity=rating.severity,
            reason=rating.reason,
            changes=self.in_order(rating.causes),
            owners=sorted({contact.owner for contact in describing.owners_of(entry, comparison.artifacts.manifest)}),
            columns=sorted({*fate.lost, *fate.changed}),
            file=entry.original_file_path,
            through=comparison.object_id(comparison.entry(rating.through)) if rating.through else None,
            mcon=mcons.get(old.unique_id) if old else None,
        )
