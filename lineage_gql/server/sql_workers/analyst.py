"""A request's way to the workers: it waits for its account's turn, and stops when its caller hangs up."""

import asyncio
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple, TypeVar

from starlette.requests import Request

from lineage_gql.errors import BadInput
from lineage_gql.fairness import FairPool
from lineage_gql.importers.sql.jobs import LookUp
from lineage_gql.model.batch import NodeRef
from lineage_gql.repository import Repository
from lineage_gql.server.sql_workers.pool import run_in_worker
from lineage_gql.settings import Settings, variable

T = TypeVar("T")


def turns_at_workers(settings: Settings) -> FairPool:
    """Make an app's queue for the workers, of which one account may use half."""
    return FairPool(
        settings.sql_workers,
        share=max(settings.sql_workers // 2, 1),
        wait_seconds=settings.sql_wait_seconds,
        refusal=f"too much SQL is waiting to be analysed ({variable('sql_workers')}); try again",
    )


class Analyst(NamedTuple):
    repository: Repository
    request: Request | None = None  # whose body has been read; None on the command line

    async def run(self, work: Callable[[LookUp], T]) -> T:
        """Return what the work does, or raise what it raises. It and its result must be fit to pickle."""
        if self.request is None:
            return await self._in_turn(work)
        analysis, hang_up = asyncio.create_task(self._in_turn(work)), asyncio.create_task(_hang_up(self.request))
        try:
            await asyncio.wait([analysis, hang_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hang_up.cancel()
            if analysis.cancel():
                await asyncio.wait([analysis])
        if analysis.cancelled():
            raise BadInput("the client went away before its SQL was analysed")
        return analysis.result()

    async def _in_turn(self, work: Callable[[LookUp], T]) -> T:
        await self.repository.leave_view()  # no connection is held while it waits
        turns: FairPool | None = self.request.app.state.turns_at_workers if self.request else None
        async with turns.hold(self.repository.account.key) if turns else nullcontext():
            if sys.platform == "win32":
                return await self._in_thread(work)
            return await run_in_worker(work, self.repository.settings, self._stored_columns)

    async def _in_thread(self, work: Callable[[LookUp], T]) -> T:
        """Do the work with no limits, where there are no Unix signals and sockets to run workers with."""
        loop = asyncio.get_running_loop()
        return await asyncio.to_thread(
            work, lambda tables: asyncio.run_coroutine_threadsafe(self._stored_columns(tables), loop).result()
        )

    async def _stored_columns(self, tables: Sequence[NodeRef]) -> Mapping[NodeRef, Sequence[str]]:
        columns = await self.repository.declared_columns(tables)
        await self.repository.leave_view()
        return columns


async def _hang_up(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
