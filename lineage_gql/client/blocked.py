"""Telling a check of the tables that rules keep out of the graph, so that it cannot know their consumers."""

from collections.abc import Iterable

from lineage_gql.client.target import Target, ask
from lineage_gql.errors import LineageError
from lineage_gql.model.kinds import RuleKind
from lineage_gql.model.names import TableName
from lineage_gql.model.rules import Identity, Terms

_RULES = "{ lineageRules { kind summary resourceId pattern projectRegexp datasetRegexp tableRegexp } }"
_MOST_NAMED = 5


async def warn_of_blocked(target: Target, tables: Iterable[TableName]) -> list[str]:
    """Warn of each rule that blocks some of the tables, in whichever resource it acts."""
    try:
        rules = await ask(target, _RULES)
    except LineageError as error:
        if "Cannot query field" in str(error):  # a server that is too old to have rules
            return []
        raise
    warnings, names = [], sorted(set(tables), key=lambda table: table.object_id)
    for rule in (rule for rule in rules if rule["kind"] == RuleKind.BLOCK):
        terms = Terms(
            RuleKind.BLOCK, None, rule["pattern"], rule["projectRegexp"], rule["datasetRegexp"], rule["tableRegexp"]
        )
        if blocked := [table.dotted for table in names if terms.matches(Identity("", "table", table.object_id))]:
            more = f" and {len(blocked) - _MOST_NAMED:,} more" if len(blocked) > _MOST_NAMED else ""
            listed = ", ".join(blocked[:_MOST_NAMED]) + more
            warnings.append(
                f"the rule {rule['summary']} keeps {listed} out of the graph, which cannot say who reads there"
            )
    return warnings
