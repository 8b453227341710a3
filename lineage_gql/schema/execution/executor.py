"""graphql-core's executor, with the request's budget, fresh loaders for each mutation, and a fast path for lists."""

import asyncio
from collections.abc import Sequence
from typing import Any

from graphql import Executor as StockExecutor

from lineage_gql.errors import LineageError
from lineage_gql.model.columnar import Columnar
from lineage_gql.schema.context import Context
from lineage_gql.schema.execution.long_lists import LongList
from lineage_gql.schema.execution.plain_lists import Complete, completer

_SHORTEST_FAST_LIST = 4
_ITEMS_AT_ONCE = 5000


class Executor(StockExecutor[Any]):
    context_value: Context

    def execute_field(self, parent_type: Any, *arguments: Any) -> Any:
        if parent_type is self.schema.mutation_type:
            self.context_value.before_mutation()
        return super().execute_field(parent_type, *arguments)

    def complete_list_value(
        self, return_type: Any, fields: Any, info: Any, path: Any, result: Any, position: Any
    ) -> Any:
        def stock() -> Any:
            return StockExecutor.complete_list_value(self, return_type, fields, info, path, result, position)

        if not isinstance(result, list | Columnar):
            return stock()
        spend = self.context_value.repository.view.spend
        spend(len(result))
        if len(result) < _SHORTEST_FAST_LIST:
            return stock()
        try:
            complete = completer(return_type.of_type, fields, self.collect_subfields, spend)
            if len(result) <= _ITEMS_AT_ONCE:
                return complete(result)[:]
        except LineageError:
            raise
        except Exception:
            return stock()
        return self._in_turns(complete, result, stock)

    async def _in_turns(self, complete: Complete, items: Sequence[Any], stock: Any) -> Any:
        parts = []
        try:
            for start in range(0, len(items), _ITEMS_AT_ONCE):
                parts.append(complete(items[start : start + _ITEMS_AT_ONCE]))
                await asyncio.sleep(0)
        except LineageError:
            raise
        except Exception:
            again = stock()
            return await again if self.is_awaitable(again) else again
        return LongList(parts)
