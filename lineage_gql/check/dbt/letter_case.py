"""Find the names whose letter case matters, which all our other comparisons ignore.

To PostgreSQL, `total`, `TOTAL` and `"total"` are one name, and `"Total"` is another.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from sqlglot import Dialect, TokenType, exp
from sqlglot.dialects.dialect import NormalizationStrategy
from sqlglot.errors import SqlglotError

from lineage_gql.check.dbt.versions import PullRequest
from lineage_gql.importers.dbt.artifacts import Entry

_IGNORE_CASE = (NormalizationStrategy.CASE_INSENSITIVE, NormalizationStrategy.CASE_INSENSITIVE_UPPERCASE)


def respelled(pr: PullRequest, old: Entry, entry: Entry) -> list[str]:
    """Return the names that the engine, or a reader that is not SQL, tells apart from what they were."""
    readers = (reader for reader in pr.head.entries.values() if entry.unique_id in reader.depends_on.nodes)
    if _engine(pr).normalization_strategy in _IGNORE_CASE and all(reader.has_sql for reader in readers):
        return []
    before, after = _spellings(pr, old), _spellings(pr, entry)
    return sorted(name for name in before.keys() & after.keys() if before[name] != after[name])


def misspelled(pr: PullRequest, model: Entry) -> Iterator[str]:
    """Yield the parents' columns that a model newly names, in another case than that of the SQL which makes them."""
    if _engine(pr).normalization_strategy in _IGNORE_CASE:
        return
    old, tables = pr.old(model), pr.head.definitions.tables
    known = _spellings(pr, old) if old else {}
    columns = {name for parent in tables.parents(model) for name in pr.after(parent).names or ()}
    new = {name: spelt for name, spelt in _spellings(pr, model).items() if name in columns and name not in known}
    parents, seen = tables.parents(model), {model.unique_id}
    while new and parents:  # further up, where a * passes a column on
        made: dict[str, set[str]] = defaultdict(set)
        for parent in parents:
            for name, spelt in _spellings(pr, parent).items():
                made[name] |= spelt
        yield from (name for name in sorted(new.keys() & made.keys()) if new.pop(name).isdisjoint(made[name]))
        seen.update(parent.unique_id for parent in parents)
        above = {entry.unique_id: entry for parent in parents for entry in tables.parents(parent)}
        parents = [entry for key, entry in above.items() if key not in seen]


def _engine(pr: PullRequest) -> Dialect:
    """Return the dialect with the engine's own rules of case."""
    return type(pr.head.definitions.tables.dialect)()


def _spellings(pr: PullRequest, entry: Entry) -> dict[str, set[str]]:
    """Return each name in an entry's SQL, and its table's, with the ways in which the engine reads it."""
    engine, spellings = _engine(pr), defaultdict(set)
    sql = f"{entry.compiled_code if entry.has_sql else ''}\n{(entry.relation_name or '').rpartition('.')[2]}"
    with suppress(SqlglotError):
        for token in engine.tokenize(sql):
            is_quoted = token.token_type is TokenType.IDENTIFIER
            is_word = token.token_type is TokenType.VAR or token.token_type in engine.parser_class.ID_VAR_TOKENS
            if is_quoted or is_word:
                name = exp.Identifier(this=token.text, quoted=is_quoted)
                is_kept = engine.normalization_strategy in _IGNORE_CASE
                spellings[token.text.lower()].add(token.text if is_kept else engine.normalize_identifier(name).name)
    return spellings
