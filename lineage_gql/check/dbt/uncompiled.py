"""Judge all that is not a model's compiled SELECT, and say what could not be judged.

Nothing here may pass in silence: an edit or a lost column is shown to be harmless, or breaks, or is not judged.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lineage_gql.check.dbt import branches, column_lists, edits, failures, functions, hooks, letter_case, python_models
from lineage_gql.check.dbt.effects import Effects, TouchedParent
from lineage_gql.check.dbt.findings import Findings, Loss, losses_of
from lineage_gql.check.dbt.versions import PullRequest, is_built
from lineage_gql.check.verdict import Change, ChangeKind, Obstacle
from lineage_gql.importers.dbt import jinja, pointers, uncompiled
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.sql.operations import Unreadable

_TAKES_ANY_COLUMN = re.compile(r"(?i)(?:select|distinct|[,.])\s*\*|\bcolumns\s*\(|\bnatural\b|pivot\b")
_ASKS_WAREHOUSE = re.compile(r"run_query|\bstatement\s*\(|get_column_values|get_single_value|get_query_results")
_LEFT_OUT = re.compile(r"\b(?:except|exclude)\s*=\s*\[[^]]*\]")

_UNRECORDED = {
    uncompiled.MATERIALIZATION: "materializations",
    uncompiled.OVERRIDES: "macros that replace dbt's own",
    uncompiled.RUN_HOOKS: "on-run hooks",
    uncompiled.HEADER: "sql_header",
}


def judge(pr: PullRequest, entry: Entry, effects: Effects, parents: Sequence[TouchedParent]) -> None:
    """Add to what the rating of an entry's compiled SQL has found."""
    found, called = Findings(pr, entry, effects), pr.head.definitions.tables.parents(entry)
    losses = [loss for parent in parents for loss in losses_of(parent.entry, parent.effects)]
    if is_built(entry):
        _judge_edits(found)
        _judge_hooks(found)
    for function in (parent for parent in called if parent.resource_type == "function"):
        functions.judge_calls(found, function)

    if entry.resource_type == "function":
        if effects.own and entry.language != "python":
            functions.judge_edit(found)
        for loss in (loss for loss in losses if loss.is_in(entry.compiled_code or entry.raw_code or "")):
            found.names(loss)
    elif entry.resource_type == "exposure":
        for loss in losses:
            found.not_judged(f"is an exposure, and may use {loss}", loss.causes)
    elif entry.language == "python":
        python_models.judge_uses(found, losses)
    elif entry.has_sql and not effects.breaks:
        _judge_sql_reader(found, losses)


def judge_project(pr: PullRequest) -> None:
    """Judge what belongs to no one entry, and what hooks do with other tables than their own. Call it last."""
    touched = [
        pr.entry(key) for key, effects in pr.effects.items() if effects.reshaped or effects.gone or effects.retyped
    ]
    operations = [(entry, pr.macros.hooks(entry)) for entry in pr.artifacts.manifest.operations()]
    for entry, own_hooks in (*pr.hooked, *operations):
        found = Findings(pr, entry, pr.effects.get(entry.unique_id, Effects()))
        code = " ".join(hook.code for hook in own_hooks).lower()
        others = [table for table in touched if table is not entry and any(n in code for n in _names_of(pr, table))]
        hooks.judge_uses(found, own_hooks, others)
        if rating := found.effects.rating:
            if entry.resource_type == "operation":  # which is no asset
                obstacle = Obstacle(f"{entry.name}: {rating.reason}", list(rating.causes), entry.original_file_path)
                (pr.refusals if found.effects.breaks else pr.unjudged).append(obstacle)
            else:
                pr.effects[entry.unique_id] = found.effects
    for name, reason in _project_edits(pr):
        change = Change(name, name, ChangeKind.UNKNOWN, detail=reason)
        pr.project_changes.append(change)
        pr.unjudged.append(Obstacle(f"{name} is edited: {reason}", [change]))
    if unrecorded := ", ".join(sorted(set(_unrecorded(pr)))):
        reason = f"the last import is too old to show edits to {unrecorded}; import the base again, or give --base"
        pr.unjudged.append(Obstacle(reason, []))


