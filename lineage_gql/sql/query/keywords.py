"""Words that sqlglot takes for columns, although an engine may give them a meaning of its own."""

import re

from sqlglot import Dialect, exp

from lineage_gql.sql.query.dialect_rules import Habits

_WITHOUT_BRACKETS = re.compile(
    r"current_(catalog|database|date|datetime|path|role|schema|time|timestamp|user|user_id|aws_account|namespace)"
    r"|(session|system)_user|user|localtime(stamp)?|sys(date|timestamp)|utc_(date|time|timestamp)"
    r"|(db|session)timezone|rownum|default|all|true|false|[$@#:].*"
)
_NORMAL_FORMS = {"nfc", "nfd", "nfkc", "nfkd"}
_DATE_PARTS = {part.lower() for pair in Dialect.DATE_PART_MAPPING.items() for part in pair}
_OTHER_ARGUMENTS = re.compile(
    r"(iso_?)?(week|year)|(mon|tues|wednes|thurs|fri|satur|sun)day|date|(date)?time|timestamp|n|ww|isowk|isoww|mcs"
    r"|tz(offset)?|sql_tsi_\w+|(year|day|hour|minute|second)_(month|hour|minute|second|microsecond)|iso|eur|usa|jis"
)
_TAKE_ONLY_VALUES = (exp.AggFunc, exp.Binary, exp.Case, exp.If, exp.Cast, exp.Coalesce, exp.Concat)


def may_be_keyword(name: str, node: exp.Expr, habits: Habits) -> bool:
    """Say whether a bare name may be something other than a column where it stands."""
    if isinstance(node, exp.Column) and node.this.args.get("quoted"):
        return habits.has_double_quoted_strings
    if _WITHOUT_BRACKETS.fullmatch(name) or _is_parameter(name, node):
        return True
    call = node.parent
    if not isinstance(call, exp.Func) or isinstance(call, _TAKE_ONLY_VALUES):
        return False
    is_date_part = name in _DATE_PARTS or bool(_OTHER_ARGUMENTS.fullmatch(name))
    return name in _NORMAL_FORMS or (habits.has_bare_date_parts and is_date_part)


def _is_parameter(name: str, node: exp.Expr) -> bool:
    """Say whether a name is that of an argument, or of a lambda's parameter."""
    if isinstance(node.parent, exp.Kwarg | exp.PropertyEQ) and node.arg_key == "this":
        return True
    while (holder := node.parent) and not isinstance(holder, exp.Select):
        parameters = holder.expressions if isinstance(holder, exp.Lambda) else []
        if isinstance(holder, exp.Comprehension):
            parameters = [holder.expression, holder.args.get("position")]
        if any(parameter and parameter.name.lower() == name for parameter in parameters):
            return True
        node = holder
    return False
