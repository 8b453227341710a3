"""The blocks, branches, loops and routines around a statement, and what decides whether it runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from lineage_gql.sql.procedural.routines import Routine
from lineage_gql.sql.procedural.steps import Exit, Nesting
from lineage_gql.sql.procedural.variables import Holder


@dataclass(eq=False)
class Frame:
    """A block, branch, loop or routine that is being read."""

    nesting: Nesting
    first_step: int = 0
    routine: Routine | None = None
    label: str | None = None
    condition: Holder | None = None  # of all that decides whether the rest of it runs
    assigned: set[str] = field(default_factory=set)
    may_be_left: bool = False  # by a RETURN or the like that has been read


class Frames:
    """A stack whose first frame is the script itself."""

    def __init__(self) -> None:
        self._open = [Frame(Nesting.BLOCK)]

    def __iter__(self) -> Iterator[Frame]:
        return iter(self._open)

    def push(self, frame: Frame) -> None:
        self._open.append(frame)

    def pop(self) -> None:
        self._open.pop()

    @property
    def innermost(self) -> Frame:
        return self._open[-1]

    @property
    def routine(self) -> Routine | None:
        return next((frame.routine for frame in reversed(self._open) if frame.routine), None)

    @property
    def is_at_top(self) -> bool:
        return len(self._open) == 1

    @property
    def is_in_loop(self) -> bool:
        return any(frame.nesting is Nesting.LOOP for frame in self._open)

    @property
    def is_in_branch(self) -> bool:
        return any(frame.nesting in (Nesting.BRANCH, Nesting.LOOP) for frame in self._open)

    @property
    def may_be_left(self) -> bool:
        return any(frame.may_be_left for frame in self._open)

    def conditions(self) -> list[exp.Expr]:
        """Return the values that decide whether the statement at hand runs."""
        return [frame.condition.value() for frame in self._open if frame.condition]

    def left_by(self, step: Exit, may_end_script: bool) -> list[Frame]:
        """Return the frames that an exit leaves, innermost first. One whose label is not known leaves all it can."""
        left = []
        for frame in reversed(self._open if may_end_script else self._open[1:]):
            left.append(frame)
            is_meant = frame.label == step.label if step.label else step.is_of_loop and frame.nesting is Nesting.LOOP
            if is_meant or frame.routine:
                break
        return left
