"""What every check asks of the stored graph, which it only reads: who is hit, and what rules hide."""

from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol

from lineage_gql.check.verdict import (
    Change,
    ChangeKind,
    FailingTest,
    HitAsset,
    Obstacle,
    Question,
    Verdict,
    with_causes,
)
from lineage_gql.errors import BadInput, quoted, some_of
from lineage_gql.model.kinds import RuleKind, Severity, UnjudgedKind
from lineage_gql.model.names import TableName, common_name
from lineage_gql.model.rules import Identity, Terms

Json = Mapping[str, Any]

_IMPACT = """query ($changes: [AssetChangeInput!]!, $settled: [String!], $limit: Int!, $offset: Int!) {
  impactOfChanges(changes: $changes, settled: $settled, skipUnknown: true, limit: $limit, offset: $offset) {
    assets { mcon objectId objectType displayName severity reason columns owners through { objectId } node { file }
      url dashboards ratings { change severity } }
    tests { uniqueId name kind file reason owners changes isOwn mcon node { objectId } }
    unjudged { kind reason changes }
    changed { mcon } warnings breakingCount affectedCount possibleCount hasNextPage } }"""
_RESOURCES = "{ lineageResources { uuid name aliases } }"
_RULES = "{ lineageRules { kind summary resourceId pattern projectRegexp datasetRegexp tableRegexp } }"
_UNKNOWN_NAME = (UnjudgedKind.UNKNOWN_ASSET.name, UnjudgedKind.UNKNOWN_COLUMN.name)
_BREAK_NO_READER = {
    ChangeKind.ADDED,
    ChangeKind.COLUMN_ADDED,
    ChangeKind.COLUMN_LOGIC_CHANGED,
    ChangeKind.ROW_LOGIC_CHANGED,
    ChangeKind.MATERIALIZATION_CHANGED,
    ChangeKind.TAG_REMOVED,
    ChangeKind.TEST_REMOVED,
    ChangeKind.TAGGED_DATA_ADDED,
}


class StoredGraph(Protocol):
    """A server or a database that answers GraphQL. The client's `Target` is one."""

    async def ask(self, document: str, /, **variables: Any) -> Any:
        """Return the value of a query's one field."""

    def pages(self, document: str, /, *, page_size: int, **variables: Any) -> AsyncIterator[Any]:
        """Yield that value for each page. The query takes `$limit` and `$offset`."""

    async def ask_for_all(self, document: str, paged: Sequence[str], /, **variables: Any) -> Any:
        """Return those pages as one, whose `paged` lists hold the items of all."""


async def ask_about(
    graph: StoredGraph, questions: Sequence[Question], settled: Collection[str] = (), names_are_sure: bool = False
) -> Verdict:
    """Return what the changes hit, beyond the settled assets that the caller has judged itself.

    A name that the graph lacks may be misspelt, so it is not judged. One that is sure just has no known reader.
    """
    if not questions:
        return Verdict()
    changes = [_as_input(question) for question in questions]
    impact = await graph.ask_for_all(_IMPACT, ["assets"], changes=changes, settled=list(settled))
    tests = [(test, _counting(test, questions, impact["changed"])) for test in impact["tests"]]
    unjudged: dict[str, list[int]] = {}
    for entry in impact["unjudged"]:
        if not (names_are_sure and entry["kind"] in _UNKNOWN_NAME):
            unjudged.setdefault(entry["reason"], []).extend(entry["changes"])
    return Verdict(
        assets=[_hit_asset(asset, questions) for asset in impact["assets"]],
        tests=[_failing_test(test, _causes(indexes, questions)) for test, indexes in tests if indexes],
        unjudged=[Obstacle(reason, _causes(indexes, questions)) for reason, indexes in unjudged.items()],
        warnings=[warning for warning in impact["warnings"] if warning not in unjudged],
        # Each page is a request of its own, so a write between two may shift the list.
        truncated=len({asset["mcon"] for asset in impact["assets"]}) != _total(impact),
    )


async def resource_uuids(graph: StoredGraph, resource: str | None) -> list[str]:
    """Return the resource that --resource names, or every resource without it."""
    resources = await graph.ask(_RESOURCES)
    if not resource:
        return [known["uuid"] for known in resources]
    for known in resources:
        if resource in (known["name"], *known["aliases"]) or resource.lower() == known["uuid"]:
            return [known["uuid"]]
    names = ", ".join(quoted(known["name"]) for known in resources[:20]) or "none"
    raise BadInput(f"the graph has no resource {quoted(resource)}; it has {names}", "--resource")


