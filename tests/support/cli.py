import json
import sys
from typing import NamedTuple
from unittest.mock import patch

import pytest

from lineage_gql.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


class Cli:
    def __init__(self, database, capsys):
        self.place = ["--database", database] if database else []
        self._capsys = capsys

    def run(self, *arguments):
        place = [] if {"--database", "--url"} & set(arguments) else self.place
        self._capsys.readouterr()
        with patch.object(sys, "argv", ["lineage-gql", *map(str, arguments), *place]), pytest.raises(SystemExit) as end:
            main()
        return Outcome(end.value.code, *self._capsys.readouterr())

    def __call__(self, *arguments):
        outcome = self.run(*arguments)
        assert outcome.code == 0, outcome.err
        return outcome.out

    def fails(self, *arguments):
        outcome = self.run(*arguments)
        assert (outcome.code, "Traceback" in outcome.err) == (2, False), outcome
        return outcome.err

    def records(self, kind, *place):
        lines = map(json.loads, self("export", "-", *place).splitlines())
        return [line[kind] for line in lines if kind in line]

    def edges(self, *place):
        return {f"{edge['source'][2]}>{edge['destination'][2]}": edge for edge in self.records("edge", *place)}

    def graph(self, *place):
        """All that is claimed, but for when."""

        def timeless(claim):
            return {
                key: value
                for key, value in claim.items()
                if key not in ("firstSeen", "lastSeen", "expireAt", "revision")
            }

        nodes = [
            {**n, **{part: list(map(timeless, n[part])) for part in ("claims", "facts")}}
            for n in self.records("node", *place)
            if n["claims"]
        ]
        return sorted(map(json.dumps, [*nodes, *map(timeless, self.records("edge", *place))]))
