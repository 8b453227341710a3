"""One account's lineage, for one request."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import Self, TypeVar

from lineage_gql.errors import within
from lineage_gql.mcon import parse
from lineage_gql.model.batch import Batch, NodeRef, Redefined, Written, partial_names
from lineage_gql.model.dump import Record
from lineage_gql.model.entities import StoredSql
from lineage_gql.model.history import NOBODY, Author, Span
from lineage_gql.model.kinds import Direction, EdgeType
from lineage_gql.model.masking import masked, masked_batches
from lineage_gql.model.paging import Page
from lineage_gql.model.placement import Placement
from lineage_gql.model.rules import Identity, RuleSet
from lineage_gql.model.text import check_name
from lineage_gql.model.times import format_time
from lineage_gql.repository.checks import Checks
from lineage_gql.repository.directory import Directory, load_aliases
from lineage_gql.repository.producers import Producers
from lineage_gql.repository.properties import Properties
from lineage_gql.repository.reading.as_written import AsWritten
from lineage_gql.repository.reading.edges import Edges
from lineage_gql.repository.reading.expiring import ExpiringLineage, expiring
from lineage_gql.repository.reading.export import export
from lineage_gql.repository.reading.finder import Finder
from lineage_gql.repository.reading.history import History
from lineage_gql.repository.reading.lineage import Walks
from lineage_gql.repository.reading.nodes import Nodes
from lineage_gql.repository.reading.runs import Runs
from lineage_gql.repository.reading.search import Search
from lineage_gql.repository.reading.survey import Survey
from lineage_gql.repository.reading.usage import Usages
from lineage_gql.repository.reading.view import PastView, ReadView
from lineage_gql.repository.resources import Resources
from lineage_gql.repository.rules import Rules
from lineage_gql.repository.sources import Sources
from lineage_gql.repository.stored_rules import load_rules
from lineage_gql.repository.subscriptions import Subscriptions
from lineage_gql.repository.writing.copies import link_copies
from lineage_gql.repository.writing.hiding import hide_after
from lineage_gql.repository.writing.producers import claimants_of, stored_producers
from lineage_gql.repository.writing.removal import Deleted, remove_edges, remove_named, withdraw_claims
from lineage_gql.repository.writing.restore import Restored, restore
from lineage_gql.repository.writing.reverting import Reverted, revert
from lineage_gql.repository.writing.steps import WriteRequest
from lineage_gql.repository.writing.strays import meet_after
from lineage_gql.repository.writing.transaction import Transaction
from lineage_gql.repository.writing.working_copy import WorkingCopy
from lineage_gql.repository.writing.writer import Writer
from lineage_gql.secrets import mask
from lineage_gql.threads import in_thread

T = TypeVar("T")

_MOST_CHECKED_ON_THE_LOOP = 2000  # nodes and edges; a larger write is checked in a thread


class Repository:
    """Reads see one moment of the database, and after a write of its own, a later one."""

    def __init__(self, view: ReadView, writer: Writer, author: Author = NOBODY) -> None:
        self._by = author
        self._writer = writer
        self.view = view
        self.account = view.account
        self.settings = view.settings
        self.now = view.now
        self.nodes = Nodes(view)
        self.edges = Edges(view, self.nodes)
        self.finder = Finder(view, self.nodes)
        self.as_written = AsWritten(view, self.nodes, self.finder.through_blocks())
        self.walks = Walks(view, self.nodes, self.edges)
        self.runs = Runs(view)
        self.usage = Usages(view)
        self.survey = Survey(view, self.nodes)
        self.history = History(view)
        self.search = Search(view, self.nodes)
        self.properties = Properties(view, self.transact)
        self.producers = Producers(view, self.transact)
        self.rules = Rules(view, self.transact)
        self.resources = Resources(view, self.transact)
        self.sources = Sources(view, self.resources, self.transact)
        self.subscriptions = Subscriptions(view, self.transact)
        self.checks = Checks(view)
        self._pasts: list[Repository] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.view.close()
        self._free_nodes()

    def _free_nodes(self) -> None:
        """The parts of a request refer to each other, so what they hold would wait for a full collection."""
        self.nodes.forget()
        for past in self._pasts:
            past._free_nodes()

    def during(self, span: Span) -> "Repository":
        """Return the graph as it was, to read within this request."""
        self._pasts.append(Repository(PastView(self.view, span), self._writer))
        return self._pasts[-1]

    async def expiring(self, within_days: int, page: Page) -> ExpiringLineage:
        return await expiring(self.view, self.nodes, self.edges, within_days, page)

    async def write(
        self,
        batches: Sequence[Batch],
        returning: bool = False,
        dry_run: bool = False,
        label: str | None = None,
        are_checked: bool = False,
    ) -> Written:
        """Store the batches whole or not at all, and return once they are on disk."""
        author = self._author(label)
        if not batches:
            return Written()
        size = sum(batch.size + len(batch.runs) for batch in batches)
        if size > _MOST_CHECKED_ON_THE_LOOP or any(batch.queries for batch in batches):
            batches = await in_thread(self._admitted, batches, are_checked)
        else:
            batches = self._admitted(batches, are_checked)
        batches, superseded = await self.resources.with_stored_producers(batches)
        await self.leave_view()
        return await self._writer.write(
            self.account, WriteRequest(batches, self.now, returning, superseded), author, dry_run
        )

    def _admitted(self, batches: Sequence[Batch], are_checked: bool) -> Sequence[Batch]:
        """Mask the batches' secrets, whichever door they came by, and check what is left."""
        batches = masked_batches(batches)
        for batch in () if are_checked else batches:
            batch.check(self.settings)
        return batches

    async def delete_node(self, mcon: str) -> Deleted:
        async def delete(copy: WorkingCopy, finder: Finder) -> Deleted:
            node = await finder.stored_under(mcon)
            return await remove_named(copy, node.key, Identity.of(masked(parse(mcon)))) if node else Deleted()

        return await self._edit(delete)

    async def delete_edge(self, source: NodeRef, destination: NodeRef, edge_type: EdgeType | None) -> Deleted:
        for side, end in (("source", source), ("destination", destination)):
            with within(side):
                end.check(self.settings)
        types = list(EdgeType) if edge_type is None else [edge_type]

        async def delete(copy: WorkingCopy, finder: Finder) -> Deleted:
            upstream, downstream = await finder.by_ref(source), await finder.by_ref(destination)
            if not (upstream and downstream):
                return Deleted()
            directory = await Directory.load(copy.session, self.account, [source.resource, destination.resource])
            ends = masked([source, destination])
            given = [Identity(directory.written_uuid(end.resource), end.object_type, end.object_id) for end in ends]
            return await remove_edges(copy, upstream, downstream, types, given)

        return await self._edit(delete)

    async def withdraw(self, mcons: Sequence[str], producers: Sequence[str]) -> int:
        """Remove all that these producers say of the nodes, and return how many of the nodes they claimed."""

        async def withdraw(copy: WorkingCopy, finder: Finder) -> int:
            nodes = await finder.by_mcons(mcons, "mcons")
            stored = await stored_producers(copy.session, self.account, masked(producers))
            claimants = await claimants_of(copy.session, self.account, stored.values())
            return await withdraw_claims(copy, {node.key for node in nodes if node}, claimants)

        return await self._edit(withdraw)

    async def stored_tables(self, written: Sequence[NodeRef]) -> dict[NodeRef, list[str]]:
        """Return each live table that one of these names may mean, with its declared columns, if it has any."""
        refs = list(written)
        for resource, names in partial_names(written).items():
            refs += [NodeRef(resource, "table", found) for found in await self.as_written.table_ids(resource, names)]
        return await self.as_written.columns(await self.as_written.found(refs))

    async def stored_definitions(self, wanted: Redefined) -> dict[NodeRef, Sequence[StoredSql]]:
        """Return the SQL of each reference that means a live node, and of the dependents that are wanted too."""
        found = await self.as_written.found(wanted.refs)
        if fired := {found[ref].key: ref for ref in wanted.fired if ref in found}:
            below = self.edges.neighbours(Direction.DOWNSTREAM)
            nodes = await self.nodes.load((await below.step(list(fired))).neighbours)
            pairs = [(fired[near], nodes[far]) for near, far in below.followed.ends() if far in nodes]
            pairs = [(ref, node) for ref, node in pairs if wanted.needs(ref, node.object_type)]
            ids = await self.as_written.ids({node.key for _, node in pairs})
            refs = [NodeRef(ref.resource, node.object_type, name) for ref, node in pairs for name in ids[node.key]]
            found |= await self.as_written.found(refs)
        return await self.as_written.stored_sql(found)

    def export(self, with_history: bool = False) -> AsyncIterator[bytes]:
        return export(self.view, self.nodes, with_history)

    async def restore(self, records: Iterable[Record], dry_run: bool = False, label: str | None = None) -> Restored:
        return await self.transact(lambda session: restore(session, self.view.inside(session), records), dry_run, label)

    async def revert(self, producer: str, to: int, dry_run: bool = False, label: str | None = None) -> Reverted:
        """Put one producer's claims back as they were."""
        label = label or f"revert to {format_time(to)}"
        return await self.transact(lambda session: revert(session, self.view, producer, to), dry_run, label)

    async def transact(
        self, work: Callable[[Transaction], Awaitable[T]], dry_run: bool = False, label: str | None = None
    ) -> T:
        author = self._author(label)

        async def work_then_hide(session: Transaction) -> T:
            before = await load_rules(session, self.account)
            result = await work(session)
            after = await load_rules(session, self.account)
            await meet_after(
                session,
                self.account,
                Placement(RuleSet(after, self.settings), await load_aliases(session, self.account)),
                before != after,
            )
            await link_copies(session, self.account, before, after)
            await hide_after(session, self.account, before, after, self.settings)
            return result

        await self.leave_view()
        return await self._writer.run(self.account, work_then_hide, dry_run, author)

    def _author(self, label: str | None) -> Author:
        if label:
            check_name(label, "label", self.settings)
        return self._by._replace(label=mask(label) if label else None)

    async def _edit(self, change: Callable[[WorkingCopy, Finder], Awaitable[T]]) -> T:
        """Find nodes and change a working copy in one transaction, which then saves the copy."""

        async def change_and_save(session: Transaction) -> T:
            copy = WorkingCopy(session, self.account, self.now)
            result = await change(copy, Finder.inside(self.view, session))
            await copy.save()
            return result

        return await self.transact(change_and_save)

    async def leave_view(self) -> None:
        """Give the read connection back. A later read takes another, and sees what was written meanwhile."""
        await self.view.release()
        self.nodes.forget()