async def note_blocked(graph: StoredGraph, verdict: Verdict, tables: Iterable[TableName]) -> None:
    """Tell a finished verdict of each rule that keeps some of the tables out of the graph, in whichever resource.

    Such a table's readers are not known. That is a warning, and where the table may fail them it is not judged.
    """
    rules, names = await graph.ask(_RULES), sorted(set(tables), key=lambda table: table.object_id)
    for rule in (rule for rule in rules if rule["kind"] == RuleKind.BLOCK):
        terms = Terms(
            RuleKind.BLOCK, None, rule["pattern"], rule["projectRegexp"], rule["datasetRegexp"], rule["tableRegexp"]
        )
        blocked = [table for table in names if terms.matches(Identity("", "table", table.object_id))]
        at_stake = _breaking_changes_by_table(verdict) if blocked else {}
        for table in blocked:
            if changes := at_stake.get(table.object_id):
                verdict.unjudged.append(Obstacle(_kept_out(rule, [table]), changes, changes[0].file))
        if others := [table for table in blocked if table.object_id not in at_stake]:
            verdict.warnings.append(_kept_out(rule, others))


def _kept_out(rule: Json, tables: Sequence[TableName]) -> str:
    names = some_of([table.dotted for table in tables])
    return f"the rule {rule['summary']} keeps {names} out of the graph, which cannot say who reads there"


def _breaking_changes_by_table(verdict: Verdict) -> dict[str, list[Change]]:
    """Return, by objectId, the changes that may fail a table's readers: its own, and those that come through it."""
    causes = [(change.asset, change) for change in verdict.changes]
    for asset in verdict.assets:
        if asset.severity is not Severity.AFFECTED or asset.columns:
            causes += [(asset.object_id, change) for change in asset.changes]
    by_table: dict[str, list[Change]] = {}
    for object_id, change in dict.fromkeys(causes):
        if change.kind not in _BREAK_NO_READER:
            by_table.setdefault(object_id, []).append(change)
    return by_table


def _as_input(question: Question) -> Json:
    columns = None if question.columns is None else list(question.columns)
    return {"asset": question.asset, "changeType": question.change_type.value, "columns": columns}


def _total(impact: Json) -> int:
    return sum(impact[f"{severity.name.lower()}Count"] for severity in Severity)


def counts_against(test: Json, mcon: str, columns: Collection[str] | None) -> bool:
    """Say whether a failing test counts against a change. A model's own would fail every change to it as a whole."""
    return bool(columns) or not (test["isOwn"] and test["mcon"] == mcon)


def _counting(test: Json, questions: Sequence[Question], changed: Sequence[Json]) -> list[int]:
    return [at for at in test["changes"] if counts_against(test, changed[at]["mcon"], questions[at].columns)]


def _causes(indexes: Iterable[int], questions: Sequence[Question]) -> list[Change]:
    return list(dict.fromkeys(change for index in indexes for change in questions[index].changes))


def _hit_asset(asset: Json, questions: Sequence[Question]) -> HitAsset:
    hit = HitAsset(
        object_id=asset["objectId"],
        object_type=asset["objectType"],
        display_name=asset["displayName"],
        name=common_name(asset["objectType"], asset["objectId"], asset["displayName"]),
        severity=Severity[asset["severity"]],
        reason=asset["reason"],
        changes=(),
        owners=asset["owners"],
        columns=asset["columns"],
        file=asset["node"]["file"],
        through=asset["through"]["objectId"],
        mcon=asset["mcon"],
        url=asset["url"],
        dashboards=asset["dashboards"],
    )
    ratings = ((questions[rating["change"]].changes, Severity[rating["severity"]]) for rating in asset["ratings"])
    return with_causes(hit, ((change, severity) for changes, severity in ratings for change in changes))


def _failing_test(test: Json, changes: Sequence[Change]) -> FailingTest:
    return FailingTest(
        unique_id=test["uniqueId"],
        name=test["name"],
        kind=test["kind"],
        reason=test["reason"],
        asset=test["node"]["objectId"],
        owners=test["owners"],
        file=test["file"],
        changes=changes,
    )
