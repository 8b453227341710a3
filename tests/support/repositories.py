"""Writing straight to a repository, for tests that need several requests in flight."""

import asyncio

from lineage_gql.model.batch import Batch, NodeRef, ResourceRef


def asset(name, resource=None):
    return NodeRef(resource or ResourceRef(), "asset", name)


async def write(database, **parts):
    async with database.repository(await database.keys.account()) as repository:
        return await repository.write([Batch("api", **parts)])


async def write_together(database, batches):
    """Each batch's result or error. All are queued before the writer takes any, however slow the machine is."""
    account = await database.keys.account()
    writes = [database.repository(account).write([batch]) for batch in batches]
    return await asyncio.gather(*writes, return_exceptions=True)
