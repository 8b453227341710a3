"""What a project says of a node beside its lineage: owners, tags, meta and documented columns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

from lineage_gql.importers.dbt.artifacts import DocumentedColumn, Entry, Free, Manifest, strings_in
from lineage_gql.model.entities import OWNER_PROPERTY, Column, Contact, Property

_SOURCE = "dbt"


def properties_of(entry: Entry) -> list[Property]:
    tags = [Property(tag, "", _SOURCE) for tag in entry.tags if tag.strip()]
    meta = _as_properties(entry.source_meta | entry.all_meta, _SOURCE)
    # `owners_of` reads the owner. As a property it would make owners again, by splitting its JSON at the commas.
    meta = [fact for fact in meta if fact.property_name.lower() != OWNER_PROPERTY]
    return [*tags, *meta, *([Property("url", entry.url, _SOURCE)] if entry.url else [])]


def owners_of(entry: Entry, manifest: Manifest) -> Iterator[Contact]:
    yield from _contacts(entry.owner)
    for group in manifest.groups.values():
        if group.name == (entry.group or entry.config.get("group")):
            yield from _contacts({"slack": group.all_meta.get("slack")} | group.owner)
    metas = [meta for meta in (entry.meta, entry.config.get("meta"), entry.source_meta) if isinstance(meta, dict)]
    given = next((value for meta in metas for key, value in meta.items() if key.lower() in ("owner", "owners")), None)
    yield from _contacts(given.split(",") if isinstance(given, str) else given)


def documented(known: Iterable[Column], entries: Sequence[Entry]) -> list[Column]:
    """Add to a table's columns what its entries' YAML says of them."""
    docs = _docs(entries)
    return [_with_doc(column, docs.get(column.name.lower())) for column in known]


def notes_on_other_columns(known: Iterable[Column], entries: Sequence[Entry]) -> list[Column]:
    """Return the tags and meta of documented columns that the project cannot show to exist."""
    names = {column.name.lower() for column in known}
    notes = [_with_doc(Column(doc.name), doc) for name, doc in _docs(entries).items() if name not in names]
    return [note for note in notes if note.tags or note.meta]


def _docs(entries: Sequence[Entry]) -> dict[str, DocumentedColumn]:
    return {doc.name.lower(): doc for entry in entries for doc in entry.columns.values() if doc.name.strip()}


def _with_doc(column: Column, doc: DocumentedColumn | None) -> Column:
    if doc is None:
        return column
    tags = filter(str.strip, strings_in([doc.tags, doc.config.get("tags")]))
    kind, description = column.type or doc.data_type, doc.description or column.description
    return Column(column.name, kind, description, tuple(dict.fromkeys(tags)), _as_properties(doc.all_meta))


def _as_properties(meta: Free, source: str | None = None) -> list[Property]:
    texts = {name: value if isinstance(value, str) else orjson.dumps(value).decode() for name, value in meta.items()}
    return [Property(name, texts[name], source) for name in sorted(texts) if name.strip()]


def _contacts(owner: Any) -> Iterator[Contact]:
    """Read an owner, which may be a name, a mapping with a name or an email, or a list of either."""
    if isinstance(owner, list):
        yield from (contact for item in owner for contact in _contacts(item))
    elif isinstance(owner, dict):
        email, slack = (", ".join(strings_in(owner.get(key))) or None for key in ("email", "slack"))
        name = owner.get("name")
        for contact in _contacts(name or owner.get("email")):
            yield Contact(contact.owner, email if name else contact.owner, slack)
    elif isinstance(owner, str) and owner.strip():
        yield Contact(owner.strip())
