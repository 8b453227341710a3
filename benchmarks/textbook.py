"""The baseline: a recursive query on well-indexed tables, stock Strawberry with its caches, an ORM session a write."""

import hashlib
import sys
import time
from collections import defaultdict

import orjson
import strawberry
import uvicorn
from sqlalchemy import BigInteger, Integer, event, select, text
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import async_sessionmaker, create_async_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
from strawberry.asgi import GraphQL
from strawberry.extensions import ParserCache, ValidationCache

WEEK = 7 * 86_400 * 10**6
# Run on the product's database, to copy its graph into tables of the baseline's own.
SET_UP = """
CREATE TABLE textbook_nodes (id {serial} PRIMARY KEY, mcon text NOT NULL, object_type text,
    object_id text, expire_at bigint);
CREATE TABLE textbook_edges (source_id bigint, destination_id bigint, expire_at bigint,
    PRIMARY KEY (source_id, destination_id) {covering}) {clustered};
INSERT INTO textbook_nodes SELECT n.id, '{prefix}' || n.object_type || '++' || n.object_id, n.object_type, n.object_id,
    n.expire_at FROM nodes n ORDER BY n.id;
INSERT INTO textbook_edges SELECT source_id, destination_id, expire_at FROM edges ORDER BY 1, 2;
CREATE UNIQUE INDEX textbook_nodes_by_mcon ON textbook_nodes (mcon);
CREATE INDEX textbook_edges_upstream ON textbook_edges (destination_id, source_id, expire_at);
{analyse}"""
# UNION over ids alone ends on cycles and never lists paths. The depths then come from the edges, in Python.
DOWNSTREAM = text("""
WITH RECURSIVE reached(id) AS (
    SELECT id FROM textbook_nodes WHERE mcon = :mcon AND expire_at > :now
    UNION
    SELECT e.destination_id FROM reached r CROSS JOIN textbook_edges e CROSS JOIN textbook_nodes n
    WHERE e.source_id = r.id AND e.expire_at > :now AND n.id = e.destination_id AND n.expire_at > :now
)
SELECT n.id, CAST(NULL AS bigint), n.mcon, n.object_type, n.object_id
FROM reached r CROSS JOIN textbook_nodes n WHERE n.id = r.id
UNION ALL
SELECT e.source_id, e.destination_id, NULL, NULL, NULL FROM reached r CROSS JOIN textbook_edges e
WHERE e.source_id = r.id AND e.expire_at > :now""")
KEY = text("SELECT 1 FROM api_keys WHERE secret_hash = :hash")


class Base(DeclarativeBase):
    pass


class NodeRow(Base):
    __tablename__ = "textbook_nodes"
    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    mcon: Mapped[str]
    object_type: Mapped[str]
    object_id: Mapped[str]
    expire_at: Mapped[int] = mapped_column(BigInteger)


class EdgeRow(Base):
    __tablename__ = "textbook_edges"
    source_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    destination_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    expire_at: Mapped[int] = mapped_column(BigInteger)


@strawberry.type
class Node:
    mcon: str
    object_type: str
    display_name: str
    depth: int = 0


@strawberry.type
class Link:
    source: str
    destination: str


@strawberry.type
class Lineage:
    nodes: list[Node]
    edges: list[Link]


@strawberry.input
class NodeInput:
    object_type: str
    object_id: str
    resource_name: str


@strawberry.type
class Edge:
    source: Node
    destination: Node


@strawberry.type
class WrittenEdge:
    edge: Edge


def build(url: str, prefix: str) -> GraphQL:
    if url.startswith("postgresql"):
        settings = {"server_settings": {"jit": "off", "random_page_cost": "1.1", "work_mem": "64MB"}}
        readers = writers = create_async_engine(url.replace(":", "+asyncpg:", 1), pool_size=16, connect_args=settings)
    else:
        readers = create_async_engine(f"sqlite+aiosqlite:///{url}", pool_size=8)
        writers = create_async_engine(f"sqlite+aiosqlite:///{url}", pool_size=1, max_overflow=0)
        event.listen(writers.sync_engine, "connect", lambda raw, _: raw.cursor().execute("PRAGMA synchronous = FULL"))
    sessions = async_sessionmaker(writers, expire_on_commit=False)

    async def check_key(connection, info):
        secret = info.context["request"].headers["authorization"].removeprefix("Bearer ")
        (await connection.execute(KEY, {"hash": hashlib.sha256(secret.encode()).hexdigest()})).one()

    @strawberry.type
    class Query:
        @strawberry.field
        async def downstream(self, info: strawberry.Info, asset: str, limit: int) -> Lineage:
            async with readers.connect() as connection:
                await check_key(connection, info)
                rows = (await connection.execute(DOWNSTREAM, {"mcon": asset, "now": int(time.time() * 10**6)})).all()
            return _lineage(rows, asset, limit)

    @strawberry.type
    class Mutation:
        @strawberry.mutation
        async def create_or_update_lineage_edge(
            self, info: strawberry.Info, source: NodeInput, destination: NodeInput
        ) -> WrittenEdge:
            while True:
                try:
                    async with sessions.begin() as session:
                        await check_key(session, info)
                        return await _upsert(session, prefix, source, destination)
                except IntegrityError:
                    continue  # another request made the same row first

    class App(GraphQL):
        def encode_json(self, data):
            return orjson.dumps(data)

    caches = [lambda: ParserCache(maxsize=256), lambda: ValidationCache(maxsize=256)]
    return App(strawberry.Schema(Query, Mutation, extensions=caches))


def _lineage(rows, root_mcon, limit) -> Lineage:
    nodes, children = {}, defaultdict(list)
    for key, child, mcon, object_type, object_id in rows:
        if child is None:
            nodes[key] = Node(mcon=mcon, object_type=object_type, display_name=object_id)
        else:
            children[key].append(child)
    order = [key for key, node in nodes.items() if node.mcon == root_mcon]
    seen, links = set(order), []
    for key in order:
        for child in filter(nodes.__contains__, children[key]):
            links.append(Link(source=nodes[key].mcon, destination=nodes[child].mcon))
            if child not in seen:
                seen.add(child)
                order.append(child)
                nodes[child].depth = nodes[key].depth + 1
    return Lineage(nodes=[nodes[key] for key in order[1 : limit + 1]], edges=links)


async def _upsert(session, prefix, source, destination) -> WrittenEdge:
    expire_at = int(time.time() * 10**6) + WEEK
    ends = {f"{prefix}{end.object_type}++{end.object_id}": end for end in (source, destination)}
    rows = {row.mcon: row for row in await session.scalars(select(NodeRow).where(NodeRow.mcon.in_(ends)))}
    for mcon, end in ends.items():
        if mcon not in rows:
            rows[mcon] = NodeRow(mcon=mcon, object_type=end.object_type, object_id=end.object_id, expire_at=expire_at)
            session.add(rows[mcon])
        rows[mcon].expire_at = max(rows[mcon].expire_at, expire_at)
    await session.flush()
    first, last = (rows[mcon] for mcon in ends)
    await session.merge(EdgeRow(source_id=first.id, destination_id=last.id, expire_at=expire_at))
    shown = [Node(mcon=row.mcon, object_type=row.object_type, display_name=row.object_id) for row in (first, last)]
    return WrittenEdge(edge=Edge(source=shown[0], destination=shown[1]))


if __name__ == "__main__":
    from lineage_gql.server.serving import tune_interpreter

    port, url, prefix = sys.argv[1:]
    app = build(url, prefix)
    tune_interpreter()  # the same help from the interpreter as the product gets
    uvicorn.run(app, port=int(port), log_level="warning", lifespan="off")
