"""A message to an owner, in the shape of Slack's incoming webhooks."""

import html
from collections.abc import Sequence

from lineage_gql.cli.webhook import Message
from lineage_gql.model.text import plain

NO_OWNER = "no known owner"

_MOST_BULLETS = 40


def owner_message(subject: str, owner: str | None, listed: Sequence[str], warnings: Sequence[str]) -> Message:
    lines = [f"{subject} hits assets of {owner or NO_OWNER}:", *listed]
    lines += [f"Warning: {warning}" for warning in warnings]
    # Escaped, a name cannot become a link or a mention such as <!channel>.
    text = html.escape("\n".join(map(plain, lines)), quote=False)
    return {"text": text, "mrkdwn": False, "unfurl_links": False}


def bullets(lines: Sequence[str], total: int) -> list[str]:
    listed = [f"• {line}" for line in lines[:_MOST_BULLETS]]
    return [*listed, f"and {total - len(listed):,} more"] if total > len(listed) else listed


def failing_test_line(name: str, file: str | None) -> str:
    return f"BREAKING: {name} (test in {file})" if file else f"BREAKING: {name} (test)"
