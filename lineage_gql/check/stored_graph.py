"""What every check asks of the stored graph, which it only reads: who is hit, and what rules hide."""

from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from typing import Any, Protocol

from lineage_gql.check.verdict import Change, FailingTest, HitAsset, Question, Verdict
from lineage_gql.errors import BadInput, quoted, some_of
from lineage_gql.model.kinds import RuleKind, Severity
from lineage_gql.model.names import TableName, common_name
from lineage_gql.model.rules import Identity, Terms

Json = Mapping[str, Any]

_IMPACT = """query ($changes: [AssetChangeInput!]!, $settled: [String!], $limit: Int!, $offset: Int!) {
  impactOfChanges(changes: $changes, settled: $settled, skipUnknown: true, limit: $limit, offset: $offset) {
    assets { mcon objectId objectType displayName severity reason columns owners changes through { objectId }
      node { file } }
    tests { uniqueId name kind file reason owners changes isOwn node { mcon objectId } }
    changed { mcon } warnings breakingCount affectedCount possibleCount hasNextPage } }"""
_RESOURCES = "{ lineageResources { uuid name aliases } }"
_RULES = "{ lineageRules { kind summary resourceId pattern projectRegexp datasetRegexp tableRegexp } }"


class StoredGraph(Protocol):
    """A server or a database that answers GraphQL. The client's `Target` is one."""

    async def ask(self, document: str, /, **variables: Any) -> Any:
        """Return the value of a query's one field."""

    def pages(self, document: str, /, *, page_size: int, **variables: Any) -> AsyncIterator[Any]:
        """Yield that value for each page. The query takes `$limit` and `$offset`."""

    async def ask_for_all(self, document: str, paged: Sequence[str], /, **variables: Any) -> Any:
        """Return those pages as one, whose `paged` lists hold the items of all."""


async def ask_about(graph: StoredGraph, questions: Sequence[Question], settled: Collection[str] = ()) -> Verdict:
    """Return what the changes hit, beyond the settled assets that the caller has judged itself."""
    if not questions:
        return Verdict()
    changes = [_as_input(question) for question in questions]
    impact = await graph.ask_for_all(_IMPACT, ["assets"], changes=changes, settled=list(settled))
    return Verdict(
        assets=[_hit_asset(asset, questions) for asset in impact["assets"]],
        tests=[_failing_test(test) for test in impact["tests"] if _counts(test, questions, impact["changed"])],
        warnings=impact["warnings"],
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


async def warn_of_blocked(graph: StoredGraph, tables: Iterable[TableName]) -> list[str]:
    """Warn of each rule that blocks some of the tables, in whichever resource it acts."""
    rules = await graph.ask(_RULES)
    warnings, names = [], sorted(set(tables), key=lambda table: table.object_id)
    for rule in (rule for rule in rules if rule["kind"] == RuleKind.BLOCK):
        terms = Terms(
            RuleKind.BLOCK, None, rule["pattern"], rule["projectRegexp"], rule["datasetRegexp"], rule["tableRegexp"]
        )
        if blocked := [table.dotted for table in names if terms.matches(Identity("", "table", table.object_id))]:
            kept_out = f"the rule {rule['summary']} keeps {some_of(blocked)} out of the graph"
            warnings.append(f"{kept_out}, which cannot say who reads there")
    return warnings


def _as_input(question: Question) -> Json:
    columns = None if question.columns is None else list(question.columns)
    return {"asset": question.asset, "changeType": question.change_type.value, "columns": columns}


def _total(impact: Json) -> int:
    return sum(impact[f"{severity.name.lower()}Count"] for severity in Severity)


def _counts(test: Json, questions: Sequence[Question], changed: Sequence[Json]) -> bool:
    """Say whether a test counts. A model's own tests would fail every change to it as a whole."""
    if not test["isOwn"]:
        return True
    return any(questions[index].columns or changed[index]["mcon"] != test["node"]["mcon"] for index in test["changes"])


def _hit_asset(asset: Json, questions: Sequence[Question]) -> HitAsset:
    causes: dict[Change, None] = {change: None for index in asset["changes"] for change in questions[index].changes}
    return HitAsset(
        object_id=asset["objectId"],
        object_type=asset["objectType"],
        display_name=asset["displayName"],
        name=common_name(asset["objectType"], asset["objectId"], asset["displayName"]),
        severity=Severity[asset["severity"]],
        reason=asset["reason"],
        changes=list(causes),
        owners=asset["owners"],
        columns=asset["columns"],
        file=asset["node"]["file"],
        through=asset["through"]["objectId"],
        mcon=asset["mcon"],
    )


def _failing_test(test: Json) -> FailingTest:
    return FailingTest(
        unique_id=test["uniqueId"],
        name=test["name"],
        kind=test["kind"],
        reason=test["reason"],
        asset=test["node"]["objectId"],
        owners=test["owners"],
        file=test["file"],
    )
