"""Which nodes are dashboards, reports and other assets of BI tools."""

import re

_BI_TOOLS = (
    "looker|tableau|power[-_ ]?bi|periscope|sigma|metabase|mode|superset|quicksight|thoughtspot|hex|custom[-_]bi"
)
_BI_TYPE = re.compile(rf"({_BI_TOOLS})([-_ ].*)?", re.IGNORECASE)


def is_bi_tool(kind: str) -> bool:
    return bool(_BI_TYPE.fullmatch(kind))


def is_report(object_type: str) -> bool:
    return object_type.lower() in ("report", "dashboard") or is_bi_tool(object_type)
