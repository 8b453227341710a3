"""The constraints and indexes that PostgreSQL will not make."""

import re

from lineage_gql.sql.operations import Key, KeyKind
from lineage_gql.sql.playing.database import Database, described
from lineage_gql.sql.tables import Place, Table
from lineage_gql.sql.types import Kind, differ_in_family, kind_named

_INDEXED = (KeyKind.INDEX, KeyKind.PRIMARY, KeyKind.UNIQUE)


def refuse_taken_index_name(database: Database, place: Place, name: str) -> None:
    """Refuse an index whose name another has, on any table of the same schema."""
    if place.is_temporary or any(other.name.table == name for other in database.places):  # ALTER TABLE may rename one
        return
    for other in database.places:
        if not (other.table and (key := other.table.keys.get(name)) and key.kind in _INDEXED):
            continue
        is_beside = other.resource == place.resource or not (other.stored and place.stored)
        is_beside &= other.name._replace(table="") == place.name._replace(table="")
        if is_beside and database.is_sure_of(other) and _is_surely_there(other.table, key):
            database.refuse_as_taken(name, f"{other.name.dotted} already has an index {name}", place)


def _is_surely_there(table: Table, index: Key) -> bool:
    """Say whether a table surely has an index under the name that we have for it."""
    if table.is_partition or table.has_lost_unknown_key:  # a partition's index goes with its parent's
        return False
    # PostgreSQL names an index for its expressions and INCLUDE columns too. A unique one's are not kept.
    may_include = index.is_unique and index.is_index
    is_name_guessed = (index.expressions or may_include) and re.search(r"_idx\d*$", index.name or "")
    return not (is_name_guessed or (may_include and table.lost))


def refuse_unfit_key(database: Database, place: Place, table: Table, key: Key) -> None:
    if not database.is_postgres or database.has_unread:
        return
    partitioning = [column for each in table.keys.values() if each.kind is KeyKind.PARTITION for column in each.columns]
    if key.is_unique and not key.from_index and (left_out := set(partitioning) - set(key.columns)):
        database.refuse(f"a unique key of {place.name.dotted} must have {min(left_out)}, which partitions it", place)
    if key.references and (target := database.table(key.references)):
        _refuse_unfit_reference(database, place, table, key, target)


def _refuse_unfit_reference(database: Database, place: Place, table: Table, foreign: Key, target: Table) -> None:
    assert foreign.references
    name, wanted = foreign.references.dotted, foreign.referenced_columns
    if target.view:
        database.refuse(f"a foreign key cannot refer to the {target.kind} {name}", place)
        return
    # A partition has its parent's keys, and a child that merely inherits has not.
    parents = [parent for _, parent in filter(None, map(database.find, target.parents))]
    keys = [key for each in [target, *(parents if target.is_partition else ())] for key in each.keys.values()]
    usable = [key for key in keys if key.is_unique and not (key.condition or key.expressions)]
    fits = [key for key in usable if (set(key.columns) == set(wanted) if wanted else key.kind is KeyKind.PRIMARY)]
    if not fits and target.is_declared:
        if any(each.keys for each in [target, *parents]) and not target.is_partition:
            database.refuse(f"{name} has no key for {place.name.dotted} to refer to", place)
        else:  # a definition that lists no key at all may have left them out
            database.doubt(f"{name} is not known to have a key for {place.name.dotted} to refer to", place)
    referred = wanted or (fits[0].columns if fits else ())
    if referred and len(referred) != len(foreign.columns):
        database.refuse(f"a foreign key of {place.name.dotted} has not as many columns as that of {name}", place)
    for own, other in zip(foreign.columns, referred, strict=False):
        given, held = table.column(own).sure_type, target.column(other).sure_type
        kinds = kind_named(given, database.dialect), kind_named(held, database.dialect)
        has_fractions = kinds[0] in (Kind.DECIMAL, Kind.FLOAT) and kinds[1] is Kind.INTEGER
        if has_fractions or differ_in_family(given, held, database.dialect):
            database.refuse(f"{described(place, own)} is {given}, and cannot refer to a key that is {held}", place, own)
