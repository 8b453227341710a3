"""Judge whether an engine would refuse a name. Where there is any doubt, it is taken to bind."""

import re
from collections.abc import Sequence

from sqlglot import Dialect, exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.query.dialect_rules import DialectRules
from lineage_gql.sql.query.findings import Failure, Findings
from lineage_gql.sql.query.relation import Relation, starred_tables
from lineage_gql.sql.query.scope import Scope, Source
from lineage_gql.sql.syntax import has_comma

# A table function's argument may be the name of an option, a table or a model.
_TAKE_ANY_WORDS = (exp.Table, exp.TableFromRows, exp.Lateral, exp.MatchRecognize)
_TAKE_VALUES = (exp.Explode, exp.Unnest, exp.Pivot, exp.Join, exp.Select)
_SEQUENCE_VALUES = ("nextval", "currval")
_CLAUSES_WITH_TRACED_ALIASES = ("expressions", "where", "group", "having", "qualify", "order")
_CLAUSES_BEFORE_THE_RESULT = ("expressions", "where", "joins")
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


def require_column(name: str, relations: Sequence[Relation], findings: Findings) -> Failure | None:
    """Note and return the failure to find a column, if none of the relations can have it."""
    if not all(relation.lacks(name) for relation in relations):
        return None
    tables = starred_tables(relations, name, have_it=False)
    failure = Failure(f"names the column {name}, which is not there", name, tables)
    findings.fail(failure)
    return failure


def refuse_qualified(path: Sequence[str], source: Source, name: str, scope: Scope) -> None:
    """Note the failure of a `table.column` that its table is not known to have."""
    if scope.rules.has_dotted_fields and any(level.known(path[0]) for level in scope.outwards()):
        return
    namesakes = [other for level in scope.outwards() for other in level.sources if other.alias == source.alias]
    if not scope.rules.looks_past_inner_tables or all(other.relation.lacks(name) for other in namesakes):
        require_column(name, [source.relation], scope.findings)


def refuse_unknown(path: Sequence[str], node: exp.Expr, scope: Scope) -> TableName | None:
    """Note the failure of a name that nothing in sight has. Return the table that lacks it, if only one can."""
    name, rules = path[0], scope.rules
    sources = [source for level in scope.outwards() for source in level.sources]
    relations = [source.relation for source in sources]
    if _may_be_result_column(name, node, rules) or any(source.alias in path[:-1] for source in sources):
        return None
    if isinstance(node.find_ancestor(*_TAKE_ANY_WORDS, *_TAKE_VALUES), _TAKE_ANY_WORDS):
        return None
    if len(path) == 1 and not node.is_star:
        failure = None if may_be_keyword(name, node, rules) else require_column(name, relations, scope.findings)
        return failure.tables[0] if failure and len(failure.tables) == 1 else None
    if path[-1] in _SEQUENCE_VALUES or rules.has_packages or not all(each.lacks(name) for each in relations):
        return None
    wanted = "all the columns" if node.is_star else f"the column {path[-1]}"
    if rules.has_dotted_fields:
        tables = starred_tables(relations, name, have_it=False)
        scope.findings.fail(Failure(f"names {wanted} of a table or struct that is not there", name, tables))
    else:
        scope.findings.fail(Failure(f"names {wanted} of a table that is not there", None if node.is_star else path[-1]))
    return None


def refuse_sideways(name: str, node: exp.Expr, scope: Scope) -> None:
    """Note the failure of a name that a subquery in a FROM clause finds only in a table beside it."""
    is_own_alias = isinstance(node.parent, exp.Alias) and node.parent.alias.lower() == name  # DuckDB sees a loop
    if scope.rules.needs_lateral_keyword or (is_own_alias and scope.rules.weighs_sources_first):
        in_sight = [source.relation for level in scope.outwards() if not level.is_beside for source in level.sources]
        require_column(name, in_sight, scope.findings)


def refuse_ambiguous(name: str, node: exp.Expr, level: Scope) -> None:
    """Note the failure of a bare name, if the sources of the query that has it have it twice."""
    relation = level.sources[0].relation if len(level.sources) == 1 else level.star
    if not relation.repeats(name) or not level.rules.refuses_ambiguous_names:
        return
    if name in level.join_keys and level.rules.prefers_join_keys:
        return
    clause, select = _clause_around(node)
    is_sources_first = clause in _CLAUSES_BEFORE_THE_RESULT or (clause == "group" and level.rules.weighs_sources_first)
    if select and not is_sources_first and name in map(str.lower, select.named_selects):
        return
    if select and clause == "joins" and has_comma(select):
        return
    if sum(source.relation.known(name) is not None for source in level.sources) > 1:
        _note_ambiguity(name, relation, level)
    else:
        require_single(name, relation, level)


def require_single(name: str, relation: Relation, scope: Scope) -> None:
    """Note the failure to choose, if one subquery has two columns of this name."""
    if relation.repeats(name) and scope.rules.refuses_repeated_names:
        _note_ambiguity(name, relation, scope)


def _note_ambiguity(name: str, relation: Relation, scope: Scope) -> None:
    if relation.width is not None:
        tables = starred_tables([relation], name, have_it=True)
        scope.findings.fail(Failure(f"names {name}, which is ambiguous between two of its tables", name, tables))


def _clause_around(node: exp.Expr) -> tuple[str | None, exp.Query | None]:
    """Return the key of the clause that a node stands in, and the query that has the clause."""
    while node.parent and not isinstance(node.parent, exp.Query):
        node = node.parent
    return node.arg_key, node.parent if isinstance(node.parent, exp.Query) else None


def _may_be_result_column(name: str, node: exp.Expr, rules: DialectRules) -> bool:
    """Say whether a name may be a result column's, in a place where the tracer does not offer those."""
    clause, query = _clause_around(node)
    if query and clause == "order" and not isinstance(query, exp.Select):
        # Such an ORDER BY may reach into the bracket before it, or name a column as any side of a union does.
        is_bare = isinstance(node, exp.Column) and not node.table
        sides = query.find_all(exp.Select)
        return (
            isinstance(query, exp.Subquery) or not is_bare or any(_names_listed(side) & {name, "*"} for side in sides)
        )
    while query and rules.has_early_aliases:
        if rules.has_forward_aliases or clause not in _CLAUSES_WITH_TRACED_ALIASES:
            items = query.expressions if isinstance(query, exp.Select) and clause != "with_" else []
            if any(item.alias.lower() == name and not _holds(item, node) for item in items):
                return True
        clause, query = _clause_around(query)
    return False


def _holds(item: exp.Expr, node: exp.Expr | None) -> bool:
    while node and node is not item:
        node = node.parent
    return node is item


def _names_listed(select: exp.Select) -> set[str]:
    return {name.name.lower() for item in select.expressions for name in item.find_all(exp.Identifier, exp.Star)}


def may_be_keyword(name: str, node: exp.Expr, rules: DialectRules) -> bool:
    """Say whether a bare name may be something other than a column where it stands."""
    if isinstance(node, exp.Column) and node.this.args.get("quoted"):
        return rules.has_double_quoted_strings
    if _WITHOUT_BRACKETS.fullmatch(name) or _is_parameter(name, node):
        return True
    call = node.parent
    if not isinstance(call, exp.Func) or isinstance(call, _TAKE_ONLY_VALUES):
        return False
    is_date_part = name in _DATE_PARTS or bool(_OTHER_ARGUMENTS.fullmatch(name))
    return name in _NORMAL_FORMS or (rules.has_bare_date_parts and is_date_part)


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
