"""What all of a node's producers say of it, made one. Facts come with the latest first, and that one wins."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from lineage_gql.model.entities import OWNER_PROPERTY, Column, Contact, NodeDetails, Property
from lineage_gql.model.facts import (
    ColumnNotesFact,
    ColumnsFact,
    ColumnTagsFact,
    ContactFact,
    DescriptionFact,
    FactKind,
    FactRow,
    NoteFact,
    PropertyFact,
)
from lineage_gql.model.tags import tags_of

KINDS_OF_COLUMNS = (FactKind.COLUMNS, FactKind.COLUMN_NOTES, FactKind.COLUMN_TAGS)
KINDS_OF_OWNERS = (FactKind.OWNER, FactKind.CONTACT, FactKind.PARENT)
KINDS_IN_DETAILS = (
    FactKind.PROPERTY,
    FactKind.DESCRIPTION,
    FactKind.NOTE,
    *KINDS_OF_COLUMNS,
    *KINDS_OF_OWNERS,
)


def details_in(facts: Sequence[FactRow]) -> NodeDetails:
    notes = {note.name: note.text for note in NoteFact.among(reversed(facts))}
    columns = columns_in(facts)
    if notes:
        columns = [c._replace(description=notes.get(c.name.lower(), c.description)) for c in columns]
    tagged: dict[str, Column] = {}
    for given in (fact.column for fact in ColumnTagsFact.among(facts)):
        tagged[given.name] = _joined(tagged.get(given.name, given), given)
    if tagged:
        columns = [_joined(column, tagged.get(column.name.lower(), column)) for column in columns]
    imported = next((fact.text for fact in DescriptionFact.among(facts)), None)
    return NodeDetails(
        properties=_first_of_each_name([fact.given for fact in PropertyFact.among(facts)]),
        owners=sorted({owner for fact in facts for owner in owners_in(fact.kind, fact.name, fact.value)}),
        contacts=contacts_in(ContactFact.among(facts)),
        columns=columns,
        description=notes.get("", imported),
    )


def column_tags_in(facts: Sequence[FactRow], wanted: Collection[str] = ()) -> dict[str, set[str]]:
    """Return the tags that anybody gives each column, by its name in lower case, also if nobody declares it."""
    columns = [fact.column for fact in ColumnTagsFact.among(facts)]
    columns += [c for fact in [*ColumnsFact.among(facts), *ColumnNotesFact.among(facts)] for c in fact.columns]
    tags: dict[str, set[str]] = {}
    for column in columns:
        if (column.tags or column.meta) and (own := tags_of(column, wanted)):
            tags.setdefault(column.name.lower(), set()).update(own)
    return tags


def owners_in(kind: int, name: str, value: str | None) -> list[str]:
    if kind == FactKind.OWNER:
        return [name]
    if kind == FactKind.PROPERTY and value and name.lower() == OWNER_PROPERTY:
        return sorted({owner.strip() for owner in value.split(",")} - {""})
    return []


def contacts_in(facts: Iterable[ContactFact]) -> list[Contact]:
    """Return one contact for each owner that has any, by name."""
    contacts: dict[str, Contact] = {}
    for contact in (fact.contact for fact in facts):
        known = contacts.get(contact.owner, contact)
        contacts[known.owner] = Contact(known.owner, known.email or contact.email, known.slack or contact.slack)
    return [contacts[owner] for owner in sorted(contacts)]


def columns_in(facts: Sequence[FactRow]) -> list[Column]:
    """Merge every producer's columns. Another's `ID` adds to this one's `id`; one's own `id` and `ID` are two."""
    columns: dict[str, Column] = {}
    for fact in [*ColumnsFact.among(facts), *ColumnNotesFact.among(facts)]:
        spellings = defaultdict(list)
        for name in columns:
            spellings[name.lower()].append(name)
        own = Counter(column.name.lower() for column in fact.columns)
        for column in fact.columns:
            matches = spellings[column.name.lower()]
            is_respelt = column.name not in columns and len(matches) == own[column.name.lower()] == 1
            if known := columns.get(matches[0] if is_respelt else column.name):
                columns[known.name] = _joined(known, column)
            elif fact.kind == FactKind.COLUMNS:
                columns[column.name] = column
    return list(columns.values())


def column_names_in(declarations: Sequence[FactRow]) -> list[str]:
    """Return the names of `columns_in`, which need no merging where all producers give the same."""
    latest, *others = (ColumnsFact.names(fact.value) for fact in declarations)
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
