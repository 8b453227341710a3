"""Rules: corrections that outlive every import."""

from typing import Annotated

import strawberry

from lineage_gql import mcon
from lineage_gql.errors import BadInput
from lineage_gql.model.batch import ResourceRef
from lineage_gql.model.copies import Copy, OtherName, Schema
from lineage_gql.model.kinds import RuleKind
from lineage_gql.model.rules import Identity, Rule, Terms
from lineage_gql.repository import Repository
from lineage_gql.repository.reading import copies
from lineage_gql.repository.rules import SavedRule
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.copies import CopyReport, LineageCopy, LineageCopyInput
from lineage_gql.server.graphql.declare import about, derived, described, optional, resolver
from lineage_gql.server.graphql.inputs import ASSET, DryRun
from lineage_gql.server.graphql.scalars import UUID, DateTime

REASON, AUTHOR = "Why it is there.", "The id of the key that wrote it, or whoever did so without a key."


@strawberry.type(description="An end of a blocked edge.")
class LineageRuleEnd:
    resource_id: UUID = described("Its resource.")
    object_type: str = described("Its type; `table` for any relation.")
    object_id: str = described("Its id.")


@strawberry.type(description="A correction that outlives every import.")
class LineageRule:
    uuid: UUID = described("Its id.")
    kind: RuleKind = derived("terms.kind", "What it does.")
    summary: str = derived("terms.summary", "What it does, in words.")
    resource_id: UUID | None = derived("terms.resource", "The resource that it acts in. Null: all of them.")
    pattern: str | None = derived("terms.pattern", "Searched for in an objectId.")
    project_regexp: str | None = derived("terms.project_pattern", "Searched for in a relation's database.")
    dataset_regexp: str | None = derived("terms.dataset_pattern", "Searched for in a relation's schema.")
    table_regexp: str | None = derived("terms.table_pattern", "Searched for in a relation's bare name.")
    replacement: str | None = derived("terms.replacement", "What a RENAME puts in the place of each match.")
    case_insensitive: bool = derived(
        "terms.ignores_case", "Whether it ignores letter case. In a relation's id it always does."
    )
    source: LineageRuleEnd | None = derived("terms.source", "The upstream end of a blocked edge.")
    destination: LineageRuleEnd | None = derived("terms.destination", "Its downstream end.")
    copy: LineageCopy | None = derived("terms.copy", "What a COPY says.")
    reason: str | None = described(REASON)
    author: str | None = described(AUTHOR)
    created_at: DateTime = described("When it was added.")
    updated_at: DateTime = described("When it was last written.")

    @resolver(CopyReport | None)
    @staticmethod
    async def copied(rule: strawberry.Parent[Rule], info: Info) -> copies.CopyReport | None:
        """What a COPY matches now, and what it does not."""
        return await info.context.repository.rules.copied(rule)

    @resolver(list[str])
    @staticmethod
    async def warnings(rule: strawberry.Parent[Rule], info: Info) -> list[str]:
        """What removing it does not put back, since an older release applied it, and how to mend that."""
        return await info.context.repository.rules.warnings(rule)


@strawberry.input(description="A rule to add. Patterns are RE2's, and are searched for anywhere in an objectId.")
class LineageRuleInput:
    kind: RuleKind = described("What it does.")
    reason: str = described(REASON)
    resource: str | None = optional("The name or UUID of the resource that it acts in. Null: all of them.")
    pattern: str | None = optional("For BLOCK, RENAME and COLLAPSE.")
    replacement: str | None = optional("For RENAME. `\\1` or `$1` stands for a group.")
    case_insensitive: bool = optional("Ignore letter case. In a relation's id it is always ignored.", False)
    source: str | None = optional(f"For BLOCK_EDGE. {ASSET}")
    destination: str | None = optional("For BLOCK_EDGE.")
    copy: LineageCopyInput | None = optional("For COPY.")
    author: str | None = optional("Counts only where no key says who calls.")


