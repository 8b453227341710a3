"""Analysing all of a project's models: from memory where nothing has changed, and else on every core."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from lineage_gql.importers.dbt import models
from lineage_gql.importers.dbt.analysis import (
    Analysis,
    Parent,
    Question,
    answer,
    described_as_model,
    described_as_parent,
)
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.importers.dbt.definitions import Definitions
from lineage_gql.importers.dbt.models import ModelLineage
from lineage_gql.model.entities import Column

Track = Callable[[Sequence[Entry]], Iterable[Entry]]  # shows progress over the models
Remembered = Mapping[str, Analysis]  # by the digest of the question


class Begin(Protocol):
    def __call__(self, question: Question, /) -> Callable[[], Analysis]:
        """Begin to answer a question, and return what waits for the answer."""


def when_asked(question: Question) -> Callable[[], Analysis]:
    """Answer in this process, and only once the answer is needed."""
    return lambda: answer(question)


class Analyser:
    """Takes the models' answers in order. A model's question goes out as soon as its parents are read."""

    def __init__(self, definitions: Definitions, adapter: str | None, remembered: Remembered, begin: Begin) -> None:
        self._definitions = definitions
        self._tables = definitions.tables
        self._adapter = adapter
        self._remembered = remembered
        self._begin = begin
        self._places = {key: place for place, key in enumerate(definitions.entries)}
        self._as_parents: dict[str, Parent] = {}
        self._begun: dict[str, tuple[str, Callable[[], Analysis]]] = {}
        self.lineages: dict[str, ModelLineage] = {}
        self.to_remember: dict[str, tuple[str, Analysis]] = {}  # by unique_id, with the question's digest
        self.reused = 0

    def read(self, ordered: Sequence[Entry], track: Track) -> None:
        unread_parents, children = {}, defaultdict(list)
        keys = {model.unique_id for model in ordered}
        for model in self._self_contained(ordered):
            parents = keys.intersection(model.depends_on.nodes)
            unread_parents[model.unique_id] = len(parents)
            for parent in parents:
                children[parent].append(model)
            if not parents:
                self._ask(model)
        for model in track(ordered):
            self.lineages[model.unique_id] = self._take_answer(model) or self._read_in_whole_project(model)
            for child in children[model.unique_id]:
                unread_parents[child.unique_id] -= 1
                if not unread_parents[child.unique_id] and child.unique_id not in self.lineages:
                    self._ask(child)

    def _self_contained(self, ordered: Sequence[Entry]) -> list[Entry]:
        """Leave out the models that meet one table under two entries, whose columns then depend on the order."""
        entries_of = Counter(entry.node_key for entry in self._definitions.entries.values())
        shared = {model.node_key for model in ordered if entries_of[model.node_key] > 1}

        def is_self_contained(model: Entry) -> bool:
            keys = [entry.node_key for entry in (model, *self._tables.parents(model))]
            return shared.isdisjoint(keys) and len(set(keys)) == len(keys)

        return list(filter(is_self_contained, ordered))

    def _ask(self, model: Entry) -> None:
        parents = sorted(self._tables.parents(model), key=lambda parent: self._places[parent.unique_id])
        question = Question(
            self._adapter,
            described_as_model(model),
            [(column.name, column.type) for column in self._tables.catalog.columns(model.unique_id)],
            self._tables.column_names(model),
            list(map(self._as_parent, parents)),
            sum(self._places[parent.unique_id] < self._places[model.unique_id] for parent in parents),
        )
        digest = question.digest()
        known = self._remembered.get(digest)
        self._begun[model.unique_id] = digest, (lambda: known) if known else self._begin(question)

    def _as_parent(self, entry: Entry) -> Parent:
        if entry.unique_id not in self._as_parents:
            names = self._tables.column_names(entry), self._definitions.of(entry).names
            self._as_parents[entry.unique_id] = Parent(described_as_parent(entry), *names)
        return self._as_parents[entry.unique_id]

    def _take_answer(self, model: Entry) -> ModelLineage | None:
        """Teach the project the answer to a model's question, unless its SQL reads an entry without ref()."""
        if model.unique_id not in self._begun:
            return None
        digest, wait = self._begun.pop(model.unique_id)
        analysis = wait()
        if any(self._tables.meant_by(table, model) for table in analysis.outside):
            return None
        self._definitions.known[model.unique_id] = analysis.definition
        if analysis.columns is not None:
            catalogued = {column.name: column for column in self._tables.catalog.columns(model.unique_id)}
            self._tables.learn(model, [catalogued.get(name) or Column(name) for name in analysis.columns])
        if analysis.is_repeatable:
            self.to_remember[model.unique_id] = digest, analysis
        self.reused += digest in self._remembered
        return analysis.lineage

    def _read_in_whole_project(self, model: Entry) -> ModelLineage:
        self._definitions.of(model)  # first, so that the two share one parse
        return models.resolve(model, self._tables)
