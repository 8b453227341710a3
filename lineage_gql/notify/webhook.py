"""Posting to a Slack-compatible webhook. Its URL is its secret, so no error repeats it."""

import html
import time
from collections import Counter
from collections.abc import Iterable
from http import HTTPStatus
from typing import TYPE_CHECKING

from lineage_gql.errors import LineageError
from lineage_gql.notify.messages import Message
from lineage_gql.retry_after import seconds_to_wait

if TYPE_CHECKING:
    import httpx

_MOST_RETRIES = 3  # of one message
_MOST_SECONDS_WAITED = 120  # over all messages
_MOST_UNANSWERED = 3  # since each may take the whole timeout
_TIMEOUT_SECONDS = 30


def body_of(text: str) -> dict[str, object]:
    """Escaped, a name cannot become a link or a mention such as <!channel>."""
    return {"text": html.escape(text, quote=False), "mrkdwn": False, "unfurl_links": False}


def post_messages(url: str, messages: Iterable[Message]) -> None:
    """Post every message, even after one is refused, and then raise if any was not delivered."""
    import httpx  # slow to import, and seldom needed

    statuses: list[int] = []
    unanswered: list[str] = []
    messages = list(messages)
    with httpx.Client(timeout=_TIMEOUT_SECONDS) as http:
        poster = _PatientPoster(http, url)
        for message in messages:
            try:
                statuses.append(poster.post(message))
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                unanswered.append(type(error).__name__)
                if len(unanswered) == _MOST_UNANSWERED:
                    break

    refusals = Counter(status for status in statuses if status >= HTTPStatus.MULTIPLE_CHOICES)
    of_all = f"of {len(messages)} messages"
    faults = [f"refused {count} {of_all} with status {status}" for status, count in refusals.items()]
    if unanswered:
        faults.append(f"could not be reached ({unanswered[0]}) for {len(messages) - len(statuses)} {of_all}")
    if faults:
        raise LineageError(f"the webhook {', and '.join(faults)}")


class _PatientPoster:
    """Waits when told that there are too many requests, until its patience is spent."""

    def __init__(self, http: "httpx.Client", url: str) -> None:
        self._http = http
        self._url = url
        self._seconds_left: float = _MOST_SECONDS_WAITED

    def post(self, message: Message) -> int:
        """Post a message, and return the last status that it got."""
        body = body_of(message.text)
        response = self._http.post(self._url, json=body)
        for _ in range(_MOST_RETRIES):
            if response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
                break
            seconds = seconds_to_wait(response.headers.get("Retry-After", ""))
            if seconds > self._seconds_left:
                break
            self._seconds_left -= seconds
            time.sleep(seconds)
            response = self._http.post(self._url, json=body)
        return response.status_code
