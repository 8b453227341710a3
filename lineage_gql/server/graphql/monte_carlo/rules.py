"""Monte Carlo's three kinds of rule. They are the same rules that `lineageRules` lists."""

from typing import Annotated

import strawberry
from strawberry import ID

from lineage_gql.errors import BadInput, NotFound, quoted
from lineage_gql.mcon import as_uuid
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.kinds import RuleKind
from lineage_gql.model.rules import Rule, Terms, replaced
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.corrections import AUTHOR, REASON
from lineage_gql.server.graphql.declare import about, always_null, derived, described, resolver, result_of
from lineage_gql.server.graphql.monte_carlo.accounts import User
from lineage_gql.server.graphql.monte_carlo.paging import opaque
from lineage_gql.server.graphql.scalars import UUID, DateTime
from lineage_gql.threads import in_thread

_CHARACTERS_FOR_ONE_NODE = 10  # in the request's budget
_RESOURCE, _CASE = "The resource that it acts in.", "Ignore letter case. In a relation's id it is always ignored."
_PATTERN, _REPLACEMENT = "Searched for in an objectId, in RE2's syntax.", "Put in the place of each match."
_RULE = "The rule."
_Reason = Annotated[str | None, about(REASON)]
_ToUpdate = Annotated[UUID | None, about("The rule to update. Left out: a new one.")]
_Uuid = Annotated[UUID, about("The rule's id.")]
_Resource = Annotated[UUID, about(_RESOURCE)]
_Pattern = Annotated[str, about(_PATTERN)]
_Replacement = Annotated[str, about(_REPLACEMENT)]
_IgnoresCase = Annotated[bool | None, about(_CASE)]


@strawberry.type
class _AnyRule:
    uuid: UUID = described("Its id.")
    reason: str | None = described(REASON)
    author: str | None = described(AUTHOR)
    last_update_user: User | None = always_null("person behind a key")

    @resolver(UUID)
    def account_id(self, info: Info) -> str:
        """Its account."""
        return info.context.repository.account.uuid


@strawberry.type
class _RuleOfResource(_AnyRule):
    id: ID = derived(lambda rule: opaque("Rule", rule.uuid), "An opaque, stable id.")
    resource_id: UUID = derived("terms.resource", _RESOURCE)
    last_update_time: DateTime | None = derived("updated_at", "When it was last written.")


@strawberry.type(description="A rule that keeps out the relations in whose names all its patterns are found.")
class LineageNodeBlockPattern(_RuleOfResource):
    project_regexp: str | None = derived("terms.project_pattern", "Searched for in the database.")
    dataset_regexp: str | None = derived("terms.dataset_pattern", "Searched for in the schema.")
    table_regexp: str | None = derived("terms.table_pattern", "Searched for in the bare name.")
    pattern: str | None = derived(
        "terms.pattern", "Searched for in the whole objectId, where `addLineageRule` made the rule."
    )
    created_time: DateTime | None = derived("created_at", "When it was added.")


@strawberry.type(description="A rule that rewrites objectIds.")
class LineageNodeReplacementRule(_RuleOfResource):
    pattern: str = derived("terms.pattern", _PATTERN)
    replacement: str = derived("terms.replacement", _REPLACEMENT)
    case_insensitive: bool = derived("terms.ignores_case", _CASE)


@strawberry.type(description="A rule that has walks pass through some nodes without listing them.")
class LineageNodeCollapsingRule(_AnyRule):
    pattern: str = derived("terms.pattern", _PATTERN)
    case_insensitive: bool = derived("terms.ignores_case", _CASE)
    created_by: User | None = always_null("person behind a key")
    created_time: DateTime = derived("created_at", "When it was added.")
    updated_time: DateTime = derived("updated_at", "When it was last written.")


@strawberry.type(description="What a replacement makes of one text.")
class LineageNodeReplacementRuleResult:
    test_input_string: str | None = described("The text.")
    replaced_string: str | None = described("What becomes of it.")


