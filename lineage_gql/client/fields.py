"""The GraphQL fields that `Client` and the commands ask for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Generic, TypeVar, cast

from lineage_gql.client import answers
from lineage_gql.client.answers import selection_of
from lineage_gql.client.target import Target
from lineage_gql.model.times import format_time, from_datetime, parse_when, system_clock

T = TypeVar("T")
When = datetime | str  # a text is a date, a time, or an age such as `3d`

_ARGUMENT_TYPES = {
    **dict.fromkeys(["asset", "column", "query", "tag", "producer", "resource", "alias", "label"], "String!"),
    **dict.fromkeys(["assets", "columns", "tags", "resources"], "[String!]!"),
    **dict.fromkeys(["limit", "offset"], "Int!"),
    **dict.fromkeys(["asOf", "since", "until", "to", "expireAt"], "DateTime!"),
    **dict.fromkeys(["valuesOnly", "replace", "dryRun", "notify"], "Boolean!"),
    "maxDepth": "Int",
    "changeType": "ChangeType!",
    "direction": "LineageDirection!",
    "where": "[FacetInput!]",
    "nodes": "[NodeUpsert!]",
    "edges": "[EdgeUpsert!]",
    "rule": "LineageRuleInput!",
    "outcome": "SourceOutcomeInput!",
    **dict.fromkeys(["name", "id", "person", "owner", "destination", "managedBy"], "String!"),
    "answer": "JSONString!",
    "role": "LineageRole!",
    "uuid": "UUID!",
}


@dataclass(frozen=True)
class Field(Generic[T]):
    """A query or a mutation, whose document is made of the arguments that it is given."""

    name: str
    answer: type[T] | str  # a type in answers.py, or a selection
    paged: Sequence[str] = ()  # the lists that go on from page to page
    writes: bool = False
    may_create: bool = False  # a missing database

    async def ask(self, target: Target, limit: int | None = None, **arguments: Any) -> T:
        """Return the answer, from every page unless there is a limit. Arguments that are None are left out."""
        given = {name: _as_variable(name, value) for name, value in arguments.items() if value is not None}
        if not self.paged:
            return cast(T, await target.ask(self._document(list(given)), **given))
        document = self._document([*given, "limit", "offset"])
        return cast(T, await target.ask_for_all(document, self.paged, limit, **given))

    def _document(self, arguments: Sequence[str]) -> str:
        answer: type | str = self.answer
        selection = f" {{ {answer} }}" if isinstance(answer, str) else selection_of(answer)
        declared = ", ".join(f"${name}: {_ARGUMENT_TYPES[name]}" for name in arguments)
        passed = ", ".join(f"{name}: ${name}" for name in arguments)
        operation = "mutation" if self.writes else "query"
        if not arguments:
            return f"{operation} {{ {self.name}{selection} }}"
        return f"{operation} ({declared}) {{ {self.name}({passed}){selection} }}"


def moment(when: When | None, name: str) -> str | None:
    """Turn a date, a time or an age into a time as GraphQL takes it. An error cites `name`."""
    if isinstance(when, datetime):
        return format_time(from_datetime(when))
    return None if when is None else format_time(parse_when(when, from_datetime(system_clock()), name))


def facets(**chosen: str | None) -> list[dict[str, str]]:
    """Make the `where` of BROWSE."""
    return [{"facet": facet.upper(), "value": value} for facet, value in chosen.items() if value is not None]


def _as_variable(name: str, value: Any) -> Any:
    return moment(value, name) if _ARGUMENT_TYPES[name] == "DateTime!" else value


# The fields of `Client`, with typed answers.

_WAYS = ("downstream", "upstream")

WRITE = Field("bulkCreateOrUpdateLineage", answers.Stored, writes=True, may_create=True)
TAG_COLUMN = Field("setColumnTags", answers.Asset, writes=True)
DESCRIBE = Field("lineageNode", answers.Description)
SEARCH = Field("findAssets", answers.Found, ["assets"])
BROWSE = Field("browseAssets", answers.Listed, ["assets"])
WALK = {way: Field(way, answers.Lineage, ["nodes", "edges"]) for way in _WAYS}
TRACE = {way: Field(f"{way}Columns", answers.Trace, ["nodes", "edges"]) for way in _WAYS}
IMPACT = Field("impact", answers.Impact, ["assets"])
CHANGES = Field("lineageChanges", answers.Changes, ["changes"])
WHY = Field("why", answers.Why, ["suspects"])
FLOWS = Field("flowsReport", answers.Flows, ["flows"])
UNUSED = Field("unusedReport", answers.Unused, ["assets"])
CRITICAL = Field("criticalReport", answers.Critical, ["assets"])
COVERAGE = Field("coverageReport", answers.Coverage, ["gaps"])

# The same in more detail, for the commands' trees, tables and diagrams. `--format json` prints these selections.

_NODE = "mcon objectId objectType displayName"
_CHANGE = f"kind at summary source {{ {_NODE} }} edgeType column before after diff producer key label author"
_WALK = f"""root {{ {_NODE} }} nodes {{ {_NODE} depth }} edges {{ source destination edgeType }}
  totalNodes warnings hasNextPage truncated"""
_TRACE = f"""root {{ {_NODE} }} rootColumn
  nodes {{ mcon objectId columnName depth transformation role node {{ {_NODE} }} }}
  edges {{ source sourceColumn destination destinationColumn transformation role }}
  untraced untracedNodes {{ {_NODE} }} warnings hasNextPage truncated"""
_IMPACT = f"""roots {{ {_NODE} }} changeType
  assets {{ {_NODE} depth severity reason columns owners url dashboards lastStep node {{ file }} }}
  steps {{ mcon previous }} tests {{ uniqueId name kind file reason columns mcon owners isOwn }}
  owners {{ owner severity mcons email slack }} breakingCount affectedCount possibleCount unaffectedCount
  collapsedSeverity unjudged {{ kind reason }} warnings hasNextPage truncated"""
_CHANGES = f"since changes {{ node {{ {_NODE} }} {_CHANGE} }} totalChanges hasNextPage warnings"
_WHY = f"""root {{ {_NODE} }} since totalSuspects hasNextPage untracedNodes {{ {_NODE} }} warnings
  suspects {{
    node {{ {_NODE} }} at summary depth owners pathNodes {{ {_NODE} }} untracedNode {{ {_NODE} }}
    change {{ {_CHANGE} }} run {{ runId kind name state startedAt endedAt error url producer }}
    lateSource {{ name type lastError isFailing }} }}"""

FULL_WALK = {way: replace(field, answer=_WALK) for way, field in WALK.items()}
FULL_TRACE = {way: replace(field, answer=_TRACE) for way, field in TRACE.items()}
FULL_IMPACT: Field[Any] = Field("impact", _IMPACT, ["assets", "steps"])
IMPACT_AND_UNAFFECTED: Field[Any] = Field(
    "impact", f"{_IMPACT} unaffected {{ {_NODE} depth }}", ["assets", "steps", "unaffected"]
)
FULL_CHANGES = replace(CHANGES, answer=_CHANGES)
FULL_WHY = replace(WHY, answer=_WHY)

# Producers, resources and rules.

_NAMES = "{ nodeCount edgeCount nodes edges { source destination } }"
_RULE = """uuid kind summary resourceId pattern projectRegexp datasetRegexp tableRegexp replacement caseInsensitive
  source { resourceId objectType objectId } destination { resourceId objectType objectId } reason author updatedAt
  copy { source destination loader fromResourceId toResourceId prefix otherNames { table column copiedAs } }"""
_COPIED = """copied { unmatchedTables unexplainedTables warnings tables { source destination
  columns { source destination } unmatchedColumns unexplainedColumns sourceDeclaresColumns copyDeclaresColumns } }"""

PRODUCERS: Field[Any] = Field("lineageProducers", "name nodeCount edgeCount lastWrite")
REVERT: Field[Any] = Field("revertProducer", f"restored {_NAMES} retired {_NAMES} nodesChanged warnings", writes=True)
RESOURCES: Field[Any] = Field("lineageResources", "name uuid type aliases")
ALIAS: Field[Any] = Field("aliasLineageResource", "name uuid", writes=True, may_create=True)
UNALIAS: Field[Any] = Field("unaliasLineageResource", "name formerResource nodeCount warnings", writes=True)
REMOVE: dict[str, Field[Any]] = {
    "producer": Field("removeLineageProducer", f"name removed {_NAMES}", writes=True),
    "resource": Field("removeLineageResource", f"name removed {_NAMES}", writes=True),
}
RULES: Field[Any] = Field("lineageRules", _RULE)
RULE_WITH_MATCHES: Field[Any] = Field("lineageRules", f"{_RULE} {_COPIED}")
FIND_RULE: Field[Any] = Field("findLineageRule", "uuid reason")
ADD_RULE: Field[Any] = Field(
    "addLineageRule", f"rule {{ uuid summary }} nodeCount edgeCount matches {_COPIED}", writes=True, may_create=True
)
REMOVE_RULE: Field[Any] = Field("removeLineageRule", "summary warnings", writes=True)

# Sources.

_SOURCE = "name type every producers resources lastSuccess lastErrorAt lastError isFailing lateAt isLate"

SOURCES: Field[Any] = Field("lineageSources", _SOURCE)
RECORD_SOURCE: Field[Any] = Field("recordSourceOutcome", "name", writes=True, may_create=True)
REMOVE_SOURCE: Field[Any] = Field("removeLineageSource", "name", writes=True)

# Keys.

KEYS: Field[Any] = Field("lineageKeys", "id account role name person createdAt expireAt revokedAt")
CREATE_KEY: Field[Any] = Field("createLineageKey", "secret key { id account accountId expireAt }", writes=True)
REVOKE_KEY: Field[Any] = Field("revokeLineageKey", "id", writes=True)
REVOKE_PERSON: Field[Any] = Field("revokePerson", "sessionsEnded keysRevoked", writes=True)

# Subscriptions.

_SUBSCRIPTION = "name kind subject channel managedBy"

SUBSCRIPTIONS: Field[Any] = Field("lineageSubscriptions", _SUBSCRIPTION)
SUBSCRIPTION_STATES = replace(SUBSCRIPTIONS, answer=f"{_SUBSCRIPTION} assetCount waiting lastSentAt lastError")
ADD_SUBSCRIPTION: Field[Any] = Field(
    "addSubscription", "isNew isChanged subscription { name channel assetCount }", writes=True, may_create=True
)
REMOVE_SUBSCRIPTION: Field[Any] = Field("removeSubscription", "name", writes=True)
TEST_SUBSCRIPTION: Field[Any] = Field("testSubscription", "name channel", writes=True)
PUBLISH_CHECK: Field[Any] = Field("publishCheck", "check { url } notified", writes=True)
