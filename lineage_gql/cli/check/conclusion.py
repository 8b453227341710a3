"""How every check ends."""

from lineage_gql.cli.gate import FailOn, notify_and_exit
from lineage_gql.cli.reports import Format
from lineage_gql.cli.reports.verdicts import print_verdict
from lineage_gql.cli.reports.verdicts.owners import owner_messages
from lineage_gql.model.kinds import Severity
from lineage_gql.review.verdict import Verdict


def conclude(
    verdict: Verdict, output: Format, fail_on: FailOn | None, webhook: str | None, max_length: int | None
) -> None:
    """Print a verdict, tell the owners, and exit as --fail-on asks."""
    print_verdict(verdict, output, max_length)
    found = {asset.severity for asset in verdict.assets} | ({Severity.BREAKING} if verdict.tests else set())
    why_incomplete = "see the warnings" if verdict.truncated else None
    notify_and_exit(found, fail_on, why_incomplete, webhook, owner_messages(verdict))
