"""Judge dbt's functions and their callers."""

from collections.abc import Iterator
from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_gql.check.dbt import failures
from lineage_gql.check.dbt.findings import Findings
from lineage_gql.importers.dbt.artifacts import Entry
from lineage_gql.sql.operations import Unreadable
from lineage_gql.sql.types import differ_in_family


def judge_edit(found: Findings) -> None:
    """Bind the body of a new or edited function."""
    function, causes = found.entry, found.effects.own
    body = (function.compiled_code or "").strip()
    is_query = body.lower().startswith(("select", "with"))
    query = function.model_copy(update={"compiled_code": body if is_query else f"select {body}"})
    lineage = failures.lineage_of(query, found.pr.head.definitions)
    arguments = {str(argument.get("name")).lower() for argument in function.arguments}
    for failure in lineage.failures:
        if failure.column not in arguments:
            found.breaks(failure.message, causes)
    if not body or (lineage.fault and not lineage.failures):
        found.not_judged(f"is edited, and cannot be read: {lineage.fault if body else 'it is not compiled'}", causes)


def judge_calls(found: Findings, function: Entry) -> None:
    """Hold the calls in a model's SQL against a function's arguments, where either is edited."""
    pr, edits = found.pr, found.pr.effects.get(function.unique_id)
    causes = {*found.effects.own, *(edits.own if edits else ())}
    if edits and edits.breaks and edits.rating:
        found.breaks(f"calls {function.name}, which fails", edits.rating.causes, function)
    if not causes:
        return
    signatures = [function.arguments, *(overload.get("arguments") or [] for overload in function.overloads)]
    for count in _argument_counts(found, function):
        if not any(sum(a.get("default_value") is None for a in given) <= count <= len(given) for given in signatures):
            found.breaks(f"calls {function.name} with the wrong number of arguments", causes, function)
    if old := pr.old(function):
        pairs = [(old.returns, function.returns), *zip(old.arguments, function.arguments, strict=False)]
        dialect = pr.head.definitions.tables.dialect
        if any(differ_in_family(was.get("data_type"), now.get("data_type"), dialect) for was, now in pairs):
            found.not_judged(f"calls {function.name}, which takes or returns another type", causes)


def _argument_counts(found: Findings, function: Entry) -> Iterator[int]:
    with suppress(SqlglotError, Unreadable, RecursionError):
        for call in found.pr.head.definitions.tables.query(found.entry).find_all(exp.Anonymous):
            if call.name.lower() == (function.alias or function.name).lower():
                yield len(call.expressions)
