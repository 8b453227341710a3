"""The messages to owners, as plain text that any channel can carry."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lineage_gql.check.verdict import Verdict
from lineage_gql.errors import some_of
from lineage_gql.model.names import common_name
from lineage_gql.model.text import plain

NO_OWNER = "no known owner"

_MOST_BULLETS = 40


class Message(NamedTuple):
    owner: str | None  # None: about all that has no owner
    text: str  # holds users' names, which a channel must escape


class _Bullet(NamedTuple):
    owners: Sequence[str]
    text: str


def about_verdict(verdict: Verdict) -> Iterator[Message]:
    names = list(dict.fromkeys(change.name for change in verdict.changes))
    subject = f"A change to {some_of(names)}" if names else "A change"
    assets = [
        _asset(a.owners, a.severity.name, a.name, a.object_type, a.reason + verdict.mark(a)) for a in verdict.assets
    ]
    tests = [_test(test.owners, test.name, test.file, verdict.mark(test)) for test in verdict.tests]
    yield from _messages(subject, assets, tests, verdict.all_warnings, totals={})
    if not (assets or tests) and (verdict.refusals or verdict.all_unjudged):
        yield _to_nobody(subject, verdict.all_warnings)


def about_impact(impact: Mapping[str, Any], subject: str) -> Iterator[Message]:
    """Take GraphQL's answer. Its `owners` count even the assets that a limit left out."""
    assets = [
        _asset(asset["owners"], asset["severity"], name, asset["objectType"], asset["reason"])
        for asset in impact["assets"]
        for name in [common_name(asset["objectType"], asset["objectId"], asset["displayName"])]
    ]
    tests = [_test(test["owners"], test["name"], test["file"]) for test in impact["tests"]]
    totals = {group["owner"]: len(group["mcons"]) for group in impact["owners"]}
    yield from _messages(subject, assets, tests, impact_warnings(impact), totals)
    if impact["unjudged"] and not (totals or tests):
        yield _to_nobody(subject, impact_warnings(impact))


def impact_warnings(impact: Mapping[str, Any]) -> list[str]:
    """Return its warnings, after what it did not judge and does not also warn of."""
    warned = set(impact["warnings"])
    unjudged = (f"not judged: {entry['reason']}" for entry in impact["unjudged"] if entry["reason"] not in warned)
    return [*unjudged, *impact["warnings"]]


def _messages(
    subject: str,
    assets: Iterable[_Bullet],
    tests: Iterable[_Bullet],
    warnings: Sequence[str],
    totals: Mapping[str | None, int],
) -> Iterator[Message]:
    """Yield a message for each owner of an asset or a test, and one for all that has no owner."""
    assets_of, tests_of = _by_owner(assets), _by_owner(tests)
    for owner in dict.fromkeys([*totals, *assets_of, *tests_of]):
        lines = [
            f"{subject} hits assets of {owner or NO_OWNER}:",
            *listed(assets_of[owner], totals.get(owner, len(assets_of[owner]))),
            *listed(tests_of[owner]),
            *(f"Warning: {warning}" for warning in warnings[:_MOST_BULLETS]),
            *listed([], len(warnings[_MOST_BULLETS:])),
        ]
        yield Message(owner, "\n".join(map(plain, lines)))


def _to_nobody(subject: str, warnings: Sequence[str]) -> Message:
    """Tell of a change that hits nothing known but is not clear either, since silence would look safe."""
    lines = [f"{subject} hits no known asset, but:", *listed(warnings)]
    return Message(None, "\n".join(map(plain, lines)))


def _asset(owners: Sequence[str], severity: str, name: str, object_type: str, reason: str) -> _Bullet:
    return _Bullet(owners, asset_line(severity, name, object_type, reason))


def asset_line(severity: str, name: str, object_type: str, reason: str) -> str:
    return f"{severity}: {name} ({object_type}): {reason}"


def _test(owners: Sequence[str], name: str, file: str | None, mark: str = "") -> _Bullet:
    return _Bullet(owners, f"BREAKING: {name} (test in {file}){mark}" if file else f"BREAKING: {name} (test){mark}")


def _by_owner(bullets: Iterable[_Bullet]) -> defaultdict[str | None, list[str]]:
    texts: defaultdict[str | None, list[str]] = defaultdict(list)
    for bullet in bullets:
        recipients: Sequence[str | None] = bullet.owners or [None]
        for owner in recipients:
            texts[owner].append(bullet.text)
    return texts


def listed(texts: Sequence[str], total: int = 0) -> list[str]:
    """Make bullets of the first few. Give the `total` where only the first are at hand."""
    total = total or len(texts)
    lines = [f"• {text}" for text in texts[:_MOST_BULLETS]]
    return [*lines, f"and {total - len(lines):,} more"] if total > len(lines) else lines
