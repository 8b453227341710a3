"""Tell the operator where a shortcut did not apply, without flooding the log."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)

_LOGGED_AT = frozenset(10**power for power in range(12))
_times_seen = Counter[tuple[str, str]]()


def log_fallback(subject: str, cause: str, level: int = logging.INFO) -> None:
    """Count a fallback, and log it the 1st, 10th, 100th time and so on.

    Pass only fixed words and the schema's own names. A caller's text would reach the log, and grow the counts' table.
    """
    _times_seen[subject, cause] += 1
    times = _times_seen[subject, cause]
    if times in _LOGGED_AT:
        logger.log(level, "%s took the slow path because %s (%d so far)", subject, cause, times)
