"""A page of changes, as a caller asks for it."""

from typing import NamedTuple

from lineage_gql.errors import BadInput
from lineage_gql.history.changes import Changes, LineageChange
from lineage_gql.history.scope import find_asset, scope_of
from lineage_gql.model.history import Span
from lineage_gql.model.kinds import Direction
from lineage_gql.model.paging import Page
from lineage_gql.repository import Repository
from lineage_gql.repository.writing.producers import require_producer


class Filter(NamedTuple):
    asset: str | None = None
    direction: Direction | None = None
    column: str | None = None
    producer: str | None = None


class ChangePage(NamedTuple):
    changes: list[LineageChange]
    total_changes: int
    has_next_page: bool
    since: int
    warnings: list[str]


async def list_changes(repository: Repository, span: Span, asked: Filter, page: Page) -> ChangePage:
    page = page.checked(repository.settings)
    view, changes, warnings = repository.view, Changes(repository, span), []
    producer = None if asked.producer is None else await require_producer(view, view.account, asked.producer)
    if asked.asset is None:
        if asked.direction or asked.column is not None:
            raise BadInput("needs an asset", "direction" if asked.direction else "column")
        found = await changes.everywhere()
    else:
        root = await find_asset(repository, span, asked.asset)
        if asked.direction:
            scope = await scope_of(repository, span, root, asked.direction, asked.column)
            found, warnings = await changes.within(scope), scope.warnings
        elif asked.column is not None:
            scope = await scope_of(repository, span, root, Direction.UPSTREAM, asked.column)
            found, warnings = [one for one in await changes.within(scope) if one.node == root.key], scope.warnings
        else:
            found = await changes.of_asset(root.key)
    if producer:
        found = [change for change in found if producer in change.producers]
    listed = await changes.described(page.of(found), producer)
    return ChangePage(listed, len(found), page.end < len(found), span.start, warnings)
