"""Compare a project's head with its base, and judge every entry that the difference can reach."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from lineage_gql.ingest.dbt import describing
from lineage_gql.ingest.dbt.artifacts import Entry
from lineage_gql.ingest.dbt.project import identity_of
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.kinds import ChangeType
from lineage_gql.review.dbt import reads
from lineage_gql.review.dbt.comparison import Comparison, is_built
from lineage_gql.review.dbt.data_tests import judge_tests
from lineage_gql.review.dbt.fates import Causes, CausesByColumn, Fate, Rating
from lineage_gql.review.dbt.judging import Judge, Parent
from lineage_gql.review.dbt.shortcut import passes_by
from lineage_gql.review.dbt.versions import Artifacts, Version
from lineage_gql.review.dbt.warnings import warnings_on
from lineage_gql.review.verdict import Change, ChangeKind, HitAsset, Question, Verdict


class Review:
    def __init__(self, base: Version, head: Artifacts) -> None:
        self._comparison = Comparison(base, head)
        self._by_name = reads.declared_reads(self._comparison)
        self._judge_all()
        # Which names are worth looking for in the SQL is known only once the fates are.
        while found := [pair for pair in reads.undeclared_reads(self._comparison) if not self._reads(*pair)]:
            for reader, table in found:
                self._by_name.setdefault(reader, []).append(table)
            self._comparison = Comparison(base, head)
            self._judge_all()
        changes = [change for fate in self._comparison.fates.values() for change in fate.own]
        self._order = {change: place for place, change in enumerate(changes)}

    def verdict(self, mcons: Mapping[str, str]) -> Verdict:
        """Return what is found inside the project. `mcons` has the stored nodes, by the base's unique_id."""
        judged = [(self._comparison.head.entries.get(key), fate) for key, fate in self._comparison.fates.items()]
        kept = [(entry, fate) for entry, fate in judged if entry and entry.resource_type != "source"]
        assets = [self._asset(entry, fate.rating, fate, mcons) for entry, fate in kept if fate.rating]
        cited = {change for asset in assets for change in asset.changes}
        changes = [c for c in self._order if c.kind is not ChangeKind.COLUMNS_REORDERED or c in cited]
        listed = set(changes)
        return replace(
            tests := judge_tests(self._comparison),
            changes=changes,
            assets=sorted(assets, key=lambda asset: asset.severity),
            warnings=[*warnings_on(self._comparison), *tests.warnings],
            rebuild=[e.name for e, fate in kept if is_built(e) and (fate.rating or listed.intersection(fate.own))],
        )

    def questions(self, mcons: Mapping[str, str]) -> list[Question]:
        """Return what happens to each of the base's tables, to ask a stored graph who else it hits."""
        return [question for name, fate in self._tables(mcons) for question in self._questions_on(name, fate)]

    def doubts(self, mcons: Mapping[str, str]) -> list[Question]:
        """Return the tables that may be hit, so that whatever reads them may be too."""
        untraced = ((name, fate.untraced) for name, fate in self._tables(mcons) if fate.untraced and not fate.rows)
        return [Question(name, ChangeType.DATA_CHANGE, None, self._in_order(causes)) for name, causes in untraced]

    def judged(self, mcons: Mapping[str, str]) -> list[str]:
        """Name the base's nodes that the project itself has the last word on."""
        own = (
            old for old in self._comparison.base.entries.values() if old.resource_type != "source" and not old.is_stub
        )
        return [name for old in own if (name := _stored_name(old, mcons))]

    def _judge_all(self) -> None:
        comparison = self._comparison
        entries = comparison.head.entries
        parents = {key: [*entry.depends_on.nodes, *self._by_name.get(key, ())] for key, entry in entries.items()}
        in_order = comparison.in_order(parents)
        for entry in in_order:
            if is_built(entry) and comparison.old(entry) is None and comparison.removed:
                comparison.find_former_self(entry)
        comparison.head.definitions.known.clear()  # they were read before any column's former name was known
        for key, old in comparison.removed.items():
            change = comparison.change(old, ChangeKind.REMOVED)
            comparison.fates[key] = Fate(own=[change], gone={change})
        for entry in in_order:
            touched = [self._parent(entry, key) for key in parents[entry.unique_id] if key in comparison.fates]
            touched = [parent for parent in touched if not passes_by(comparison, parent, entry)]
            if entry.resource_type == "source" and touched:
                comparison.fates[entry.unique_id] = self._as_source(entry, touched[0])
            elif fate := Judge(comparison, entry, touched).fate():
                comparison.fates[entry.unique_id] = fate

    def _parent(self, reader: Entry, key: str) -> Parent:
        comparison = self._comparison
        # A dashboard that an exposure describes has the table's name written into it.
        follows_it = (
            key in comparison.head.entries and key in reader.depends_on.nodes and reader.resource_type != "exposure"
        )
        entry = comparison.head.entries.get(key) or comparison.removed[key]
        return Parent(entry, comparison.fates[key], follows_it)

    def _as_source(self, source: Entry, table: Parent) -> Fate:
        """Give a source the fate and the columns of the project's own table that it names."""
        comparison = self._comparison
        is_removed = table.entry.unique_id in comparison.removed
        if is_removed or (table.fate.gone and comparison.relation(source) != comparison.relation(table.entry)):
            return Fate(failing=table.fate.gone)
        if table.fate.reshaped:
            comparison.head.definitions.known[source.unique_id] = comparison.after(table.entry)
        return replace(table.fate, own=[], rating=None, gone=set())

    def _reads(self, reader: str, table: str) -> bool:
        return table in self._by_name.get(reader, ())

    def _asset(self, entry: Entry, rating: Rating, fate: Fate, mcons: Mapping[str, str]) -> HitAsset:
        comparison = self._comparison
        ref, display_name, _ = identity_of(entry, comparison.artifacts.catalog, ResourceRef())
        object_id, old = comparison.object_id(entry), comparison.old(entry)
        through = comparison.head.entries.get(rating.through or "") or comparison.removed.get(rating.through or "")
        return HitAsset(
            object_id=object_id,
            object_type=ref.object_type,
            display_name=display_name or object_id,
            name=display_name or entry.name,
            severity=rating.severity,
            reason=rating.reason,
            changes=self._in_order(rating.causes),
            owners=sorted({contact.owner for contact in describing.owners_of(entry, comparison.artifacts.manifest)}),
            columns=sorted({*fate.lost, *fate.changed}),
            file=entry.original_file_path,
            through=comparison.object_id(through) if through else None,
            mcon=mcons.get(old.unique_id) if old else None,
        )

    def _tables(self, mcons: Mapping[str, str]) -> Iterator[tuple[str, Fate]]:
        comparison = self._comparison
        for key, fate in comparison.fates.items():
            old = comparison.removed.get(key) or comparison.old(comparison.head.entries[key])
            if old and old.resource_type != "source" and not old.is_ephemeral and (name := _stored_name(old, mcons)):
                yield name, fate

    def _questions_on(self, name: str, fate: Fate) -> Iterator[Question]:
        if causes := fate.gone | fate.failing:
            yield Question(name, ChangeType.DELETION, None, self._in_order(causes))
        if fate.rows:
            yield Question(name, ChangeType.DATA_CHANGE, None, self._in_order(fate.rows))
        yield from self._by_cause(name, ChangeType.DELETION, fate.lost)
        yield from self._by_cause(
            name, ChangeType.SCHEMA_CHANGE, {c: fate.retyped[c] for c in sorted(fate.across_families)}
        )
        yield from self._by_cause(name, ChangeType.DATA_CHANGE, fate.changed)

    def _by_cause(self, name: str, change_type: ChangeType, by_column: CausesByColumn) -> Iterator[Question]:
        columns: dict[frozenset[Change], list[str]] = {}
        for column, causes in by_column.items():
            columns.setdefault(frozenset(causes), []).append(column)
        return (Question(name, change_type, names, self._in_order(set(causes))) for causes, names in columns.items())

    def _in_order(self, causes: Causes) -> list[Change]:
        return sorted(causes, key=self._order.__getitem__)


def _stored_name(old: Entry, mcons: Mapping[str, str]) -> str | None:
    """Return what a stored graph finds an entry by. One with no import of the project may still know its tables."""
    return mcons.get(old.unique_id) or (old.relation.dotted if old.relation else None)
