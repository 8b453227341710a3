"""An impact's paths, kept as the steps that they share. Written out, a chain's paths grow with its length squared."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

_MOST_NAMES_IN_BRIEF = 20


@dataclass(frozen=True, eq=False, repr=False)
class Path:
    """Iterates over the MCONs from a root to `end`."""

    root: str
    end: str
    length: int
    before: "Path | None"

    def __iter__(self) -> Iterator[str]:
        return reversed(list(self._backwards()))

    def in_full(self, names: Mapping[str, str]) -> str:
        """Name every asset."""
        return " > ".join(names[step] for step in self)

    def in_brief(self, names: Mapping[str, str]) -> str:
        """Name the root and the last assets, and count those between."""
        if self.length <= _MOST_NAMES_IN_BRIEF:
            return self.in_full(names)
        last = [names[step] for step in islice(self._backwards(), _MOST_NAMES_IN_BRIEF - 2)]
        between = self.length - 1 - len(last)
        return " > ".join([names[self.root], f"({between:,} more)", *reversed(last)])

    def _backwards(self) -> Iterator[str]:
        path: Path | None = self
        while path:
            yield path.end
            path = path.before


def paths_of(steps: Sequence[Mapping[str, Any]]) -> list[Path]:
    """Return the path that ends at each of an answer's steps."""
    paths: list[Path] = []
    for step in steps:
        if step["previous"] is None:
            paths.append(Path(step["mcon"], step["mcon"], 1, None))
        else:
            before = paths[step["previous"]]
            paths.append(Path(before.root, step["mcon"], before.length + 1, before))
    return paths
