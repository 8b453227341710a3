"""Choosing and opening a target. Each kind is imported only when it is chosen, so that a command starts quickly."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, TypeVar

from lineage_gql.client.fields import Field
from lineage_gql.client.target import Target
from lineage_gql.errors import BadInput
from lineage_gql.model.entities import DEFAULT_NAME
from lineage_gql.settings import Settings, is_web_url
from lineage_gql.threads import run_to_end

T = TypeVar("T")


class Where(NamedTuple):
    """The options --database, --url and --account."""

    database: str | None
    url: str | None
    account: str | None

    @property
    def is_given(self) -> bool:
        """Say whether an option or a variable names a graph. The default file does not count."""
        variables = ("LINEAGE_GQL_URL", "LINEAGE_GQL_DATABASE")
        return any(option is not None for option in self) or any(map(os.environ.get, variables))

    def ask(self, field: Field[T], **arguments: Any) -> T:
        """Open the graph, ask it one field, and close it."""
        is_dry_run = bool(arguments.get("dryRun"))
        return self.run(lambda target: field.ask(target, **arguments), field.may_create, is_dry_run, field.writes)

    def run(
        self,
        work: Callable[[Target], Awaitable[T]],
        may_create: bool = False,
        dry_run: bool = False,
        writes: bool = False,
    ) -> T:
        """Do work that only reads, unless it `writes` or `may_create` the database. Only a write upgrades one."""

        async def opened() -> T:
            async with self.open(may_create, (writes or may_create) and not dry_run) as target:
                return await work(target)

        return run_to_end(opened())

    @asynccontextmanager
    async def open(self, may_create: bool, writes: bool, key: str | None = None) -> AsyncIterator[Target]:
        url = self.server_url()
        if url and self.account is not None:
            raise BadInput("on a server, the key decides the account", "--account")
        if url:
            from lineage_gql.client.remote import open_server

            async with open_server(url, key) as server:
                yield server
        else:
            from lineage_gql.client.local import open_database

            settings = Settings.from_environment(database=self.database)
            account = DEFAULT_NAME if self.account is None else self.account
            async with open_database(settings, account, may_create, writes) as database:
                yield database

    def server_url(self) -> str | None:
        """Return the server's URL, or None for a database.

        An empty option, which is a script's unset variable, is an error: a default would ask another graph.
        """
        if self.url is not None:
            if self.database is not None:
                raise BadInput("give --database or --url, not both")
            check_url(self.url, "--url")
            return self.url
        if self.database is None and (url := os.environ.get("LINEAGE_GQL_URL")):
            check_url(url, "LINEAGE_GQL_URL")
            return url
        return None


def check_url(url: str, field: str) -> None:
    """Refuse what is not an HTTP URL. A URL may hold a secret, so the error does not repeat it."""
    if not is_web_url(url):
        raise BadInput("must read http://HOST[:PORT] or https://HOST[:PORT], with a path or without", field)
