"""UNION, INTERSECT and EXCEPT."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from sqlglot import exp

from lineage_gql.sql.query.findings import Failure, Findings, counted
from lineage_gql.sql.query.relation import Flow, Relation, either, merged
from lineage_gql.sql.query.scope import Scope


def combined(first: Relation, steps: Iterable[exp.SetOperation], scope: Scope) -> Relation:
    """Return what a chain of set operations makes of its first branch."""
    relation, watcher = first, scope.findings.watcher
    for is_by_name, run in groupby(steps, key=lambda step: bool(step.args.get("by_name"))):
        if is_by_name:
            by_name = list(run)
            relation = _all_by_name(by_name, [relation, *(scope.follow(s.expression, scope) for s in by_name)], scope)
        else:
            stack = _Stack(relation, scope.findings)
            for step in run:
                stack.add(step, scope.follow(step.expression, scope))
            relation = watcher.united(step, stack.result(), stack.sides)
    return relation


class _Stack:
    """Branches whose columns meet by position. Adding one costs its own size, however many came before."""

    def __init__(self, first: Relation, findings: Findings) -> None:
        self.sides = [first]
        self._first = first
        self._findings = findings
        self._rows = set(first.rows)
        self._open_tables = dict.fromkeys(first.open_tables)
        self._flows = [[flow] for _, flow in first.columns]  # what each branch gives to each column
        self._vital_to_all = [flow.vital_origins() for _, flow in first.columns]
        self._unfixed = [first]  # the branches that have not yet met unknown columns
        self._uncompared = set(first.everything())  # the origins that no step has yet compared rows by

    def add(self, step: exp.SetOperation, side: Relation) -> None:
        """Put one more branch under the others."""
        first, is_alike = self._first, self._is_alike(side)
        self.sides.append(side)
        if first.width and side.width and first.width != side.width:
            message = f"unites {counted(first.width)} with {side.width}"
            self._findings.fail(Failure(message, tables=tuple(first.starred | side.starred)))
        self._fix_places(side, is_alike)
        is_unplaced = side.is_open and not is_alike
        given = [side.everything()] * len(self._flows) if is_unplaced else [flow for _, flow in side.columns]
        for flows, flow in zip(self._flows, given, strict=False):
            flows.append(flow)
            self._uncompared.update(flow)
        self._rows |= side.rows
        if first.is_open:
            self._open_tables |= dict.fromkeys(side.open_tables)
            self._uncompared.update(side.any_column or ())
            if not is_alike:  # there is no telling which column each one meets
                self._rows.update(side.everything())
        if _compares_rows(step):
            self._rows |= self._uncompared
            self._uncompared = set()

    def result(self) -> Relation:
        first = self._first
        columns = [(name, merged(flows)) for (name, _), flows in zip(first.columns, self._flows, strict=True)]
        order = {origin for side in self.sides for origin in side.order}
        relation = Relation(columns, self._rows, list(self._open_tables), order=order)
        any_columns = [side.any_column for side in self.sides if side.any_column is not None]
        any_column = merged(any_columns) if first.is_open and any_columns else None
        return replace(relation, any_column=any_column, starred=first.starred, is_rough=first.is_rough)

    def _is_alike(self, side: Relation) -> bool:
        """Say whether a branch has the same unknown columns as those before it, and the same names beside them."""
        if not side.open_tables or len(side.open_tables) != len(self._open_tables):
            return False
        our_names, their_names = ([name for name, _ in each.columns] for each in (self._first, side))
        return side.open_tables == list(self._open_tables) and our_names == their_names

    def _fix_places(self, side: Relation, is_alike: bool) -> None:
        """Note the columns whose loss would leave the branches unmatched."""
        findings = self._findings
        self._unfixed.append(side)
        if (self._open_tables or side.open_tables) and not is_alike:
            findings.doubt("a * over unknown columns is one side of a union")
            findings.fixed.update(*(each.vital_origins() for each in self._unfixed))
            self._unfixed = []
        theirs = [flow.vital_origins() for _, flow in side.columns]
        findings.fixed.update(*theirs[len(self._flows) :])
        theirs += [set()] * len(self._flows)
        for ours, vital in zip(self._vital_to_all, theirs, strict=False):
            # The branches still match after a loss that takes the same place from all.
            findings.fixed |= ours ^ vital
            ours &= vital


def _compares_rows(step: exp.SetOperation) -> bool:
    return bool(step.args.get("distinct")) or not isinstance(step, exp.Union)


def _all_by_name(steps: Sequence[exp.SetOperation], sides: Sequence[Relation], scope: Scope) -> Relation:
    """Unite from the left. Where the grouping cannot matter, unite halves, so that no step copies all before it."""

    def united(step: exp.SetOperation, *pair: Relation) -> Relation:
        return scope.findings.watcher.united(step, _by_name(step, pair, scope), list(pair))

    def in_halves(first: int, last: int) -> Relation:
        if first == last:
            return sides[first]
        middle = (first + last) // 2
        return united(steps[middle], in_halves(first, middle), in_halves(middle + 1, last))

    only_stacks = not any(_compares_rows(step) or _has_modifiers(step) for step in steps)
    if only_stacks and not (scope.rules.unites_same_names_only or any(side.is_open for side in sides)):
        return in_halves(0, len(steps))
    relation = sides[0]
    for step, side in zip(steps, sides[1:], strict=True):
        relation = united(step, relation, side)
    return relation


def _has_modifiers(step: exp.SetOperation) -> bool:
    return bool(step.args.get("side") or step.args.get("kind") or step.args.get("on"))


def _by_name(step: exp.SetOperation, sides: Sequence[Relation], scope: Scope) -> Relation:
    left, right = sides
    relation = Relation(order=left.order | right.order)
    relation.extend(left)
    relation.extend(right)
    relation.columns = [(name, _named(name, left, right)) for name in dict(relation.columns)]
    relation.is_rough |= _has_modifiers(step)
    if scope.rules.unites_same_names_only and not (step.args.get("side") or step.args.get("kind")):
        scope.findings.fixed |= left.vital_origins() ^ right.vital_origins()
        if left.width and right.width and set(left.names or ()) != set(right.names or ()):
            scope.findings.fail(Failure("unites columns of different names", tables=tuple(relation.starred)))
    if _compares_rows(step):
        relation.rows.update(relation.everything())
    return relation


def _named(name: str, left: Relation, right: Relation) -> Flow:
    ours, theirs = left.known(name), right.known(name)
    if ours is None or theirs is None:
        return merged([left.possible(name) or Flow(), right.possible(name) or Flow()])
    return either(ours, theirs)
