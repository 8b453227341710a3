"""graphql-core's executor, with the request's budget and a fast path for lists."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence, Sized
from functools import partial
from typing import Any

from graphql import Executor as StockExecutor
from graphql import GraphQLResolveInfo, is_introspection_type
from strawberry.utils.await_maybe import await_maybe

from lineage_gql.errors import LineageError
from lineage_gql.model.columnar import Columnar
from lineage_gql.server.graphql.context import Context
from lineage_gql.server.graphql.execution.fallbacks import log_fallback
from lineage_gql.server.graphql.execution.lists import CompleterBuilder, LoadingCompleter, LongList, NotPlain, Values

_SHORTEST_FAST_LIST = 4
_ITEMS_AT_ONCE = 5000
_LOADED_AT_ONCE = 1000


class Executor(StockExecutor[Any]):
    context_value: Context

    def complete_list_value(
        self, return_type: Any, fields: Any, info: GraphQLResolveInfo[Context], path: Any, items: Any, position: Any
    ) -> Any:
        """Charge a list to the request's budget, and complete it by column where it is plain."""
        complete_by_stock = partial(super().complete_list_value, return_type, fields, info, path, items, position)
        if not isinstance(items, list | Columnar):
            if isinstance(items, Sized) and len(items) >= _SHORTEST_FAST_LIST:
                _log_slow_list(info, NotPlain(f"it is a {type(items).__name__}, not a list"))
            return complete_by_stock()
        spend = self.context_value.repository.view.spend
        spend(len(items))
        if len(items) < _SHORTEST_FAST_LIST:
            return complete_by_stock()
        try:
            builder = CompleterBuilder(self.collect_subfields, spend)
            loading = LoadingCompleter(builder, self.context_value.at(path))
            if loading.is_needed(return_type.of_type, fields):
                load = partial(loading.complete, return_type.of_type, fields)
                return self._complete_long_list(items, info, load, complete_by_stock, loads=True)
            complete = builder.build(return_type.of_type, fields)
            if len(items) <= _ITEMS_AT_ONCE:
                return complete(items)[:]
        except LineageError:
            raise
        except Exception as error:
            _log_slow_list(info, error)
            return complete_by_stock()
        return self._complete_long_list(items, info, complete, complete_by_stock)

    async def _complete_long_list(
        self,
        items: Sequence[Any],
        info: GraphQLResolveInfo[Context],
        complete: Callable[[Values], Values | Awaitable[Values]],
        complete_by_stock: Callable[[], Any],
        loads: bool = False,
    ) -> Any:
        """Complete a list a part at a time, and let other requests run between the parts."""
        # Where parts are loaded, the database reads for one while another is completed.
        turns = asyncio.Semaphore(2 if loads else 1)
        part_size = _LOADED_AT_ONCE if loads else _ITEMS_AT_ONCE

        async def complete_part(start: int) -> Values:
            async with turns:
                await asyncio.sleep(0)
                return await await_maybe(complete(items[start : start + part_size]))

        tasks = [asyncio.create_task(complete_part(start)) for start in range(0, len(items), part_size)]
        # Wait for every task, so that none is still reading when the first failure is raised.
        await asyncio.gather(*tasks, return_exceptions=True)
        try:
            parts = [task.result() for task in tasks]
        except LineageError:
            raise
        except Exception as error:
            _log_slow_list(info, error)
            return await await_maybe(complete_by_stock())
        return LongList(parts) if len(parts) > 1 else parts[0][:]


def _log_slow_list(info: GraphQLResolveInfo[Context], error: Exception) -> None:
    if is_introspection_type(info.parent_type):
        return  # its lists are never plain
    subject = f"the list {info.parent_type.name}.{info.field_name}"
    if isinstance(error, NotPlain):
        log_fallback(subject, str(error))
    else:
        # The exception's own message may quote a stored value.
        log_fallback(subject, f"the fast path raised {type(error).__name__}", logging.WARNING)
