"""What dbt runs beside the compiled SQL: hooks, materializations, naming macros and the semantic layer.

Each entry gets `digests` of it. An import keeps those, so a check can tell what was edited without the base's macros.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from lineage_gql.importers.dbt import jinja
from lineage_gql.importers.dbt.artifacts import Entry, Free, Macro, Manifest, strings_in
from lineage_gql.importers.dbt.yaml_definitions import definition_of

HOOK_SETTINGS = ("pre-hook", "post-hook", "pre_hook", "post_hook")
# The keys of `Entry.digests`. A variable's is `VAR` and its name.
HOOKS, MATERIALIZATION, DEFINITION, LISTS_COLUMNS, VAR = "hooks", "materialization", "definition", "lists", "var "
HEADER, NOT_KNOWN = "header", "?"  # the second is the digest of a variable where dbt_project.yml is not at hand
NAMING, NAMING_VARIES, OVERRIDES, RUN_HOOKS = "naming", "naming varies", "overrides", "run hooks"

_NAMING_MACRO = re.compile(r"(\w+__)?generate_(schema|database|alias|latest_version_pointer_alias)(_name)?")
_VARIES_BY_TARGET = re.compile(r"target\s*\.\s*(?!schema|database)|var\s*\(|_for_env|\{%[^%]*\bif\b[^%]*target")
_BUILDS_TABLES = re.compile(r"macros[/\\](materializations|relations|adapters)")
_LISTS_COLUMNS = re.compile(r"get_(filtered_)?columns_in_relation|dbt_utils\.(star|union_relations|unpivot)\b")
_CALL_BACKWARDS = re.compile(r"\(\s*(\w+)")  # searching for the bracket first is five times as fast
_VAR = re.compile(r"""\bvar\(\s*["'](\w+)""")
_STATEMENT = re.compile(r"(?:'[^']*'|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/|[^;])+", re.DOTALL)
_HARMLESS = re.compile(
    r"(grant|revoke|analyze|vacuum|checkpoint|comment on|begin$|commit|create schema|create (unique )?index|drop index"
    r"|set (local )?(statement_timeout|lock_timeout|work_mem|threads|memory_limit)|alter (table|view) .* owner to"
    r"|select (\d+|'[^']*')$)(?!\w)"
)


class Hook(NamedTuple):
    statements: list[str]  # as `jinja.Reading` gives them
    code: str  # its own, and that of the macros that it calls
    logic: list[str]

    @property
    def acting(self) -> list[str]:
        """Return the statements that may change data or tables, unlike a GRANT."""
        return [sql for sql in self.statements if not _HARMLESS.match(" ".join(jinja.words(sql)))]


class Macros:
    """The macros of a project and of its packages, without those that come with dbt."""

    def __init__(self, manifest: Manifest) -> None:
        self._project = manifest.project
        self._every = manifest.macros
        with_dbt = ("dbt", f"dbt_{manifest.metadata.adapter_type}", "dbt_postgres", "dbt_spark")
        self._own = {key: macro for key, macro in manifest.macros.items() if _package(key) not in with_dbt}
        # The project's own come last, since they hide a package's of the same name.
        in_order = sorted(self._own, key=lambda key: _package(key) == self._project)
        self._keys = {_name(key): key for key in in_order}
        self.by_name = {name: self._own[key].macro_sql for name, key in self._keys.items()}

    def called(self, keys: Iterable[str] = (), code: str = "") -> dict[str, Macro]:
        """Return some macros and those that some code names, with all that they call."""
        found: dict[str, Macro] = {}
        names = (name[::-1] for name in set(_CALL_BACKWARDS.findall(code[::-1])))
        pending = [*keys, *(self._keys[name] for name in names if name in self._keys)]
        while pending:
            if (key := pending.pop()) in self._own and key not in found:
                found[key] = self._own[key]
                pending += found[key].depends_on.macros
        return dict(sorted(found.items()))

    def code(self, keys: Iterable[str] = (), code: str = "", only_project: bool = False) -> str:
        """Return some code, followed by that of the macros that `called` finds."""
        called = self.called(keys, code).items()
        texts = (macro.macro_sql for key, macro in called if not only_project or _package(key) == self._project)
        return jinja.without_comments("\n".join([code, *texts]))

    def hooks(self, entry: Entry) -> list[Hook]:
        """Read an entry's hooks, or an on-run-start or on-run-end itself."""
        given = [entry.config.get(name) for name in HOOK_SETTINGS]
        texts = [entry.raw_code or ""] if entry.resource_type == "operation" else strings_in(given)
        return [self._hook(text, entry) for text in texts]

    def _hook(self, text: str, entry: Entry) -> Hook:
        reading = jinja.Reading(self.by_name)
        sql = reading.sql(text.replace(entry.relation_name or jinja.THIS, jinja.THIS))
        code = self.code(code=text)
        logic = jinja.words(code) if jinja.UNKNOWN in sql else reading.logic
        return Hook([part for part in _STATEMENT.findall(sql) if jinja.words(part)], code, logic)

    def builder(self, entry: Entry) -> str:
        """Return the code of an entry's materialization and incremental strategy, where they are not dbt's own."""
        strategy = f"get_incremental_{entry.config.get('incremental_strategy')}_sql"
        pattern = re.compile(rf"materialization_{re.escape(str(entry.materialized))}_[^_]+|{re.escape(strategy)}")
        return self.code(key for key in self._builders if pattern.fullmatch(_name(key)))

    @cached_property
    def _builders(self) -> list[str]:
        return [key for key in self._own if _name(key).startswith(("materialization_", "get_incremental_"))]

    @cached_property
    def naming(self) -> str:
        """Return the code of generate_schema_name and its like."""
        return self.code(key for key in self._of_project if _NAMING_MACRO.fullmatch(_name(key)))

    @cached_property
    def overrides(self) -> str:
        """Return the code that replaces one of the macros with which dbt builds tables, such as create_table_as."""
        of_dbt = (key for key, macro in self._every.items() if _BUILDS_TABLES.match(macro.original_file_path))
        names = {_name(key) for key in of_dbt if _package(key) == "dbt"}
        return self.code(key for key in self._of_project if _name(key).rpartition("__")[2] in names)

    @cached_property
    def _of_project(self) -> list[str]:
        return [key for key in self._own if _package(key) == self._project]


def note_digests(manifest: Manifest, project_file: Free | None) -> None:
    """Give each entry its `digests`. The variables' values are known only from dbt_project.yml."""
    macros = Macros(manifest)
    run_hooks = [hook for entry in manifest.operations() for hook in macros.hooks(entry)]
    of_project = {
        NAMING: _digest(jinja.words(macros.naming)),
        NAMING_VARIES: "yes" if _VARIES_BY_TARGET.search(macros.naming) else "",
        OVERRIDES: _digest(jinja.words(macros.overrides)),
        RUN_HOOKS: hooks_digest(run_hooks),
    }
    of_project |= _variables([hook.code for hook in run_hooks if hook.acting], project_file, f"{RUN_HOOKS} {VAR}")
    for entry in manifest.entries().values():
        found = {}
        if entry.resource_type in ("function", "semantic_model", "metric", "saved_query"):
            found[DEFINITION] = _digest([definition_of(entry), sorted(entry.depends_on.nodes)])
        elif entry.resource_type in ("model", "seed", "snapshot"):
            hooks, builder = macros.hooks(entry), macros.builder(entry)
            found |= of_project | {HOOKS: hooks_digest(hooks), MATERIALIZATION: _digest(jinja.words(builder))}
            found[HEADER] = _digest(jinja.words(header(entry, macros)))
            code = macros.code(entry.depends_on.macros, entry.raw_code or "")
            if _LISTS_COLUMNS.search(code):
                found[LISTS_COLUMNS] = _digest(jinja.words(code))
            hidden = [builder, *(hook.code for hook in hooks if hook.acting), *incremental_branches(entry)]
            found |= _variables(hidden, project_file, VAR)
        entry.digests = {key: digest for key, digest in found.items() if digest}


def edited_digests(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """Return the keys that differ. A variable counts only where both versions use it, and know its value."""
    differing = (key for key in sorted({*before, *after}) if before.get(key) != after.get(key))
    return [key for key in differing if VAR not in key or not {None, NOT_KNOWN} & {before.get(key), after.get(key)}]


def hooks_digest(hooks: Iterable[Hook]) -> str:
    return _digest([(list(map(jinja.words, hook.acting)), hook.logic) for hook in hooks if hook.acting])


def header(model: Entry, macros: Macros) -> str:
    """Return the code of a model's sql_header."""
    blocks = re.findall(r"(?s)set_sql_header\b(.*?)(?:endcall|\Z)", model.raw_code or "")
    return macros.code(code=" ".join([*strings_in(model.config.get("sql_header")), *blocks]))


def incremental_branches(model: Entry) -> list[str]:
    """Return the code that may be compiled only where the model's table exists."""
    return re.findall(r"(?s)\{%[^%]*is_incremental.*(?=\{%[-\s]*endif)", model.raw_code or "")


def _variables(codes: Iterable[str], project_file: Free | None, prefix: str) -> dict[str, str]:
    names = {name for code in codes for name in _VAR.findall(code)}
    if project_file is None:
        return {prefix + name: NOT_KNOWN for name in sorted(names)}
    return {prefix + name: _digest(["is", *_values(project_file.get("vars"), name)]) for name in sorted(names)}


def _values(variables: object, name: str) -> Iterator[object]:
    """Yield a variable's values: the project's, and those for single packages."""
    for key, value in variables.items() if isinstance(variables, dict) else ():
        yield from [value] if key == name else [value.get(name)] if isinstance(value, dict) and name in value else ()


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12] if value else ""


def _package(key: str) -> str:
    return key.partition(".")[2].partition(".")[0]


def _name(key: str) -> str:
    return key.rpartition(".")[2]