async def _listed(info: Info, kind: RuleKind, resource: str | None = None) -> list[Rule]:
    """List the rules of a kind. Monte Carlo's types cannot show a block or a rename that acts in every resource."""
    rules = [rule for rule in await info.context.repository.rules.listed() if rule.terms.kind is kind]
    if resource is not None:
        uuid = await _resource_today(info, resource)
        return [rule for rule in rules if rule.terms.resource == uuid]
    return [rule for rule in rules if kind is RuleKind.COLLAPSE or rule.terms.resource]


async def _one(info: Info, kind: RuleKind, uuid: str) -> Rule | None:
    return next((rule for rule in await _listed(info, kind) if rule.uuid == as_uuid(uuid)), None)


def _resource_uuid(text: str) -> str:
    if not (uuid := as_uuid(text)):
        raise BadInput(f"{quoted(text)} is not a UUID", "resourceId")
    return uuid


async def _resource_today(info: Info, text: str) -> str:
    uuid = _resource_uuid(text)
    [found] = (await info.context.repository.resources.find([ResourceRef(uuid)])).values()
    return found.uuid if found else uuid


async def _save(info: Info, terms: Terms, reason: str | None, uuid: str | None) -> Rule:
    resource = terms.resource and _resource_uuid(terms.resource)  # as given, so that it goes with an alias
    saved = await info.context.repository.rules.save(
        terms._replace(resource=resource), reason, info.context.caller.name or info.context.caller.key_id, uuid
    )
    return saved.rule


async def _remove(info: Info, kind: RuleKind, uuid: str) -> Rule:
    if not await _one(info, kind, uuid):
        raise NotFound(f"uuid: there is no such rule as {uuid}")
    return await info.context.repository.rules.remove(uuid)


