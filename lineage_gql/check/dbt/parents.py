"""What each entry of the head reads, with or without `ref()`, and which of that the pull request touches."""

import string
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise

from lineage_gql.check.dbt import edits, failures, uncompiled
from lineage_gql.check.dbt.effects import Difference, Effects, TouchedParent
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.check.verdict import Change, ChangeKind
from lineage_gql.graph.vocabulary import overlap
from lineage_gql.importers.dbt import jinja
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.model.names import TableName

_PUNCTUATION = string.punctuation.replace("_", "").encode()
_PUNCTUATION_AS_SPACE = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))

ByName = dict[str, list[str]]  # the unique_ids of the project's own tables that each entry reads by their names


def declared_reads(pr: PullRequest) -> ByName:
    """Return the tables of the project that its sources name. Such a source stands for the table."""
    builders = _builders(pr)
    sources = (entry for entry in pr.head.entries.values() if entry.resource_type == "source")
    relations = {source.unique_id: pr.relation(source) for source in sources}
    return {key: [builders[relation]] for key, relation in relations.items() if relation and relation in builders}


def undeclared_reads(pr: PullRequest, known: ByName) -> Iterator[tuple[str, str]]:
    """Yield each further model that spells out the name of a table which the pull request may touch, with the table."""
    if not pr.effects:
        return
    builders = _builders(pr)
    names, readers = defaultdict(set), defaultdict(list)  # `order-items` is looked for by its longest word
    for relation, key in builders.items():
        names[key].add(max(_words(relation.table), key=len, default=b""))
    for key, entry in pr.head.entries.items():
        for parent in (*entry.depends_on.nodes, *known.get(key, ())):
            readers[parent].append(key)
    mentions = _mentions(pr, set(chain(*names.values())))

    past_limit = pr.head.definitions.tables.past_limit  # such a model may read whatever it mentions

    @cache
    def tables_read_by(key: str) -> set[str]:
        model, definitions = pr.head.entries[key], pr.head.definitions
        tables = failures.lineage_of(model, definitions).undeclared
        meant = filter(None, (definitions.meant_by(table, model) for table in tables if table not in builders))
        return {*(builders[table] for table in tables if table in builders), *(entry.unique_id for entry in meant)}

    # All that lies below a find may be touched too. Searching it at once saves a walk for each link of a chain.
    pending, seen = list(pr.effects), set(pr.effects)
    while pending:
        table = pending.pop()
        suspects = {key for name in names[table] for key in mentions[name]} - {table, *readers[table]}
        found = [key for key in sorted(suspects) if table in tables_read_by(key) or key in past_limit]
        yield from ((key, table) for key in found)
        below = found if table in pr.effects else [*found, *readers[table]]
        pending += [key for key in below if key not in seen]
        seen.update(below)


def _mentions(pr: PullRequest, words: set[bytes]) -> dict[bytes, list[str]]:
    """Return the models whose SQL has each word."""
    mentions = defaultdict(list)
    for key, model in pr.head.entries.items():
        for word in words.intersection(_words(model.compiled_code or "")) if model.has_sql else ():
            mentions[word].append(key)
    return mentions


def _words(text: str) -> list[bytes]:
    """Split as bytes, which is far quicker than a pattern, since this reads every model's SQL."""
    return text.lower().encode(errors="replace").translate(_PUNCTUATION_AS_SPACE).split()


def _builders(pr: PullRequest) -> dict[TableName, str]:
    """Return what builds each relation: in the head, or else what built it in the base."""
    builders = {relation: pr.head_key(old.unique_id) for relation, old in pr.base_builders.items()}
    builders |= {relation: entry.unique_id for relation, entry in pr.head_builders.items()}
    return {relation: key for relation, key in builders.items() if relation}


def in_order(pr: PullRequest, parents: dict[str, list[str]]) -> list[Entry]:
    """Return the head's entries, each after its parents. A ring is cut, since one must not upset the whole order."""
    entries, waits_for = pr.head.entries, {key: dict.fromkeys(keys) for key, keys in parents.items()}

    def weakness(link: tuple[str, str]) -> tuple[bool, bool]:
        """Rank first a model's look at its own table through a source, and then a read without ref()."""
        parent, reader = link
        return entries[parent].resource_type == "source", parent not in entries[reader].depends_on.nodes

    while True:
        try:
            return [entries[key] for key in TopologicalSorter(waits_for).static_order() if key in entries]
        except CycleError as error:
            _, ring = error.args
            parent, reader = max(pairwise(ring), key=weakness)
            del waits_for[reader][parent]


