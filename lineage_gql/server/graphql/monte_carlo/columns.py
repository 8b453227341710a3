"""Monte Carlo's column reads: one hop, from a destination or from a source column."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Annotated, cast

import strawberry

from lineage_gql import traces
from lineage_gql.errors import BadInput
from lineage_gql.model.entities import Node
from lineage_gql.model.paging import Page
from lineage_gql.repository import Repository
from lineage_gql.server.graphql.context import Info
from lineage_gql.server.graphql.declare import about, described, resolver
from lineage_gql.server.graphql.entities import LineageGraphNode
from lineage_gql.server.graphql.monte_carlo import paging
from lineage_gql.server.graphql.monte_carlo.lineage import find_roots
from lineage_gql.server.graphql.scalars import DateTime

_DEFAULT_PAGE = 20
_UNTRACED = "MCONs of neighbours whose column lineage is missing or incomplete."

Types = Mapping[str, str | None]  # by the name of a column, as it is declared and in lower case


@strawberry.type(description="A column.")
class SourceColumn:
    column_name: str | None = described("Its name.")
    column_type: str | None = described("Its data type, where its table declares one.")


@strawberry.type(description="Some columns of one source.")
class LineageSources:
    mcon: str | None = described("The source's MCON.")
    source_columns: list[SourceColumn | None] | None = described("The columns that are read.")


@strawberry.type(description="What one column is made from.")
class ColumnLineage:
    selected_column: str | None = described("The destination's column.")
    lineage_sources: list[LineageSources | None] | None = described("What it is made from, one hop up.")


@strawberry.type(description="The column lineage into one table.")
class TableColumnsLineageResult:
    mcon: str | None = described("The table's MCON.")
    display_name: str | None = described("Its name, else its objectId.")
    columns_lineage: list[ColumnLineage | None] | None = described("For each column with lineage, its sources.")
    non_selected_source_columns: list[LineageSources | None] | None = described("Columns of its filters and joins.")
    timestamp: DateTime | None = described("When a producer last wrote the table.")
    untraced: list[str] = described(_UNTRACED)


@strawberry.type(description="One asset that reads the source column.")
class DerivedTablePartialLineage:
    mcon: str | None = described("Its MCON.")
    display_name: str | None = described("Its name, else its objectId.")
    columns: list[SourceColumn | None] | None = described("Its columns that are made from the source column.")
    source_column_used_as_non_selected: bool | None = described("Whether it depends on the column as a whole.")
    table: LineageGraphNode | None = described("All else about it.")


@strawberry.type(description="A page of the assets that read one column.")
class DerivedTablesLineageResult:
    mcon: str | None = described("The source's MCON.")
    source_column: str | None = described("The column, as the source spells it.")
    destinations: list[DerivedTablePartialLineage | None] | None = described("Those one hop down.")
    is_last_page: bool | None = described("Whether no page follows.")
    cursor: str | None = described("Pass it to get the next page.")
    untraced: list[str] = described(_UNTRACED)


async def _declared_types(repository: Repository, nodes: Iterable[Node]) -> Mapping[int, Types]:
    types: dict[int, Types] = defaultdict(dict)
    for key, columns in (await repository.nodes.declared_columns({node.key for node in nodes})).items():
        types[key] = {name: column.type for column in columns for name in (column.name.lower(), column.name)}
        await repository.view.pace(0)
    return types


def _typed(names: Iterable[str], types: Types) -> list[SourceColumn | None]:
    return [
        SourceColumn(column_name=name, column_type=types.get(name, types.get(name.lower()))) for name in sorted(names)
    ]


@strawberry.type
class MirroredColumnQueries:
    @resolver()
    async def get_table_columns_lineage(
        self, info: Info, mcon: Annotated[str | None, about("The destination.")] = None
    ) -> TableColumnsLineageResult | None:
        """What each column of a table is made from."""
        repository = info.context.repository
        [node] = await find_roots(repository, [mcon], "mcon")
        links, untraced = await traces.links_into(repository, node)
        types = await _declared_types(repository, (link.source_node for link in links))
        read: dict[str | None, dict[Node, set[str]]] = defaultdict(lambda: defaultdict(set))
        for link in links:
            read[link.destination_column][link.source_node].add(link.source_column)

        def sources(column: str | None) -> list[LineageSources | None]:
            return [
                LineageSources(mcon=s.mcon, source_columns=_typed(c, types[s.key])) for s, c in read[column].items()
            ]

        return TableColumnsLineageResult(
            mcon=node.mcon,
            display_name=node.display_name,
            columns_lineage=[
                ColumnLineage(selected_column=c, lineage_sources=sources(c)) for c in sorted(filter(None, read))
            ],
            non_selected_source_columns=sources(None),
            timestamp=DateTime(await info.context.last_written(node)),
            untraced=[neighbour.mcon for neighbour in untraced],
        )

    @resolver()
    async def get_derived_tables_partial_lineage(
        self,
        info: Info,
        mcon: Annotated[str | None, about("The source.")] = None,
        column: Annotated[str | None, about("Its column.")] = None,
        cursor: Annotated[str | None, about("The `cursor` of the page before.")] = None,
        page_size: Annotated[int | None, about("The most destinations on this page.")] = _DEFAULT_PAGE,
    ) -> DerivedTablesLineageResult | None:
        """The assets that read a column directly, and what they make of it."""
        repository = info.context.repository
        [node] = await find_roots(repository, [mcon], "mcon")
        if page_size == 0:
            raise BadInput("must be more than zero", "pageSize")
        page = Page(page_size or _DEFAULT_PAGE, paging.offset_in(cursor, "cursor")).checked(
            repository.settings, "pageSize"
        )
        name, links, untraced = await traces.links_out_of(repository, node, column or "")
        made: dict[Node, set[str | None]] = defaultdict(set)
        for link in links:
            made[link.destination_node].add(link.destination_column)
        on_page = page.of(sorted(made))
        types = await _declared_types(repository, on_page)
        is_last_page = page.end >= len(made)
        return DerivedTablesLineageResult(
            mcon=node.mcon,
            source_column=name,
            destinations=[
                DerivedTablePartialLineage(
                    mcon=destination.mcon,
                    display_name=destination.display_name,
                    columns=_typed(filter(None, made[destination]), types[destination.key]),
                    source_column_used_as_non_selected=None in made[destination],
                    table=cast(LineageGraphNode, destination),
                )
                for destination in on_page
            ],
            is_last_page=is_last_page,
            cursor=None if is_last_page else paging.opaque("offset", str(page.end)),
            untraced=[neighbour.mcon for neighbour in untraced],
        )
