"""A page of a long answer."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from lineage_gql.errors import BadInput
from lineage_gql.settings import Settings

T = TypeVar("T")

DEFAULT_LIMIT = 10_000


class Page(NamedTuple):
    limit: int
    offset: int = 0

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def checked(self, settings: Settings, limit_field: str = "limit") -> "Page":
        """The default gives way to a smaller page limit; any other size over it is refused."""
        check_not_negative(self.limit, limit_field)
        check_not_negative(self.offset, "offset")
        if self.limit != DEFAULT_LIMIT:
            settings.enforce("max_page_size", self.limit, "items", limit_field)
        return Page(min(self.limit, settings.max_page_size), self.offset)

    def of(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.offset : self.end]


def check_not_negative(number: int | None, field: str) -> None:
    if number is not None and number < 0:
        raise BadInput(f"must not be negative, and is {number}", field)
