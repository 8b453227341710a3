"""What the graph has and a scratch database lacks: did the migration drop it, or does something else make it?

Whatever is not taken as dropped stays in the graph, and so is still judged as a reader.
"""

from collections import defaultdict
from collections.abc import Mapping

from lineage_gql.check.stored_graph import StoredGraph, ask_about
from lineage_gql.check.verdict import Change, ChangeKind, Obstacle, Question, Verdict
from lineage_gql.check.warehouse.pairing import Key, LiveObject, Pairing, words
from lineage_gql.errors import some_of
from lineage_gql.importers.warehouse.catalog import NameFilter
from lineage_gql.model.kinds import ChangeType

_ADVICE = "give --base, or leave out what no migration makes with --exclude-schema or --exclude-table"


class Absent:
    def __init__(
        self, pairing: Pairing, base: Mapping[Key, LiveObject] | None, schemas: NameFilter, tables: NameFilter
    ) -> None:
        self._pairing, self._base = pairing, base or {}
        self._live_schemas = {key.schema for key in pairing.live}
        catalogued = {key.schema for key, stored in pairing.stored.items() if any(s.is_from_catalog for s in stored)}
        self._named_by_routines = {word for live in pairing.live.values() if live.bodies for word in words(live.ddl)}
        self.dropped: list[Key] = []
        self._unsure: list[Key] = []
        for key, stored in pairing.missing.items():
            is_left_out = not (schemas.admits(key.schema) and tables.admits(key.short) and tables.admits(key.name))
            is_only_mentioned = key.schema in catalogued and not any(s.has_all_columns or s.ddl for s in stored)
            if base is not None:
                self.dropped += [key] if key in base and not is_left_out else []
            elif not (is_left_out or is_only_mentioned or any(each.is_dbts for each in stored)):
                (self.dropped if self._is_a_migrations_table(key) else self._unsure).append(key)

    def _is_a_migrations_table(self, key: Key) -> bool:
        """Say whether a table lies among the migrations' own, and no job outside the database is known to make it."""
        tables = [each for each in self._pairing.stored[key] if each.kind == "table" and each.has_all_columns]
        is_made_by_a_job = any(each.is_derived for each in tables) and key.name not in self._named_by_routines
        return bool(tables) and key.schema in self._live_schemas and not is_made_by_a_job

    async def judge(self, graph: StoredGraph) -> Verdict:
        """Refuse to pass what may have been dropped, if anything would miss it."""
        verdict, pairing = Verdict(), self._pairing
        groups: dict[str, list[Key]] = defaultdict(list)
        for key in self._unsure:
            groups["" if key.schema in self._live_schemas else key.schema].append(key)
        # The scratch database shows that these do without it: its views, and the tables whose partitions it lacks.
        unharmed = [
            stored.mcon
            for key, live in pairing.live.items()
            if live.reads or " PARTITION BY " in live.ddl
            for stored in pairing.before(key)
        ]
        for schema, keys in groups.items():
            objects = [stored for key in keys for stored in pairing.stored[key] if stored.kind != "trigger"]
            # A schema that only derives from others is an analyst's or a tool's, unless something outside reads it.
            is_apart = schema and all(each.is_derived or each.kind != "table" for each in objects)
            settled = [*unharmed, *(each.mcon for key in self.dropped for each in pairing.stored[key])]
            settled += [each.mcon for key in keys for each in pairing.stored[key] if is_apart or each.kind == "trigger"]
            changes = {each: Change(each.name.object_id, each.name.dotted, ChangeKind.REMOVED) for each in objects}
            questions = [Question(each.mcon, ChangeType.DELETION, None, [change]) for each, change in changes.items()]
            readers: dict[Change, list[str]] = defaultdict(list)
            found = await ask_about(graph, questions, settled)
            for name, causes in [(a.name, a.changes) for a in found.assets] + [
                (t.name, t.changes) for t in found.tests
            ]:
                for change in causes:
                    readers[change].append(name)
            verdict.add(Verdict([c for entry in found.unjudged for c in entry.changes], unjudged=found.unjudged))
            for change, names in readers.items():
                reason = f"the scratch database lacks {change.name}, which {some_of(names)} would miss; {_ADVICE}"
                verdict.add(Verdict(changes=[change], unjudged=[Obstacle(reason, [change])]))
        if self._unsure:
            lacked = some_of([key.short for key in self._unsure])
            verdict.warnings.append(f"the scratch database lacks {lacked}; what it lacks is still judged as a reader")
        verdict.add(self._half_migrated())
        verdict.add(self._unknown_losses())
        return verdict

    def _unknown_losses(self) -> Verdict:
        """Find what the base has and loses, of tables that the graph does not know."""
        verdict = Verdict()
        for key, old in self._base.items():
            if not old.relation or key in self._pairing.stored:
                continue
            changes = [Change(key.short, key.short, ChangeKind.REMOVED)]
            if new := self._pairing.live.get(key):
                lost = [column for column in old.columns if column not in new.columns]
                changes = [Change(key.short, key.short, ChangeKind.COLUMN_REMOVED, column) for column in lost]
            if changes:
                reason = f"the graph does not know {key.short}, so what reads it was not checked"
                verdict.add(Verdict(changes, unjudged=[Obstacle(reason, changes)]))
        return verdict

    def _half_migrated(self) -> Verdict:
        """Refuse a database that lacks most of its tables, even if the graph knows no reader of them."""
        pairing = self._pairing
        gone = [stored.name for key in self.dropped for stored in pairing.stored[key][:1] if stored.kind == "table"]
        kept = [key for key, live in pairing.live.items() if live.is_table and pairing.before(key)]
        if len(gone) <= len(kept):
            return Verdict()
        changes = [Change(name.object_id, name.dotted, ChangeKind.REMOVED) for name in gone]
        reason = f"the scratch database lacks {len(gone)} of {len(gone) + len(kept)} tables; did all migrations run?"
        return Verdict(unjudged=[Obstacle(reason, changes)])
