"""How every check ends."""

from lineage_gql.check.verdict import Verdict
from lineage_gql.cli.gate import FailOn, notify_and_exit
from lineage_gql.cli.output import Format
from lineage_gql.cli.output.verdicts import print_verdict
from lineage_gql.cli.output.verdicts.owners import owner_messages
from lineage_gql.model.kinds import Severity


def conclude(
    verdict: Verdict, output: Format, fail_on: FailOn | None, webhook: str | None, max_length: int | None
) -> None:
    """Print a verdict, tell the owners, and exit as --fail-on asks."""
    print_verdict(verdict, output, max_length)
    found = {asset.severity for asset in verdict.assets} | ({Severity.BREAKING} if verdict.tests else set())
    why_incomplete = "see the warnings" if verdict.truncated else None
    notify_and_exit(found, fail_on, why_incomplete, webhook, owner_messages(verdict))
