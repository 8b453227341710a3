"""Judge the `is_incremental()` branch of a model that was compiled without it, as in a pull request's empty schema."""

import re
from collections.abc import Collection, Sequence

from lineage_gql.check.dbt import failures
from lineage_gql.check.dbt.findings import Findings, Loss, losses_of, with_tables
from lineage_gql.check.verdict import Change
from lineage_gql.importers.dbt import jinja
from lineage_gql.importers.dbt.uncompiled import incremental_branches
from lineage_gql.model.entities import Column

_PLAIN = r"(?:(?!\{%).)*"
_BRANCH = re.compile(
    rf"\{{%[-\s]*if\s+is_incremental\(\)[-\s]*%\}}(?P<then>{_PLAIN})(?:\{{%[-\s]*else[-\s]*%\}}(?P<otherwise>{_PLAIN}))?"
    r"\{%[-\s]*endif[-\s]*%\}(?=(?P<after>[^{]*)(?P<end>\Z)?)",
    re.DOTALL,
)


def judge(found: Findings, edits: Collection[Change], losses: Sequence[Loss]) -> None:
    """`edits` are the changes to the branch itself, and `losses` those of the model's parents."""
    pr, model = found.pr, found.entry
    code = pr.macros.code(code=" ".join(incremental_branches(model)) or model.raw_code or "")
    spelled = [loss for loss in (*losses, *losses_of(model, found.effects)) if loss.is_in(code)]
    if not (edits or spelled):
        return
    causes = {*edits, *(change for loss in spelled for change in loss.causes)}
    names, sql = pr.after(model).names, _with_branches(found)
    if sql and names:
        tables = pr.head.definitions.tables
        known = {failure.message for failure in failures.lineage_of(model, pr.head.definitions).failures}
        whole = model.model_copy(update={"compiled_code": sql, "raw_code": None, "config": {}})
        tables.learn(model, list(map(Column, names)))
        lineage = failures.lineage_of(whole, pr.head.definitions)
        made = [column.name for column in tables.columns(model) or ()]
        for failure in (failure for failure in lineage.failures if failure.message not in known):
            found.breaks(f"{failure.message}, in its is_incremental() branch", causes)
        # In a subquery on {{ this }}, a column that is gone may bind to the outer query's, and still fail.
        is_plain = all(loss.is_gone and loss.table is not model for loss in spelled)
        if found.effects.breaks or (is_plain and not lineage.fault and set(made) == set(names)):
            return
    found.not_judged("has an is_incremental() branch that was not compiled; compile where its table exists", causes)


def _with_branches(found: Findings) -> str | None:
    """Put the branches into the compiled SQL, each before the text that follows it in the model's file."""
    template, sql = jinja.without_comments(found.entry.raw_code), found.entry.compiled_code or ""
    branches = list(_BRANCH.finditer(template))
    if len(branches) != template.count("is_incremental"):
        return None
    for branch in branches:
        reading = jinja.Reading(found.pr.macros.by_name)
        then, otherwise = (reading.sql(branch[name] or "") for name in ("then", "otherwise"))
        then, otherwise = (with_tables(text, found.pr, found.entry).strip() for text in (then, otherwise))
        after = re.escape(branch["after"].strip()) + (r"\s*\Z" if branch["end"] is not None else "")
        places = list(
            re.finditer(rf"{re.escape(otherwise)}(?=\s*{after})" if otherwise else f"(?={after})", sql.rstrip())
        )
        if not after or len(places) != 1 or jinja.UNKNOWN in then:
            return None
        sql = f"{sql[: places[0].start()]}\n{then}\n{sql[places[0].end() :]}"
    return sql