def _unrecorded(pr: PullRequest) -> Iterator[str]:
    """Name what the head has, and of which release 0.2 stored too little to tell whether it is edited."""
    if not any(is_built(old) and old.digests is None for old in pr.base.entries.values()):
        return
    for entry in filter(is_built, pr.head.entries.values()):
        digests = entry.digests or {}
        yield from (name for key, name in _UNRECORDED.items() if key in digests)
        if pointers.is_pointer(entry):
            yield "latest_version"
        if uncompiled.NAMING in digests and (pr.has_own_target or uncompiled.NAMING_VARIES in digests):
            yield "naming macros"
        if any(key.startswith(uncompiled.VAR) for key in digests):
            yield "variables"
        if any(pr.macros.called(code=hook.code) for hook in pr.macros.hooks(entry)):
            yield "hooks' macros"


def _names_of(pr: PullRequest, table: Entry) -> list[str]:
    old = pr.in_base(table)
    return [table.name.lower(), *([old.relation.table] if old and old.relation else [])]


def _project_edits(pr: PullRequest) -> Iterator[tuple[str, str]]:
    """Compare the digests that every model has of the project as a whole."""
    before, after = (
        next((entry.digests for entry in version.entries.values() if is_built(entry)), None)
        for version in (pr.base, pr.head)
    )
    if before is None or after is None:
        return
    edited = uncompiled.edited_digests(before, after)
    # Where no target can matter, and the models have stayed in place, any that did move is listed as MOVED.
    may_hide_moves = pr.has_own_target or uncompiled.NAMING_VARIES in {*before, *after}
    if uncompiled.NAMING in edited and may_hide_moves:
        yield "generate_schema_name", "it, or the macro for aliases or databases, may move models in production"
    if uncompiled.OVERRIDES in edited:
        yield "macros", "one that replaces dbt's own may build any table in another way"
    if any(key.startswith(uncompiled.RUN_HOOKS) for key in edited):
        yield "on-run", "on-run-start or on-run-end may change any table"


def _edits(effects: Effects, *details: str) -> list[Change]:
    return [change for change in effects.own if (change.detail or "").startswith(details)]


def _judge_hooks(found: Findings) -> None:
    pr, entry, old = found.pr, found.entry, found.pr.old(found.entry)
    if entry.is_ephemeral:  # dbt runs none of its hooks
        return
    own_hooks = pr.macros.hooks(entry)
    edited = _edits(found.effects, edits.HOOKS_CHANGED, edits.VARIABLE_CHANGED)
    built_otherwise = [c for c in found.effects.own if c.kind in (ChangeKind.ADDED, ChangeKind.MATERIALIZATION_CHANGED)]
    if entry.materialized == "view" and (edited or built_otherwise):
        hooks.judge_on_view(found, own_hooks, [*edited, *built_otherwise])
    if old and edited:
        hooks.judge_edit(found, own_hooks, edited, are_proven=False)
        hooks.judge_removal(found, pr.macros.hooks(old), own_hooks, edited)
    elif own_hooks and (old is None or old.is_ephemeral):
        digests = (uncompiled.hooks_digest(pr.macros.hooks(other)) for other in pr.base.entries.values())
        hooks.judge_edit(found, own_hooks, found.effects.own, uncompiled.hooks_digest(own_hooks) in digests)
    if own_hooks:
        pr.hooked.append((entry, own_hooks))
    if found.effects:
        hooks.judge_uses(found, own_hooks, [entry])


