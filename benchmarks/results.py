"""Timing contenders in turn, and the table of what came out."""

import statistics
import time
from collections.abc import Awaitable, Callable


async def interleaved(*contenders: Callable[[], Awaitable[object]], seconds: float) -> list[float]:
    """Each one's median time. They take turns, after a round to warm up, so a busy moment hits them alike."""
    times = [[] for _ in contenders]
    deadline = time.monotonic() + seconds
    while len(times[0]) < 4 or time.monotonic() < deadline:
        for contender, own in zip(contenders, times, strict=True):
            started = time.perf_counter()
            await contender()
            own.append(time.perf_counter() - started)
    return [statistics.median(own[1:]) for own in times]


def same(ours: object, theirs: object, what: str) -> None:
    if ours != theirs:
        raise SystemExit(f"the answers differ, so the times mean nothing: {what}")


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


class Results:
    def __init__(self) -> None:
        self.database = ""
        self._rows: dict[tuple[str, str], dict[str, str]] = {}

    def add(self, work: str, value: float, detail: str = "", *, at_least=None, at_most=None, unit: str = "x") -> None:
        bound = f"≥ {at_least:g}{unit}" if at_least else f"≤ {at_most:g}{unit}" if at_most else "none"
        is_met = (at_least or 0) <= value <= (at_most or value)
        figure = f"{value:,.{2 if unit == 'x' else 0}f}{unit}"
        cell = " ".join(filter(None, [figure, "" if is_met else "**missed**", detail and f"({detail})"]))
        self._rows.setdefault((work, bound), {})[self.database] = cell
        print(f"{self.database}: {work}: {cell}", flush=True)

    def table(self) -> str:
        databases = list(dict.fromkeys(name for cells in self._rows.values() for name in cells))
        rows = [[*key, *(cells.get(name, "") for name in databases)] for key, cells in self._rows.items()]
        header = ["work", "target", *databases]
        return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