def touched_parents(pr: PullRequest, reader: Entry, keys: list[str]) -> list[TouchedParent]:
    """Return those of a reader's parents through which the pull request can reach it."""
    met = (_as_met_by(pr, reader, pr.entry(key)) for key in keys if key in pr.effects)
    return [parent for parent in met if not _cannot_reach(pr, parent, reader)]


def _as_met_by(pr: PullRequest, reader: Entry, parent: Entry) -> TouchedParent:
    if _follows(pr, reader, parent):
        return TouchedParent(parent, pr.effects[parent.unique_id], follows_it=True)
    on_table = effects_on_old_table if reader.resource_type == "exposure" else _effects_on_new_table
    return TouchedParent(parent, on_table(pr, parent), follows_it=False)


def _follows(pr: PullRequest, reader: Entry, parent: Entry) -> bool:
    """Say whether a reader finds its parent wherever that moves, as ref() does."""
    if parent.unique_id in pr.removed or parent.unique_id not in reader.depends_on.nodes:
        return False
    if reader.resource_type != "exposure":
        return True
    # A dashboard that read the table before has the table's name written into it.
    old_reader, old_parent = pr.old(reader), pr.old(parent)
    return not (old_reader and old_parent and old_parent.unique_id in old_reader.depends_on.nodes)


def effects_on_old_table(pr: PullRequest, entry: Entry) -> Effects:
    """Return what becomes of the relation that an entry had in the base."""
    effects, old = pr.effects[entry.unique_id], pr.in_base(entry)
    if effects.gone and old and (heir := pr.head_builders.get(old.relation)):
        return _taken_over(pr, old, heir, effects.own)
    return effects


def _effects_on_new_table(pr: PullRequest, entry: Entry) -> Effects:
    """Return what becomes of the relation that an entry has in the head."""
    effects, old = pr.effects[entry.unique_id], pr.base_builders.get(pr.relation(entry))
    if effects.own and old and old is not pr.in_base(entry):
        return _taken_over(pr, old, entry, effects.own)
    return effects


def _taken_over(pr: PullRequest, old: Entry, heir: Entry, causes: list[Change]) -> Effects:
    """Rate a relation that passes to another model, as an alias does to a model's next version.

    Whoever reads it by its name still finds a table there, with the other model's rows and columns.
    """
    effects = Effects(rows=set(causes))
    before, after = pr.base.definitions.of(old).names, pr.after(heir).names
    if before is None or after is None:
        effects.gone = set(causes)  # nothing shows that it can stand in for the old one
    else:
        for name in sorted({*before} - {*after}):
            effects.take(Difference(ChangeKind.COLUMN_REMOVED, name), causes)
    return effects


def _cannot_reach(pr: PullRequest, parent: TouchedParent, reader: Entry) -> bool:
    """Say whether the reader uses only the columns that it names, as the last import found, and none that changes.

    That spares parsing it, and a shared table has thousands of readers.
    """
    effects, old = parent.effects, pr.old(reader)
    if effects.gone or effects.failing or effects.rows or effects.untraced or not (old and pr.old(parent.entry)):
        return False
    named = pr.base.named_columns.get(old.unique_id, {}).get(parent.entry.unique_id)
    if not named or any(
        overlap(name, column) for column in (*effects.lost, *effects.changed, *effects.retyped) for name in named
    ):
        return False
    own_queries = uncompiled.own_queries(pr, reader)
    if any(jinja.spells(own_queries, column) for column in effects.lost):
        return False
    before, after = pr.before(parent.entry).names, pr.after(parent.entry).names
    if before is None or after is None:
        return False
    sql = (reader.compiled_code or "").lower()
    # One column that it does not use shows that no * of its takes up whatever else the parent has.
    may_take_up_more = set(before) <= set(named) or "natural" in sql
    may_meet_new_name = any(column in sql for column in set(after) - set(before))
    if effects.reshaped and (may_take_up_more or may_meet_new_name):
        return False
    return not edits.is_rewritten(pr, old, reader)
