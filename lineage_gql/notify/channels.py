"""Sending one notice to one destination. A destination is a secret, so no error or log repeats it."""

import asyncio
import logging
import re
from typing import Any
from urllib.parse import parse_qs, urlsplit

from lineage_gql.errors import BadInput, Unavailable
from lineage_gql.model.subscriptions import Notice
from lineage_gql.model.text import plain
from lineage_gql.notify.webhook import body_of
from lineage_gql.settings import is_web_url

_TIMEOUT_SECONDS = 15
_LONGEST_DESTINATION = 4000
_LONGEST_LINE = 400
_LONGEST_TEXT = 20_000  # Teams takes 28 KB
# Apprise has many more, of which some run on the server itself, or turn a name into a mention.
_THROUGH_APPRISE = {"NotifyWorkflows": "teams", "NotifyEmail": "email", "NotifyJSON": "webhook"}
_SCHEMES = ("http", "https", "workflow", "workflows", "mailto", "mailtos", "json", "jsons")
_READS_A_FILE = re.compile("template|pgp.*|wkd")
_EXAMPLES = "the https:// URL of a Slack, Teams or other webhook, or mailtos://USER:PASSWORD@HOST?to=ADDRESS"


def channel_of(destination: str) -> str:
    """Return `slack`, `teams`, `email` or `webhook`, or refuse the destination."""
    if (plugin := _plugin(destination)) is not None:
        return _THROUGH_APPRISE[type(plugin).__name__]
    return "slack" if urlsplit(destination).hostname in ("hooks.slack.com", "hooks.slack-gov.com") else "webhook"


async def send(destination: str, notice: Notice, base_url: str, message_id: str) -> None:
    title, url = plain(notice.title)[:_LONGEST_LINE], base_url + (notice.query and f"?{notice.query}")
    lines = "\n".join(plain(line)[:_LONGEST_LINE] for line in notice.lines)[:_LONGEST_TEXT]
    if (plugin := await asyncio.to_thread(_plugin, destination)) is None:
        await _post(destination, body_of(f"{title}\n{lines}\n{url}") | {"id": message_id, "url": url})
    elif not await asyncio.to_thread(_notify, plugin, title, lines, url):
        raise Unavailable(f"the {_THROUGH_APPRISE[type(plugin).__name__]} service refused it, or could not be reached")


def _plugin(destination: str) -> Any:
    """Return Apprise's sender for a destination, or None for a webhook that takes what Slack's does."""
    import apprise  # slow to import

    logging.getLogger("apprise").disabled = True  # it logs URLs
    is_usable = len(destination) <= _LONGEST_DESTINATION and destination.isprintable() and " " not in destination
    if is_usable and destination.partition("://")[0].lower() in _SCHEMES:
        options = parse_qs(destination.partition("?")[2].replace(";", "&").lower())
        if any(_READS_A_FILE.fullmatch(name.strip()) for name in options):
            raise BadInput("must not have an option that names a file on the server", "destination")
        plugin: Any = apprise.Apprise.instantiate(destination, apprise.AppriseAsset(app_id="lineage-gql"))
        if type(plugin).__name__ in _THROUGH_APPRISE:
            return plugin
        if is_web_url(destination):
            return None
    raise BadInput(f"must be {_EXAMPLES}", "destination")


def _notify(plugin: Any, title: str, lines: str, url: str) -> bool:
    import apprise

    body_format = apprise.NotifyFormat.TEXT
    if _THROUGH_APPRISE[type(plugin).__name__] == "teams":
        body_format, plugin.include_image = apprise.NotifyFormat.MARKDOWN, False
        title, lines, url = _as_text(title), _as_text(lines).replace("\n", "\n\n"), f"[Open the answer]({url})"
    plugin.body_maxlen = 2 * _LONGEST_TEXT  # or Apprise cuts a message to Teams at 1,000 characters
    return bool(apprise.Apprise(plugin).notify(f"{lines}\n\n{url}", title, body_format=body_format))


def _as_text(markdown: str) -> str:
    """Teams has no way to turn Markdown off, so part with a space of no width what would be a link or a mention."""
    return re.sub(r"(?<=<)|(?<=\])(?=[(\[:])|(?<=\{)(?=\{)", "\u200b", markdown)


async def _post(url: str, body: dict[str, object]) -> None:
    import httpx  # slow to import

    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            httpx.AsyncClient(timeout=None) as http,
            http.stream("POST", url, json=body) as response,
        ):
            if not response.is_success:
                raise Unavailable(f"the webhook answered {response.status_code}")
    except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
        raise Unavailable(f"the webhook could not be reached ({type(error).__name__})") from None