def _judge_edits(found: Findings) -> None:
    pr, entry, own = found.pr, found.entry, found.effects.own
    for change in _edits(found.effects, *edits.NEVER_JUDGED):
        found.not_judged(f"cannot be compared: {change.detail}", [change])
    old = pr.old(entry)
    if entry.has_sql and own and (fault := pr.after(entry).fault):
        if rewrites := [change for change in own if change.kind is ChangeKind.ADDED or change.detail == fault]:
            found.not_judged(f"is edited, and cannot be read: {fault}", rewrites)
    elif entry.language == "python" and own and python_models.outline(_code_of(entry)) is None:
        found.not_judged("is edited, and cannot be read as Python", own)
    if entry.has_sql and own and not (old and column_lists.has_same_listing(old, entry)):
        for name in letter_case.misspelled(pr, entry):
            found.not_judged(f"names {name} in another letter case than its parent has", own)
    if old and old.access == "public" and entry.access != "public":
        change = pr.change(entry, ChangeKind.UNKNOWN, detail="it is not public any more")
        reason = f"{entry.name} is not public any more, so another dbt project that refs it will not compile"
        pr.project_changes.append(change)
        pr.unjudged.append(Obstacle(reason, [change], entry.original_file_path))
    if old and (uncompared := [change for change in own if _may_hide_losses(pr, old, entry, change)]):
        pr.uncompared[entry.unique_id] = uncompared


def _code_of(model: Entry) -> str | None:
    return model.raw_code or model.compiled_code


def _may_hide_losses(pr: PullRequest, old: Entry, entry: Entry, change: Change) -> bool:
    """Say whether a change may have cost columns that no comparison shows."""
    if change.kind is ChangeKind.WHOLLY_CHANGED and "python" in (old.language, entry.language):
        return python_models.outline(_code_of(old), False) != python_models.outline(_code_of(entry), False)
    if not (old.has_sql and entry.has_sql and change.kind is ChangeKind.UNKNOWN):
        return False
    if change.detail == edits.STAR_CHANGED:  # a catalog shows what the old * stood for
        return not (pr.after(entry).names and pr.base.definitions.listed(old))
    return change.detail == pr.before(entry).fault


def _judge_sql_reader(found: Findings, losses: Sequence[Loss]) -> None:
    """Doubt a model whose compiled SQL may not show all that it does with a lost column."""
    pr, model = found.pr, found.entry
    if "is_incremental" in (model.raw_code or "") and not edits.shows_branch(model):
        branches.judge(found, _edits(found.effects, edits.BRANCH_CHANGED), losses)
    if not losses:
        return
    sql = model.compiled_code or model.raw_code or ""
    doubt, asked = _doubt_of(pr, model), own_queries(pr, model)
    for loss in losses:
        if doubt and (loss.is_in(sql) or _TAKES_ANY_COLUMN.search(sql) or not model.compiled_code):
            found.not_judged(f"may use {loss}: {doubt}", loss.causes)
        elif loss.is_in(asked):
            found.not_judged(f"runs a query of its own that may use {loss}", loss.causes)


def own_queries(pr: PullRequest, model: Entry) -> str:
    """Return the code of what a model may run beside its compiled SQL: while it is compiled, and in its header."""
    code = pr.macros.code(model.depends_on.macros, model.raw_code or "", only_project=True)
    asked = _LEFT_OUT.sub("", _only_jinja(code)) if _ASKS_WAREHOUSE.search(code) else ""
    return asked + uncompiled.header(model, pr.macros)


def _only_jinja(code: str) -> str:
    """Return the tags of a template, and its blocks and macros, which may hold a query that it runs."""
    blocks = re.findall(r"(?s)\{%[-\s]*(?:set\s+\w+[-\s]*%\}|call\b|macro\b).*?end(?:set|call|macro)", code)
    return " ".join([*blocks, *(tag[0] for tag in jinja.TAG.finditer(code))])


def _doubt_of(pr: PullRequest, model: Entry) -> str | None:
    failures.teach_parents(model, pr.head.definitions)
    with suppress(Unreadable):
        lineage = pr.head.definitions.tables.analyse(model)
        return None if lineage.failures else next(iter(lineage.doubts), None)
    return "its SQL cannot be read"
