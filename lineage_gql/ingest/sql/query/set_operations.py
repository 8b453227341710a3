"""UNION, INTERSECT and EXCEPT."""

from itertools import zip_longest

from sqlglot import exp

from lineage_gql.ingest.sql.query.failures import Failure, counted
from lineage_gql.ingest.sql.query.relation import Flow, Relation, either, merged
from lineage_gql.ingest.sql.query.scope import Findings, Scope


def combined(step: exp.SetOperation, left: Relation, right: Relation, scope: Scope) -> Relation:
    relation = Relation(order=left.order | right.order)
    relation.extend(left)
    relation.extend(right)
    if step.args.get("by_name"):
        relation.columns = _by_name(left, right)
        relation.is_rough |= bool(step.args.get("side") or step.args.get("kind") or step.args.get("on"))
        if scope.habits.unites_same_names_only and not (step.args.get("side") or step.args.get("kind")):
            scope.findings.fixed |= left.vital_origins() ^ right.vital_origins()
            if left.width and right.width and set(left.names or ()) != set(right.names or ()):
                scope.findings.fail(Failure("unites columns of different names", tables=tuple(relation.starred)))
    else:
        if left.width and right.width and left.width != right.width:
            message = f"unites {counted(left.width)} with {right.width}"
            scope.findings.fail(Failure(message, tables=tuple(relation.starred)))
        relation.starred, relation.is_rough = left.starred, left.is_rough
        relation.columns = _by_position(left, right, scope.findings)
        if left.is_open and not _are_alike(left, right):  # there is no telling which column each one meets
            relation.rows.update(right.everything())
        if not left.is_open:
            relation.open_tables, relation.any_column = [], None
    if step.args.get("distinct") or not isinstance(step, exp.Union):
        relation.rows.update(relation.everything())
    return scope.findings.watcher.united(step, relation, left, right)


def _by_name(left: Relation, right: Relation) -> list[tuple[str, Flow]]:
    columns = []
    for name in dict.fromkeys(name for name, _ in [*left.columns, *right.columns]):
        ours, theirs = left.known(name), right.known(name)
        if ours is None or theirs is None:
            columns.append((name, merged([left.possible(name) or Flow(), right.possible(name) or Flow()])))
        else:
            columns.append((name, either(ours, theirs)))
    return columns


def _by_position(left: Relation, right: Relation, findings: Findings) -> list[tuple[str, Flow]]:
    ours, theirs = ([flow for _, flow in side.columns] for side in (left, right))
    if (left.open_tables or right.open_tables) and not _are_alike(left, right):
        findings.doubt("a * over unknown columns is one side of a union")
        findings.fixed |= left.vital_origins() | right.vital_origins()
    for our_flow, their_flow in zip_longest(ours, theirs, fillvalue=Flow()):
        # The sides still match after a loss that takes the same place from both.
        findings.fixed |= our_flow.vital_origins() ^ their_flow.vital_origins()
    if right.is_open and not _are_alike(left, right):
        theirs = [right.everything()] * len(ours)
    theirs += [Flow()] * len(ours)
    return [(name, merged([flow, other])) for (name, flow), other in zip(left.columns, theirs, strict=False)]


def _are_alike(left: Relation, right: Relation) -> bool:
    """Say whether two sides have the same unknown columns, and the same names beside them."""
    our_names, their_names = ([name for name, _ in side.columns] for side in (left, right))
    return bool(left.open_tables) and left.open_tables == right.open_tables and our_names == their_names
