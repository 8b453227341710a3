"""A verdict as messages to the owners of what it hits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineage_gql.check.verdict import Verdict
from lineage_gql.cli.output.messages import bullets, failing_test_line, owner_message
from lineage_gql.cli.output.verdicts.wording import all_warnings
from lineage_gql.cli.webhook import Message

_MOST_NAMED = 5  # changed assets


def owner_messages(verdict: Verdict) -> Iterator[Message]:
    """Yield a message for each owner of an asset or a test, and one for all that has no owner."""
    assets: dict[str | None, list[str]] = defaultdict(list)
    tests: dict[str | None, list[str]] = defaultdict(list)
    for asset in verdict.assets:
        for owner in _recipients(asset.owners):
            assets[owner].append(f"{asset.severity.name}: {asset.name} ({asset.object_type}): {asset.reason}")
    for test in verdict.tests:
        for owner in _recipients(test.owners):
            tests[owner].append(failing_test_line(test.name, test.file))
    subject = _subject(verdict)
    for owner in dict.fromkeys([*assets, *tests]):
        listed = [*bullets(assets[owner], len(assets[owner])), *bullets(tests[owner], len(tests[owner]))]
        yield owner_message(subject, owner, listed, all_warnings(verdict))


def _recipients(owners: Sequence[str]) -> Sequence[str | None]:
    return owners or [None]


def _subject(verdict: Verdict) -> str:
    names = list(dict.fromkeys(change.name for change in verdict.changes))
    others = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return f"A change to {', '.join(names[:_MOST_NAMED])}{others}" if names else "A change"
