"""Writing straight to a repository, for tests that need several requests in flight."""

from lineage_gql.model.batch import Batch, NodeRef, ResourceRef


def asset(name, resource=None):
    return NodeRef(resource or ResourceRef(), "asset", name)


async def write(database, **parts):
    async with database.repository(await database.keys.account()) as repository:
        return await repository.write([Batch("api", **parts)])
