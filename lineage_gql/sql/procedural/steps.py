"""All that lineage needs to know of procedural SQL: a script is a flat list of these steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from lineage_gql.sql.phrase import Phrase
from lineage_gql.sql.procedural.headers import Header


class Nesting(Enum):
    BLOCK = auto()
    BRANCH = auto()  # may not run
    LOOP = auto()  # may not run, or run again
    ROUTINE = auto()


@dataclass(frozen=True)
class Run:
    """A plain statement, for sqlglot to read."""

    statement: Phrase


@dataclass(frozen=True)
class RunText:
    """Dynamic SQL: an expression whose value is run."""

    expression: Phrase
    into: Sequence[str] = ()
    arguments: Phrase | None = None  # what follows USING


@dataclass(frozen=True)
class Call:
    """A call of a procedure."""

    name: Sequence[str]
    arguments: Phrase


@dataclass(frozen=True)
class Bind:
    """The arguments with which a prepared statement is run."""

    arguments: Phrase


@dataclass(frozen=True)
class Declare:
    names: Sequence[str]


@dataclass(frozen=True)
class Assign:
    """Variables take an expression, a query's columns or what a write returns."""

    names: Sequence[str]
    value: Phrase
    keeps_old_value: bool = False  # as when one field or element is set


@dataclass(frozen=True)
class Perform:
    """A query whose rows are thrown away."""

    query: Phrase


@dataclass(frozen=True)
class Mention:
    """An expression or a query that must bind, though no data goes anywhere from it here."""

    value: Phrase


@dataclass(frozen=True)
class DeclareLike:
    """A variable takes its type from a table, by %ROWTYPE, or from its column, by %TYPE."""

    variable: str
    table: Sequence[str]
    column: str | None = None


@dataclass(frozen=True)
class Return:
    """A value that a function may give. It goes on unless an `Exit` follows."""

    value: Phrase


@dataclass(frozen=True)
class Exit:
    """What skips the rest of a routine, a loop or a labelled block: RETURN, an error, BREAK and the like."""

    is_of_loop: bool = False
    label: str | None = None


@dataclass(frozen=True)
class EndBatch:
    """T-SQL's GO, after which a script goes on whatever came before."""


@dataclass(frozen=True)
class Enter:
    nesting: Nesting
    header: Header | None = None  # of a routine
    label: str | None = None


@dataclass(frozen=True)
class Decide:
    """An expression or query that decides whether the rest of the innermost nesting runs. It is empty for ELSE."""

    condition: Phrase


@dataclass(frozen=True)
class Leave:
    text: str = ""  # the whole CREATE, where a routine ends


@dataclass(frozen=True)
class EndStatement:
    """A statement of the script itself is over, with all that is nested in it."""

    text: str


@dataclass(frozen=True)
class Skip:
    """Something that may move data and is not understood."""

    cause: str
    is_about_data: bool = False  # what it names is known, and only where the data goes is not


_Action = Run | RunText | Call | Bind | Perform | Declare | Assign | Return | Skip
Step = _Action | Mention | DeclareLike | Enter | Decide | Exit | Leave | EndStatement | EndBatch


def exit_when(condition: Phrase, step: Exit) -> list[Step]:
    """Return the steps of an exit that a condition decides."""
    return [Enter(Nesting.BRANCH), Decide(condition), step, Leave()]


def carried_assignments(loop: Sequence[Step]) -> int:
    """Count the assignments of a loop to a variable that an earlier step of it may use."""
    used: set[str] = set()
    carried = 0
    for step in loop:
        if isinstance(step, Assign) and any(name.removeprefix("@") in used for name in step.names):
            carried += 1
        for phrase in () if isinstance(step, Mention) else vars(step).values():
            if isinstance(phrase, Phrase):
                used.update(token.text.lower() for token in phrase.tokens)
    return carried
