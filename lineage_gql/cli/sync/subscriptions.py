"""Keeping the subscriptions of lineage.toml. Each remembers the name of the file that added it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lineage_gql.cli.commands.subscriptions import print_added
from lineage_gql.cli.sync.file import SyncFile
from lineage_gql.cli.sync.variables import Variables
from lineage_gql.cli.writing import print_warnings
from lineage_gql.client import Where, fields
from lineage_gql.errors import Conflict, Forbidden, LineageError, quoted
from lineage_gql.model.text import plain
from lineage_gql.secrets import mask


class FileSubscriptions:
    def __init__(self, file: SyncFile, where: Where, dry_run: bool) -> None:
        self._file = file
        self._where = where
        self._dry_run = dry_run
        self._prefix = "dry run: " if dry_run else ""
        self.done: Counter[str] = Counter()
        self.errors: list[str] = []

    def bring_in_step(self) -> None:
        """Add and change the file's subscriptions, and remove those that it no longer has."""
        try:
            listed = self._where.run(fields.SUBSCRIPTIONS.ask, may_create=True, dry_run=True)
        except Forbidden:  # a key that cannot see them has added none
            listed = []
        stored = {one["name"]: one for one in listed}
        for name, table in self._file.subscriptions.items():
            with self._noting_errors(name):
                self._add(name, table, stored.get(name))
        for name, one in stored.items():
            if self._is_own(one) and name not in self._file.subscriptions and not self.errors:
                with self._noting_errors(name):
                    self._remove(name)

    @contextmanager
    def _noting_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except LineageError as error:
            self.errors.append(plain(f"subscriptions.{name}: {error}"))

    def _add(self, name: str, table: Mapping[str, str], stored: Mapping[str, Any] | None) -> None:
        if stored and not self._is_own(stored):
            raise Conflict(f"{quoted(name)} was not added by this file; remove it, or give this one another name")
        subject = {key: value for key, value in table.items() if key != "to"}
        destination = Variables().filled(table["to"])
        own = {"name": name, "managedBy": self._file.name, "replace": True, "dryRun": self._dry_run}
        try:
            added = self._where.ask(fields.ADD_SUBSCRIPTION, destination=destination, **subject, **own)
        except Forbidden:
            [(kind, about)] = subject.items()
            if not (stored and stored["kind"] == kind.upper() and (kind == "asset" or stored["subject"] == about)):
                raise
            # The nightly sync of a writer must not fail on what an admin has already set up.
            print_warnings([f"the subscription {name} was left as it is: only an admin's key can compare or change it"])
            return
        if added["isChanged"]:
            self.done["added" if added["isNew"] else "changed"] += 1
            print_added(added, self._prefix)

    def _remove(self, name: str) -> None:
        if not self._dry_run:
            self._where.ask(fields.REMOVE_SUBSCRIPTION, name=name)
        self.done["removed"] += 1
        print(plain(f"{self._prefix}removed the subscription {name}"))

    def _is_own(self, stored: Mapping[str, Any]) -> bool:
        return bool(stored["managedBy"] == mask(self._file.name))