@strawberry.type
class RuleQueries:
    @resolver(LineageNodeBlockPattern | None)
    async def get_lineage_node_block_pattern(self, info: Info, uuid: Annotated[str, about("Its id.")]) -> Rule | None:
        """One rule, or null."""
        return await _one(info, RuleKind.BLOCK, uuid)

    @resolver(list[LineageNodeBlockPattern | None] | None)
    async def get_lineage_node_block_patterns(
        self, info: Info, resource_id: Annotated[str, about(_RESOURCE)]
    ) -> list[Rule]:
        """Those of one resource."""
        return await _listed(info, RuleKind.BLOCK, resource_id)

    @resolver(LineageNodeReplacementRule | None)
    async def get_lineage_node_replacement_rule(self, info: Info, uuid: _Uuid) -> Rule | None:
        """One rule, or null."""
        return await _one(info, RuleKind.RENAME, uuid)

    @resolver(list[LineageNodeReplacementRule | None] | None)
    async def get_lineage_node_replacement_rules(self, info: Info, resource_id: _Resource) -> list[Rule]:
        """Those of one resource, in the order in which they apply."""
        return await _listed(info, RuleKind.RENAME, resource_id)

    @resolver(LineageNodeCollapsingRule | None)
    async def get_lineage_node_collapsing_rule(self, info: Info, uuid: _Uuid) -> Rule | None:
        """One rule, or null."""
        return await _one(info, RuleKind.COLLAPSE, uuid)

    @resolver(list[LineageNodeCollapsingRule | None] | None)
    async def get_lineage_node_collapsing_rules(self, info: Info) -> list[Rule]:
        """All of them."""
        return await _listed(info, RuleKind.COLLAPSE)

    @resolver()
    async def simulate_lineage_node_replacement_rule(
        self,
        info: Info,
        pattern: _Pattern,
        replacement: _Replacement,
        test_input_strings: Annotated[list[str | None], about("The texts.")],
        case_insensitive: Annotated[bool | None, about("Ignore letter case.")] = None,
    ) -> list[LineageNodeReplacementRuleResult | None] | None:
        """Try a replacement on some texts, and store nothing."""
        settings = info.context.repository.settings
        Terms(RuleKind.RENAME, pattern=pattern, replacement=replacement).check(settings)
        settings.enforce("max_rules", len(test_input_strings), "texts", "testInputStrings")
        results: list[LineageNodeReplacementRuleResult | None] = []
        for text in test_input_strings:
            settings.enforce("max_name_bytes", len((text or "").encode()), "bytes", "testInputStrings")
            after = text and await in_thread(replaced, pattern, replacement, text, bool(case_insensitive))
            info.context.repository.view.spend(len(after or "") // _CHARACTERS_FOR_ONE_NODE)
            results.append(LineageNodeReplacementRuleResult(test_input_string=text, replaced_string=after))
        return results


@strawberry.type
class RuleMutations:
    @resolver(result_of("createOrUpdateLineageNodeBlockPattern", "pattern", LineageNodeBlockPattern, _RULE))
    async def create_or_update_lineage_node_block_pattern(
        self,
        info: Info,
        resource_id: _Resource,
        project_regexp: Annotated[str | None, about("Searched for in a relation's database.")] = None,
        dataset_regexp: Annotated[str | None, about("Searched for in its schema.")] = None,
        table_regexp: Annotated[str | None, about("Searched for in its bare name.")] = None,
        uuid: _ToUpdate = None,
        reason: _Reason = None,
    ) -> Rule:
        """Keep out the relations in whose names all the patterns are found, stored ones too. Needs an admin."""
        patterns = project_regexp or None, dataset_regexp or None, table_regexp or None
        if not any(patterns):
            raise BadInput("give projectRegexp, datasetRegexp or tableRegexp")
        return await _save(info, Terms(RuleKind.BLOCK, resource_id, None, *patterns), reason, uuid)

    @resolver(result_of("createOrUpdateLineageNodeReplacementRule", "rule", LineageNodeReplacementRule, _RULE))
    async def create_or_update_lineage_node_replacement_rule(
        self,
        info: Info,
        resource_id: _Resource,
        pattern: _Pattern,
        replacement: _Replacement,
        case_insensitive: _IgnoresCase = None,
        uuid: _ToUpdate = None,
        reason: _Reason = None,
    ) -> Rule:
        """Rewrite objectIds, stored ones too. Their old MCONs still resolve. Needs an admin."""
        terms = Terms(
            RuleKind.RENAME, resource_id, pattern, replacement=replacement, ignores_case=bool(case_insensitive)
        )
        return await _save(info, terms, reason, uuid)

    @resolver(result_of("createOrUpdateLineageNodeCollapsingRule", "rule", LineageNodeCollapsingRule, _RULE))
    async def create_or_update_lineage_node_collapsing_rule(
        self,
        info: Info,
        pattern: _Pattern,
        case_insensitive: _IgnoresCase = False,
        uuid: _ToUpdate = None,
        reason: _Reason = None,
    ) -> Rule:
        """Have walks pass through some nodes without listing them. Needs an admin."""
        return await _save(
            info, Terms(RuleKind.COLLAPSE, pattern=pattern, ignores_case=bool(case_insensitive)), reason, uuid
        )

    @resolver(result_of("deleteLineageNodeBlockPattern", "pattern", LineageNodeBlockPattern, _RULE))
    async def delete_lineage_node_block_pattern(self, info: Info, uuid: _Uuid) -> Rule:
        """Remove a rule. What it hid comes back at once. Needs an admin."""
        return await _remove(info, RuleKind.BLOCK, uuid)

    @resolver(result_of("deleteLineageNodeReplacementRule", "rule", LineageNodeReplacementRule, _RULE))
    async def delete_lineage_node_replacement_rule(self, info: Info, uuid: _Uuid) -> Rule:
        """Remove a rule. The old names come back at once. Needs an admin."""
        return await _remove(info, RuleKind.RENAME, uuid)

    @resolver(result_of("deleteLineageNodeCollapsingRule", "rule", LineageNodeCollapsingRule, _RULE))
    async def delete_lineage_node_collapsing_rule(self, info: Info, uuid: _Uuid) -> Rule:
        """Remove a rule. Needs an admin."""
        return await _remove(info, RuleKind.COLLAPSE, uuid)
