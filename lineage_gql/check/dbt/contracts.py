"""Whether a model has the types that its enforced contract states, and the columns that its constraints name."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sqlglot import Dialect, exp
from sqlglot.errors import SqlglotError

from lineage_gql.check.dbt.column_types import Retype, Types
from lineage_gql.check.dbt.effects import Effects
from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.importers.dbt import building, jinja
from lineage_gql.importers.dbt.artifacts import Constraint, Entry
from lineage_gql.sql.query.type_inference import Guess
from lineage_gql.sql.types import Kind, differ_in_family, is_same_type, kind_named

# dbt leaves these out of the table's DDL.
_UNSUPPORTED_CONSTRAINTS = {"bigquery": ("check", "unique"), "redshift": ("check",), "snowflake": ("check",)}


class Departure(NamedTuple):
    reason: str
    is_certain: bool


def promised_types(model: Entry | None) -> dict[str, str]:
    columns = model.columns.values() if model and model.has_enforced_contract else ()
    return {column.name.lower(): column.data_type for column in columns if column.data_type and "." not in column.name}


def is_edited(old: Entry, model: Entry) -> bool:
    """Say whether a contract that is enforced differs from the base's. An older import kept only its checksum."""
    if not model.has_enforced_contract:
        return False
    return old.contract != model.contract or bool(old.columns and promised_types(old) != promised_types(model))


def departures(
    pr: PullRequest, types: Types, model: Entry, effects: Effects, retypes: Mapping[str, Retype]
) -> Iterator[Departure]:
    """Yield each column whose type differs from the promised one, or may. The base is taken to have kept its own."""
    if not (promised := promised_types(model)):
        return
    old, dialect = pr.old(model), pr.head.definitions.tables.dialect
    was_promised = promised_types(old)
    is_as_it_was = old is not None and not is_edited(old, model)
    made, listed = types.head.of_query(model).columns, types.head.of(model) or {}
    for name, promise in promised.items():
        former = promise if is_as_it_was else was_promised.get(name)
        is_same_promise = former is not None and _agree(former, promise, dialect)
        actual: str | None
        if name in retypes:
            actual = retypes[name].new
        elif is_same_promise:
            continue
        elif name in effects.changed or name in effects.gained or old is None:
            actual = made.get(name)
        else:
            actual = former or listed.get(name)
        if actual is None:
            if old and name not in effects.gained:
                yield Departure(f"its contract says that {name} is {promise}, and its type is not known", False)
        elif not _agree(actual, promise, dialect):
            reason = f"its enforced contract says that {name} is {promise}"
            is_known = kind_named(actual, dialect) and kind_named(promise, dialect)
            if differ_in_family(actual, promise, dialect) or (is_known and not isinstance(actual, Guess)):
                yield Departure(f"{reason}, but it is {actual.lower()}", True)
            elif is_same_promise and retypes[name].old:
                yield Departure(f"{reason}, and its type may change", False)


def broken_constraints(pr: PullRequest, model: Entry) -> Iterator[Departure]:
    """Yield each constraint that names a missing column, of the model or of a foreign key's table."""
    if not model.has_enforced_contract or model.materialized in ("view", "ephemeral"):
        return
    tables = pr.head.definitions.tables
    left_out = _UNSUPPORTED_CONSTRAINTS.get(pr.artifacts.manifest.metadata.adapter_type or "", ())
    of_columns = (constraint for column in model.columns.values() for constraint in column.constraints)
    for constraint in (each for each in (*model.constraints, *of_columns) if each.type not in left_out):
        subject = f"its {constraint.type} constraint"
        try:
            own = _columns_named(constraint, tables.dialect)
        except SqlglotError:
            yield Departure(f"{subject} cannot be read", False)
            continue
        promised = {column.name.lower() for column in model.columns.values()}
        for name in sorted(own - promised) if promised else ():
            yield Departure(f"has no column {name}, which {subject} names", True)
        target = jinja.Reading({}).sql(f"{{{{ {constraint.to} }}}}") if "(" in (constraint.to or "") else constraint.to
        for parent in tables.parents(model) if target else ():
            if target in (parent.placeholder, parent.relation_name) and (names := pr.after(parent).names):
                for name in sorted(set(building.plain_names(constraint.to_columns)).difference(names)):
                    yield Departure(f"{subject} names {parent.name}.{name}, which is not there", True)


def _columns_named(constraint: Constraint, dialect: Dialect) -> set[str]:
    names = set(building.plain_names(constraint.columns))
    if constraint.type == "check" and constraint.expression:
        condition = exp.condition(constraint.expression, dialect=dialect)
        names |= {column.name.lower() for column in condition.find_all(exp.Column) if not column.table}
    return names


def _agree(one: str, other: str, dialect: Dialect) -> bool:
    """Say whether dbt takes two types for the same. It asks the driver for their names, which mostly have no size."""
    engine, kinds = type(dialect).__name__.lower(), {kind_named(one, dialect), kind_named(other, dialect)}
    if engine == "snowflake" and kinds <= {Kind.INTEGER, Kind.DECIMAL}:
        return True
    if kinds == {Kind.TEXT}:  # PostgreSQL alone tells `varchar` from `text`
        return engine != "postgres" or ("var" in one.lower()) == ("var" in other.lower())
    if engine != "duckdb":
        one, other = one.partition("(")[0], other.partition("(")[0]
    return is_same_type(one, other, dialect)
