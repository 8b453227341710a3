"""Whose subscriptions some assets fall under."""

from collections.abc import Collection, Mapping, Sequence

from lineage_gql.model.kinds import SubjectKind
from lineage_gql.model.subscriptions import Subscription
from lineage_gql.repository import Repository


async def assets_by_subscriber(
    repository: Repository,
    subscriptions: Sequence[Subscription],
    keys: Collection[int],
    more_owners: Mapping[int, Sequence[str]] | None = None,
) -> dict[str, set[int]]:
    """Return those of the nodes that each subscription is about. A check may know of `more_owners` than the graph."""
    found: dict[str, set[int]] = {}
    if by_owner := [one for one in subscriptions if one.kind is SubjectKind.OWNER]:
        owned: dict[str, set[int]] = {}
        for key, owners in [*(await repository.nodes.owners(keys)).items(), *(more_owners or {}).items()]:
            for owner in owners:
                owned.setdefault(owner, set()).add(key)
        known = await repository.survey.owners()
        for one in by_owner:
            found[one.name] = {
                key for owner, own in owned.items() if known.is_among(one.subject, [owner]) for key in own
            }
    if by_tag := [one for one in subscriptions if one.kind is SubjectKind.TAG]:
        tagged: dict[str, set[int]] = {}
        for tags_by_node in (await repository.survey.tags(keys), await repository.survey.column_tags(keys)):
            for key, tags in tags_by_node.items():
                for spelling in {spelling for tag in tags for spelling in (tag, tag.partition("=")[0])}:
                    tagged.setdefault(spelling.casefold(), set()).add(key)
        found |= {one.name: tagged.get(one.subject.casefold(), set()) for one in by_tag}
    if by_asset := [one for one in subscriptions if one.kind is SubjectKind.ASSET]:
        nodes = await repository.finder.by_mcons([one.subject for one in by_asset], "asset")
        found |= {one.name: {node.key} for one, node in zip(by_asset, nodes, strict=True) if node and node.key in keys}
    return {name: own for name, own in found.items() if own}
