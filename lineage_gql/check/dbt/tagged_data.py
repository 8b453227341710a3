"""The tags and tests that a pull request removes from a dbt project, and where it newly sends tagged data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from lineage_gql.check.dbt import failures
from lineage_gql.check.dbt.versions import SEMANTIC_TYPES, PullRequest, Version
from lineage_gql.check.tagged_data import Carried, Held, Inputs, Reader, add, note_new_flows, passed_on
from lineage_gql.check.verdict import Change, ChangeKind, Obstacle, Verdict
from lineage_gql.graph.walk import parents_first
from lineage_gql.importers.dbt import describing
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.guards import Guards
from lineage_gql.model.entities import ANY_COLUMN
from lineage_gql.model.kinds import FlowKind
from lineage_gql.model.names import TableName
from lineage_gql.model.tags import tags_of
from lineage_gql.sql.query.relation import is_made_up

_NONE = Guards([], [])


class TaggedData:
    def __init__(self, pr: PullRequest, wanted: Sequence[str]) -> None:
        self._pr = pr
        self._wanted = wanted
        self._traced: dict[tuple[int, str], Inputs] = {}
        touched = {key for key, effects in pr.effects.items() if effects.own or effects.reshaped}
        touched |= {
            key
            for key, entry in pr.head.entries.items()
            if entry.resource_type == "exposure" and self._is_rewired(entry)
        }
        self._touched = [
            entry for entry in pr.in_order if entry.unique_id in touched and entry.resource_type != "source"
        ]

    @cached_property
    def to_look_up(self) -> dict[str, Entry | None]:
        """Return the tables whose tags a stored graph should add: the edited ones and their sources, by objectId."""
        pr, found = self._pr, dict[str, Entry | None]()
        for entry in self._touched:
            old = pr.old(entry)
            found |= {pr.object_id(parent): pr.old(parent) for parent in [entry, *self._parents(entry)]}
            found |= {_base_id(parent): parent for parent in pr.base.definitions.tables.parents(old)} if old else {}
            if entry.unique_id in pr.effects and pr.effects[entry.unique_id].own:  # it may read a table without ref()
                found = dict.fromkeys(self._inputs(pr.head, entry).mappings) | found
        return found

    @property
    def seen(self) -> set[str]:
        """Return the tags that either version gives a column."""
        guards = [*self._pr.base.guards().values(), *self._pr.head.guards().values()] if self._wanted else []
        return {tag for one in guards for column, tags in self._tags(one).items() if column for tag in tags}

    def add_to(self, verdict: Verdict, in_graph: Mapping[str, Carried]) -> None:
        verdict.changes += self._removals()
        if self._wanted and self._pr.base.entries and not self._pr.base.guards():
            reason = "the last import is too old to show which tags are removed; import the base again"
            verdict.unjudged.append(Obstacle(reason))
        if self._touched and any((known := self._known(in_graph)).values()):
            note_new_flows(verdict, known, self._readers())

    def _removals(self) -> Iterator[Change]:
        pr, base, head = self._pr, self._pr.base.guards(), self._pr.head.guards()
        for key, entry in pr.head.entries.items():
            if (old := pr.old(entry)) is None or (was := base.get(old.unique_id, _NONE)) in (_NONE, head[key]):
                continue
            lost = pr.effects[key].lost if key in pr.effects else {}
            renames = self._renames(entry)
            tags, tests = self._tags(head[key]), Counter(head[key].tests)
            for column, had in self._tags(was).items():
                if column in renames or column not in lost:  # what guards a removed column goes with it
                    for tag in sorted(had - tags.get(renames.get(column, column), set())):
                        yield pr.change(entry, ChangeKind.TAG_REMOVED, column or None, tag)
            for column, name in was.tests:
                tests[renames.get(column, column), name] -= 1
                if tests[renames.get(column, column), name] == -1 and (column in renames or column not in lost):
                    yield pr.change(entry, ChangeKind.TEST_REMOVED, column or None, name)

    def _renames(self, entry: Entry) -> dict[str, str]:
        return {old: new for new, old in self._pr.head.definitions.former_names.get(entry.unique_id, {}).items()}

    def _tags(self, guards: Guards) -> dict[str, set[str]]:
        return {column.name: {tag.lower() for tag in tags_of(column, self._wanted)} for column in guards.tagged}

    def _known(self, in_graph: Mapping[str, Carried]) -> dict[str, Carried]:
        """Return what the base's tables hold. A tag that only the head gives counts too, since the data was there."""
        pr, tables = self._pr, self._pr.base.definitions.tables
        known: dict[str, Carried] = defaultdict(dict)
        for key, entry in pr.head.entries.items():
            if not pr.old(entry):
                add(known[pr.object_id(entry)], self._own(entry, pr.head.guards()[key]))
        starts = [old.unique_id for old in self.to_look_up.values() if old]
        parents = {key: [parent.unique_id for parent in tables.parents(old)] for key, old in pr.base.entries.items()}
        for old in map(pr.base.entries.__getitem__, reversed(parents_first(starts, parents))):
            own = known[_base_id(old)]
            if any(known.get(_base_id(parent)) for parent in tables.parents(old)):
                add(own, passed_on(self._inputs(pr.base, old), _type_of(old), known))
            add(own, self._own(old, pr.base.guards().get(old.unique_id, _NONE), own))
            add(own, self._own(old, pr.head.guards().get(pr.head_key(old.unique_id), _NONE), own))
            add(own, _unheard_of(in_graph.get(_base_id(old), {}), own))
        for key, carried in in_graph.items():
            add(known[key], _unheard_of(carried, known[key]))
        return known

    def _own(self, entry: Entry, guards: Guards, inherited: Carried | None = None) -> Carried:
        tags = self._tags(guards)
        own = {Held(c, tag, f"{entry.name}.{c}"): FlowKind.COPY for c in tags if c for tag in tags[c]}
        return _unheard_of(own, inherited or {})

    def _readers(self) -> Iterator[Reader]:
        pr, touched = self._pr, {entry.unique_id for entry in self._touched}
        for entry in pr.in_order:
            if entry.resource_type in ("source", "function", *SEMANTIC_TYPES):
                continue
            old, is_edited = pr.old(entry), entry.unique_id in touched
            after = partial(self._inputs, pr.head, entry)
            sources = {pr.object_id(parent) for parent in self._parents(entry)}
            yield Reader(
                pr.object_id(entry),
                _type_of(entry),
                entry.versioned_name,
                {*sources, *self._traced.get((id(pr.head), entry.unique_id), Inputs({})).mappings},
                after,
                before=partial(self._inputs, pr.base, old) if old else lambda: Inputs({}),
                is_edited=is_edited,
                owners=sorted({contact.owner for contact in describing.owners_of(entry, pr.artifacts.manifest)}),
                file=entry.original_file_path,
            )

    def _parents(self, entry: Entry) -> list[Entry]:
        return [self._pr.head.entries[key] for key in self._pr.reads[entry.unique_id] if key in self._pr.head.entries]

    def _is_rewired(self, exposure: Entry) -> bool:
        old = self._pr.old(exposure)
        return old is None or not set(exposure.depends_on.nodes) <= set(map(self._pr.head_key, old.depends_on.nodes))

    def _inputs(self, version: Version, entry: Entry) -> Inputs:
        if (cached := self._traced.get((id(version), entry.unique_id))) is None:
            cached = self._traced[id(version), entry.unique_id] = self._trace(version, entry)
        return cached

    def _trace(self, version: Version, entry: Entry) -> Inputs:
        name = self._pr.object_id if version is self._pr.head else _base_id
        parents = {parent.node_key: name(parent) for parent in version.definitions.tables.parents(entry)}
        if not entry.has_sql:
            return Inputs({}, list(parents.values()))
        lineage = failures.lineage_of(entry, version.definitions)
        mappings = {
            parents.get(key) or (key.object_id if isinstance(key, TableName) else key): found
            for key, found in lineage.mappings.items()
        }
        # A column that has no name that we know has no mapping of its own either.
        names = {column.name for column in version.definitions.of(entry).columns}
        made = {mapping.destination_column for found in mappings.values() for mapping in found}
        is_unsure = lineage.fault or any(map(is_made_up, names)) or ANY_COLUMN in names - made
        return Inputs(mappings, [*parents.values(), *mappings] if is_unsure else ())


def _unheard_of(more: Carried, carried: Carried) -> Carried:
    """Leave out a tag that a column is already known to hold the value of, so that its data keeps one origin."""
    heard = {held[:2] for held, kind in carried.items() if kind in (FlowKind.COPY, FlowKind.EXPRESSION)}
    return {held: kind for held, kind in more.items() if held[:2] not in heard}


def _base_id(old: Entry) -> str:
    return old.relation.object_id if old.relation else old.unique_id


def _type_of(entry: Entry) -> str:
    return "exposure" if entry.resource_type == "exposure" else "table"
