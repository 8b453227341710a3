"""The numbers by which GROUP BY and ORDER BY name a result's columns."""

from collections import Counter
from functools import cached_property

from lineage_gql.sql.query.failures import Failure, counted
from lineage_gql.sql.query.relation import Flow, Origin, Relation, computed
from lineage_gql.sql.query.scope import Findings


class Positions:
    """The numbers in one clause. The clause reads what all of them do, so none repeats what an earlier one gave."""

    def __init__(self, result: Relation, placed: int, findings: Findings) -> None:
        self._result = result
        self._placed = placed  # how many columns stand before any that are not known
        self._findings = findings
        self._furthest = 0
        self._has_given_everything = False

    def at(self, position: int) -> Flow:
        """Return what decides the column at a position: itself, and those before it that a * may lose."""
        if position > self._placed:
            return self._past_the_known(position)
        columns, named = self._result.columns, self._findings.named
        if not self._result.is_open:
            self._fix_origins_of_more_than(len(columns) - position)
        shifting = [flow.vital_origins() - named for _, flow in columns[self._furthest : position]]
        self._furthest = max(self._furthest, position)
        return computed([*(flow for _, flow in columns[position - 1 : position]), *shifting])

    @cached_property
    def _places_held(self) -> list[tuple[Origin, int]]:
        """Return how many columns go with each origin that is not yet fixed, the most last."""
        counts = Counter(origin for _, flow in self._result.columns for origin in flow.vital_origins())
        return counts.most_common()[::-1]

    def _fix_origins_of_more_than(self, spare_columns: int) -> None:
        while self._places_held:
            origin, places = self._places_held[-1]
            if places <= spare_columns:
                return
            self._places_held.pop()
            if origin not in self._findings.named:
                self._findings.fixed.add(origin)

    def _past_the_known(self, position: int) -> Flow:
        result, findings = self._result, self._findings
        if result.width is not None:
            message = f"groups or sorts by position {position} of {counted(result.width)}"
            findings.fail(Failure(message, tables=tuple(result.starred)))
        if self._has_given_everything:
            return Flow()
        self._has_given_everything = True
        if result.open_tables:
            findings.doubt(f"the unknown columns of {result.open_tables[0].dotted} are taken by position")
            findings.fixed |= result.vital_origins()
        return result.everything()
