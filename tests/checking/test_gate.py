"""--fail-on and --webhook, which `check` and `impact` share."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest

from lineage_gql.check.verdict import Verdict
from lineage_gql.model.kinds import Severity
from tests.support.verdicts import RENAME, SAMPLE, TEST, ending, hit
from tests.support.webhooks import HANG_UP


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("lineage_gql.notify.webhook.time", SimpleNamespace(sleep=seconds.append))
    return seconds


CUT = "the answer is cut short, so --fail-on cannot pass it; see the warnings"


@pytest.mark.parametrize(
    ("verdict", "endings"),
    [
        (Verdict([RENAME], warnings=["w"]), [0, 0, 0, 0]),
        (Verdict(assets=[hit("a")]), [0, 1, 1, 1]),
        (Verdict(assets=[hit("a", Severity.AFFECTED)]), [0, 0, 1, 1]),
        (Verdict(assets=[hit("a", Severity.POSSIBLE)]), [0, 0, 0, 1]),
        (Verdict(tests=[TEST]), [0, 1, 1, 1]),
        (Verdict(assets=[hit("a", Severity.AFFECTED)], truncated=True), [0, CUT, 1, 1]),
    ],
)
def test_the_exit_status(verdict, endings):
    assert [ending(verdict, fail_on) for fail_on in (None, "breaking", "affected", "possible")] == endings


def test_each_owner_gets_one_message(webhook):
    assert ending(SAMPLE, url=webhook.url) == 0
    warning = "Warning: the catalog is missing"
    assert [message["text"].splitlines() for message in webhook.messages] == [
        ["A change to stg_orders hits assets of ann:", "• BREAKING: orders (table): names status", warning],
        ["A change to stg_orders hits assets of no known owner:", "• AFFECTED: sales (table): names status", warning],
        ["A change to stg_orders hits assets of bob:", "• BREAKING: not_null (test in tests.yml)", warning],
    ]


@pytest.mark.parametrize(
    ("replies", "waited", "posts", "end"),
    [
        ([(429, "2"), (429, "0.5")], [2, 0.5], 5, 0),
        ([(429, None), (429, "soon"), (429, "-5")], [1, 1, 1], 6, 0),
        ([(429, "Wed, 21 Oct 2015 07:28:00 GMT"), (429, "Sun Nov  6 08:49:37 1994")], [0, 0], 5, 0),
        ([(429, "1")] * 4, [1, 1, 1], 6, "the webhook refused 1 of 3 messages with status 429"),
        ([(429, "9" * 400)], [], 3, "the webhook refused 1 of 3 messages with status 429"),
        ([(429, "70"), (200, None), (429, "70")], [70], 4, "the webhook refused 1 of 3 messages with status 429"),
        ([(500, "1")], [], 3, "the webhook refused 1 of 3 messages with status 500"),
        ([HANG_UP], [], 3, "the webhook could not be reached (RemoteProtocolError) for 1 of 3 messages"),
    ],
)
def test_a_busy_webhook_is_waited_for_and_one_failure_stops_no_other_message(
    webhook, waits, replies, waited, posts, end
):
    webhook.replies += replies
    assert (ending(SAMPLE, url=webhook.url), waits, len(webhook.messages)) == (end, waited, posts)


def test_retry_after_may_be_a_date(webhook, waits):
    webhook.replies.append((429, format_datetime(datetime.now(UTC) + timedelta(seconds=100), usegmt=True)))
    assert (ending(SAMPLE, url=webhook.url), waits) == (0, [pytest.approx(90, abs=10)])


def test_a_failed_post_does_not_hide_the_verdict(api, cli, webhook):
    api.edge("A", "B")
    for arguments, status in [
        (["--fail-on", "breaking"], 1),
        (["--fail-on", "breaking", "--change", "DATA_CHANGE"], 2),
    ]:
        webhook.replies.append((404, None))
        outcome = cli.run("impact", "A", "--webhook", f"{webhook.url}/secret", *arguments)
        assert (outcome.code, " breaking, " in outcome.out) == (status, True)
        assert outcome.err == "lineage-gql: the webhook refused 1 of 1 messages with status 404\n"
