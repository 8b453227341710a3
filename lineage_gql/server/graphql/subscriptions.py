"""Subscriptions, and publishing a check's answer, of which they may be told."""

import uuid
from typing import Annotated, NamedTuple

import strawberry
from strawberry import Parent

from lineage_gql.check.published import read_answer
from lineage_gql.errors import BadInput
from lineage_gql.model.entities import name_of
from lineage_gql.model.kinds import SubjectKind
from lineage_gql.model.subscriptions import Notice, Subscription
from lineage_gql.notify.audience import assets_by_subscriber
from lineage_gql.notify.channels import channel_of
from lineage_gql.notify.courier import send_to
from lineage_gql.notify.notices import about_check
from lineage_gql.repository import Repository, checks
from lineage_gql.repository.subscriptions import Added, Address
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.server.access import WRITERS
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, described, resolver
from lineage_gql.server.graphql.inputs import ASSET, DryRun
from lineage_gql.server.graphql.scalars import DateTime, JSONString
from lineage_gql.threads import in_thread

Name = Annotated[str, about("The subscription's name.")]

_DESTINATION = "A webhook's URL, of Slack, Teams or your own, or a mailtos:// URL. It is never shown again."


async def _count_assets(subscriptions: list[Subscription], repository: Repository) -> dict[Subscription, int]:
    found = await assets_by_subscriber(repository, subscriptions, await repository.survey.nodes())
    return {one: len(found.get(one.name, ())) for one in subscriptions}


@strawberry.type(description="Sends what concerns one owner, tag or asset to a destination, which is never shown.")
class LineageSubscription:
    name: str = described("Its name in the account.")
    kind: SubjectKind = described("What it is about.")
    subject: str = described("The owner, the tag, or the asset's MCON.")
    channel: str = described("`slack`, `teams`, `email` or `webhook`.")
    managed_by: str | None = described("The name of the lineage.toml that keeps it.")
    created_at: DateTime = described("When it was added.")
    last_sent_at: DateTime | None = described("When a message last went out.")
    last_error: str | None = described("Why the last try failed, if it did.")

    @resolver()
    @staticmethod
    async def waiting(subscription: Parent[Subscription], info: Info) -> int:
        """How many messages have yet to go out."""
        return (await info.context.repository.subscriptions.waiting()).get(subscription.name, 0)

    @resolver()
    @staticmethod
    async def asset_count(subscription: Parent[Subscription], info: Info) -> int:
        """How many assets it is about now. With none, it may be misspelt."""
        return await info.context.load(_count_assets, subscription, info.context.repository)


@strawberry.type(description="The result of addSubscription.")
class AddedSubscription:
    subscription: LineageSubscription = described("As it is stored.")
    is_new: bool = described("Whether there was none of that name.")
    is_changed: bool = described("False if the very same was there.")


@strawberry.type(description="A check's answer, kept so that a link can show it.")
class PublishedCheck:
    id: str = described("Its id.")
    created_at: DateTime = described("When it was published.")
    author: str | None = described("The person or the key that published it.")
    answer: JSONString = described("The parts of `check --format json` that its page shows.")

    @resolver()
    @staticmethod
    def url(check: Parent[checks.PublishedCheck], info: Info) -> str:
        """Its page in the explorer."""
        return f"{info.context.base_url() or info.context.repository.settings.own_url}?check={check.id}"


@strawberry.type(description="The result of publishCheck.")
class PublishCheck:
    check: PublishedCheck = described("As it is stored.")
    notified: list[str] = described("The subscriptions for which a message now waits.")


class _Published(NamedTuple):
    check: checks.PublishedCheck
    notified: list[str]


@strawberry.type
class SubscriptionQueries:
    @resolver(list[LineageSubscription])
    async def lineage_subscriptions(self, info: Info) -> list[Subscription]:
        """The account's subscriptions, by name."""
        return await info.context.repository.subscriptions.listed()

    @resolver(PublishedCheck | None)
    async def published_check(self, info: Info, id: Annotated[str, about("From its link.")]) -> checks.PublishedCheck:
        """A check's answer, as it was published."""
        return await info.context.repository.checks.get(id)


@strawberry.type
class SubscriptionMutations:
    @resolver(AddedSubscription | None)
    async def add_subscription(
        self,
        info: Info,
        destination: Annotated[str, about(_DESTINATION)],
        owner: Annotated[str | None, about("Be told of this owner's assets: a name, an address or a channel.")] = None,
        tag: Annotated[str | None, about("Or of the assets that have this tag, or a column that has it.")] = None,
        asset: Annotated[str | None, about(f"Or of this asset. {ASSET}")] = None,
        name: Annotated[str | None, about("Null: the owner, the tag or the asset's name.")] = None,
        managed_by: Annotated[str | None, about("The name of the lineage.toml that keeps it.")] = None,
        replace: Annotated[bool, about("Replace a subscription of that name.")] = False,
        dry_run: DryRun = False,
    ) -> Added:
        """Have one owner's, tag's or asset's troubles sent somewhere. Needs an admin."""
        repository = info.context.repository
        given = [pair for pair in zip(SubjectKind, (owner, tag, asset), strict=True) if pair[1] is not None]
        if len(given) != 1:
            raise BadInput("give exactly one of owner, tag and asset")
        [(kind, subject)] = given
        called = subject = str(subject).strip()
        if kind is SubjectKind.ASSET:
            node = await repository.finder.get(subject)
            called, subject = name_of(node), node.mcon
        address = Address(destination.strip(), info.context.base_url() or None)
        channel = await in_thread(channel_of, address.destination)
        new = Subscription(called if name is None else name, kind, subject, channel, managed_by, repository.now)
        return await repository.subscriptions.add(new, address, replace, dry_run)

    @resolver(LineageSubscription | None)
    async def remove_subscription(self, info: Info, name: Name) -> Subscription:
        """Remove a subscription, with the messages that wait for it. Needs an admin."""
        return await info.context.repository.subscriptions.remove(name)

    @resolver(LineageSubscription | None)
    async def test_subscription(self, info: Info, name: Name) -> Subscription:
        """Send it a message now. It is an error if that does not go out. Needs an admin."""
        repository = info.context.repository
        found = await repository.subscriptions.named(name)
        lines = [f"You will be told here when a lost column, a failed run or a late source hits {found.name}."]
        await send_to(repository, found.name, Notice("A test from lineage-gql", lines, ""), str(uuid.uuid4()))
        return found

    @resolver(PublishCheck | None)
    async def publish_check(
        self,
        info: Info,
        answer: Annotated[JSONString, about("What `check --format json` prints.")],
        notify: Annotated[bool, about("Tell the subscribers whose assets it hits. That needs a writer.")] = False,
    ) -> _Published:
        """Keep a check's answer, so that a link can show it. A reader may, since the graph stays as it is."""
        caller, repository = info.context.caller, info.context.repository
        if notify:
            caller.require(WRITERS, "notify")
        read, stored = await in_thread(read_answer, answer)
        check = repository.checks.new(stored, caller.name or caller.key_id)
        notices = await about_check(repository, read, check.id) if notify else {}

        async def save(session: Transaction) -> None:
            await repository.checks.save(session, check)
            await repository.subscriptions.queue(session, notices)

        await repository.transact(save)
        return _Published(check, sorted(notices))