@strawberry.type(description="The result of addLineageRule.")
class AddedLineageRule:
    rule: LineageRule = described("The rule as stored.")
    node_count: int = derived("matched.node_count", "How many live nodes it matched.")
    edge_count: int = derived("matched.edge_count", "How many live edges it hides, or a COPY makes.")
    matches: list[str] = derived("matched.names", "The first 1,000, as `node`, `old -> new` or `source > destination`.")
    copied: CopyReport | None = derived("matched.copied", "What a COPY matches, and what it does not.")


async def _end(repository: Repository, asset: str | None, field: str) -> Identity | None:
    """Find an end of an edge. One that is given by its MCON need not be stored yet."""
    if asset is None:
        return None
    if not mcon.looks_like_mcon(asset) or await repository.finder.find(asset, field):
        return Identity.of(await repository.finder.name_in(asset, await repository.finder.get(asset, field)))
    given = mcon.parse(asset, field)
    if given.account_id != repository.account.uuid:
        raise BadInput("is an MCON of another account", field)
    return Identity.of(given)


async def _copy(repository: Repository, given: LineageCopyInput) -> Copy:
    async def schema(name: str, resource: str | None) -> Schema:
        uuid = await repository.resources.written_uuid(ResourceRef.parse(resource)) if resource else None
        return Schema.parse(uuid, name)

    return Copy(
        await schema(given.source, given.from_resource),
        await schema(given.destination, given.to_resource),
        given.loader,
        given.prefix or None,
        tuple(OtherName(other.table, other.column, other.copied_as) for other in given.other_names or ()),
    )


async def _terms_of(repository: Repository, rule: LineageRuleInput) -> Terms:
    resource = None
    if rule.resource is not None:
        await repository.resources.require(rule.resource, "resource")
        resource = await repository.resources.written_uuid(ResourceRef.parse(rule.resource))
    return Terms(
        rule.kind,
        resource,
        rule.pattern,
        replacement=rule.replacement,
        ignores_case=rule.case_insensitive,
        source=await _end(repository, rule.source, "source"),
        destination=await _end(repository, rule.destination, "destination"),
        copy=await _copy(repository, rule.copy) if rule.copy else None,
    )


@strawberry.type
class CorrectionQueries:
    @resolver(list[LineageRule])
    async def lineage_rules(
        self, info: Info, uuid: Annotated[UUID | None, about("Only the rule with this id.")] = None
    ) -> list[Rule]:
        """The account's rules, in the order in which they apply."""
        return [rule for rule in await info.context.repository.rules.listed() if uuid in (None, rule.uuid)]

    @resolver(LineageRule | None)
    async def find_lineage_rule(
        self, info: Info, rule: Annotated[LineageRuleInput, about("Its reason and author do not count.")]
    ) -> Rule | None:
        """The stored rule that does what this one does, which addLineageRule would update. Null: there is none."""
        repository = info.context.repository
        return await repository.rules.find(await _terms_of(repository, rule))


@strawberry.type
class CorrectionMutations:
    @resolver(AddedLineageRule | None)
    async def add_lineage_rule(
        self, info: Info, rule: Annotated[LineageRuleInput, about("What to add.")], dry_run: DryRun = False
    ) -> SavedRule:
        """Add a rule, and apply it to what is stored. Needs an admin."""
        repository = info.context.repository
        if not rule.reason.strip():
            raise BadInput("must not be empty", "reason")
        terms = await _terms_of(repository, rule)
        named = (rule.copy.from_resource, rule.copy.to_resource) if rule.copy else ()
        resources = [ResourceRef.parse(name) for name in named if name]
        author = info.context.caller.name or info.context.caller.key_id or rule.author
        return await repository.rules.save(terms, rule.reason, author, dry_run=dry_run, resources=resources)

    @resolver(LineageRule | None)
    async def remove_lineage_rule(self, info: Info, uuid: Annotated[UUID, about("The rule's id.")]) -> Rule:
        """Remove a rule of any kind. What it hid or renamed comes back at once. Needs an admin."""
        return await info.context.repository.rules.remove(uuid)
