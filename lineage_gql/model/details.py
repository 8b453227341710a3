"""What all of a node's producers say of it, made one. Facts come with the latest word first, and that one wins."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from lineage_gql.model.entities import OWNER_PROPERTY, Column, Contact, NodeDetails, Property
from lineage_gql.model.facts import parse_column_names, parse_column_tags, parse_columns, parse_contact
from lineage_gql.model.kinds import FactKind
from lineage_gql.repository.rows import FactRow


def details_in(facts: list[FactRow]) -> NodeDetails:
    properties = [Property(fact.name, fact.value, fact.source) for fact in facts if fact.kind == FactKind.PROPERTY]
    notes = {fact.name: fact.value for fact in reversed(facts) if fact.kind == FactKind.NOTE}
    columns = columns_in(facts)
    if notes:
        columns = [c._replace(description=notes.get(c.name.lower(), c.description)) for c in columns]
    if tagged := {f.name: parse_column_tags(f.name, f.value) for f in facts if f.kind == FactKind.COLUMN_TAGS}:
        columns = [_joined(column, tagged.get(column.name.lower(), column)) for column in columns]
    imported = next((fact.value for fact in facts if fact.kind == FactKind.DESCRIPTION), None)
    return NodeDetails(
        properties=_first_of_each_name(properties),
        owners=sorted({owner for fact in facts for owner in owners_in(fact.kind, fact.name, fact.value)}),
        contacts=contacts_in(facts),
        columns=columns,
        description=notes.get("", imported),
        file=next((fact.value for fact in facts if fact.kind == FactKind.FILE), None),
    )


def owners_in(kind: int, name: str, value: str | None) -> list[str]:
    if kind == FactKind.OWNER:
        return [name]
    if kind == FactKind.PROPERTY and value and name.lower() == OWNER_PROPERTY:
        return sorted({owner.strip() for owner in value.split(",")} - {""})
    return []


def contacts_in(facts: Iterable[FactRow]) -> list[Contact]:
    """Return one contact for each owner that has any, by name."""
    contacts: dict[str, Contact] = {}
    for contact in (parse_contact(fact.name, fact.value) for fact in facts if fact.kind == FactKind.CONTACT):
        known = contacts.get(contact.owner, contact)
        contacts[known.owner] = Contact(known.owner, known.email or contact.email, known.slack or contact.slack)
    return [contacts[owner] for owner in sorted(contacts)]


def columns_in(facts: list[FactRow]) -> list[Column]:
    """Merge every producer's columns. Another's `ID` adds to this one's `id`; one's own `id` and `ID` are two."""
    columns: dict[str, Column] = {}
    declarations = [fact for fact in facts if fact.kind == FactKind.COLUMNS]
    notes = [fact for fact in facts if fact.kind == FactKind.COLUMN_NOTES]
    for fact in [*declarations, *notes]:
        spellings = defaultdict(list)
        for name in columns:
            spellings[name.lower()].append(name)
        given = parse_columns(fact.value)
        own = Counter(column.name.lower() for column in given)
        for column in given:
            matches = spellings[column.name.lower()]
            is_respelt = column.name not in columns and len(matches) == own[column.name.lower()] == 1
            if known := columns.get(matches[0] if is_respelt else column.name):
                columns[known.name] = _joined(known, column)
            elif fact.kind == FactKind.COLUMNS:
                columns[column.name] = column
    return list(columns.values())


def column_names_in(declarations: list[FactRow]) -> list[str]:
    """Return the names of `columns_in`, which need no merging where all producers give the same."""
    latest, *others = (parse_column_names(fact.value) for fact in declarations)
    if all(names == latest for names in others):
        return list(dict.fromkeys(latest))
    return [column.name for column in columns_in(declarations)]


def _joined(known: Column, other: Column) -> Column:
    return Column(
        known.name,
        known.type or other.type,
        known.description or other.description,
        tags=tuple(dict.fromkeys([*known.tags, *other.tags])),
        meta=_first_of_each_name([*known.meta, *other.meta]),
    )


def _first_of_each_name(properties: list[Property]) -> list[Property]:
    by_name = {fact.property_name: fact for fact in reversed(properties)}
    return [by_name[name] for name in sorted(by_name)]
