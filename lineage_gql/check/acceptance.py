"""Accepting a deliberate break: which change a name means, and which names would let a change pass.

`orders.total` means what happens to that column. `orders` means what happens to the table as a whole, and never to one
of its columns. A file's path means those of its statements that were not judged and that name no table.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from lineage_gql.check.verdict import Change, Verdict
from lineage_gql.errors import BadInput, did_you_mean, quoted, some_of
from lineage_gql.model.kinds import Severity
from lineage_gql.model.names import TableName, name_parts, unquoted


class _Subject(NamedTuple):
    """What one name stands for: a table or one of its columns."""

    asset: str
    column: str | None


def at_the_gate(verdict: Verdict, fail_on: Severity | None, accept: Iterable[str] = ()) -> Verdict:
    """Return the verdict under --fail-on and --accept. Nothing leaves it: what is accepted is only marked."""
    gated = replace(verdict, fail_on=fail_on, warnings=list(verdict.warnings), accepted=set(), accepted_files=set())
    names = _Names(verdict.changes)
    files = [entry.file for entry in verdict.unjudged if entry.file and not entry.changes]
    for name in dict.fromkeys(name.strip() for name in accept):
        if changes := names.changes_meant(name):
            gated.accepted.update(changes)
        elif name in files:
            gated.accepted_files.add(name)
        else:
            near = names.suggest(name, files)
            gated.warnings.append(f"--accept {quoted(name)} matches no change, so it accepts nothing{near}")
    if fail_on is not None or gated.fail_on_tags:
        gated.to_accept = _needed_to_pass(gated, fail_on, names)
    return gated


def _needed_to_pass(verdict: Verdict, fail_on: Severity | None, names: "_Names") -> list[str]:
    unjudged = verdict.open_unjudged
    stopping = {change for entry in unjudged for change in entry.changes}
    for breach in verdict.tag_breaches:
        stopping.update([breach] if isinstance(breach, Change) else breach.changes)
    stopping.update(change for test in verdict.tests for change in test.changes if fail_on is not None)
    for asset in verdict.assets:
        if fail_on is not None and asset.severity <= fail_on:
            stopping.update(change for change in asset.changes if asset.severity_from(change) <= fail_on)
    # Accepting what would be refused does not help, so it is not offered.
    stopping -= verdict.accepted.union(*(entry.changes for entry in verdict.refusals))
    needed = [names.name_of(change) for change in verdict.changes if change in stopping]
    return list(dict.fromkeys([*needed, *(entry.file for entry in unjudged if entry.file and not entry.changes)]))


class _Names:
    """The names of some changes. An exact spelling comes before one that is shorter, quoted or in another case."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes: dict[_Subject, list[Change]] = defaultdict(list)
        self._exact: dict[str, set[_Subject]] = defaultdict(set)
        self._loose: dict[tuple[str, ...], set[_Subject]] = defaultdict(set)
        for change in changes:
            subject = _Subject(change.asset, change.column)
            self._changes[subject].append(change)
            for spelling in _spellings(change):
                self._exact[spelling].add(subject)
            column = _parts(change.column) if change.column else ()
            table = _parts(change.asset)
            for ending in (_parts(change.name), *(table[start:] for start in range(len(table)))):
                self._loose[*ending, *column].add(subject)

    def changes_meant(self, name: str) -> list[Change]:
        subjects = self._exact.get(name) or self._exact.get(unquoted(name)) or self._loose.get(_parts(name), set())
        if len(subjects) > 1:
            meant = sorted(self.name_of(self._changes[subject][0]) for subject in subjects)
            raise BadInput(f"{quoted(name)} is ambiguous; write one of {some_of(meant)}", "--accept")
        return [change for subject in subjects for change in self._changes[subject]]

    def name_of(self, change: Change) -> str:
        """Return the plainest name that means this change and no other's table or column."""
        *plainer, fully_quoted = _spellings(change)
        return next((spelling for spelling in plainer if len(self._exact[spelling]) == 1), fully_quoted)

    def suggest(self, name: str, files: Sequence[str]) -> str:
        tables = {subject.asset for subject in self._changes}
        meant = {asset for asset in tables if _parts(asset)[-len(_parts(name)) :] == _parts(name)}
        firsts = [changes[0] for changes in self._changes.values()]
        if columns := [self.name_of(change) for change in firsts if change.asset in meant or change.name == name]:
            return f"; a table's name does not cover its columns, so write {some_of(columns)}"
        # A short name is compared with short names, or the database and schema would count against it.
        length = len(_parts(name))
        known = [".".join(self.name_of(change).split(".")[-max(length, 2) :]) for change in firsts]
        return did_you_mean(name, dict.fromkeys([*known, *files]))


def _spellings(change: Change) -> list[str]:
    tables = [change.name, TableName.parse(change.asset).dotted, change.asset]
    if not change.column:
        return [*tables, f'"{change.asset}"']
    return [*(f"{table}.{change.column}" for table in tables), f'"{change.asset}"."{change.column}"']


def _parts(name: str) -> tuple[str, ...]:
    return tuple(name_parts(unquoted(name)))
