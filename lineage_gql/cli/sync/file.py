"""Reading lineage.toml. All of it is checked before anything is written."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lineage_gql.cli.checkouts import locate
from lineage_gql.cli.commands import importing, rules
from lineage_gql.cli.files import read_text, reading
from lineage_gql.cli.sync.calls import Call
from lineage_gql.cli.sync.variables import Variables
from lineage_gql.errors import BadInput, did_you_mean, quoted, within
from lineage_gql.model.sources import parse_every

_KEYS = ("name", "sources", "rules", "subscriptions")
_SUBJECTS = ("owner", "tag", "asset")
_NAME = re.compile(r"\w[\w .-]{0,99}")
# Each looks up what those before it wrote. Any other type, such as a BI tool, reads tables and makes none.
_ORDER = ("dump", "warehouse", "dbt", "sql", "csv", None, "openlineage", "query-log")


@dataclass
class Source:
    name: str
    every: str | None
    call: Call
    variables: Variables

    @property
    def type(self) -> str:
        return self.call.name


@dataclass
class SyncFile:
    name: str  # the same in every checkout, and no other file's
    sources: list[Source]  # in the order in which to import them
    rules: list[Call]
    subscriptions: dict[str, dict[str, str]]  # by name: `to`, and one of the subjects

    def only(self, names: list[str]) -> list[Source]:
        known = [source.name for source in self.sources]
        for name in names:
            if name not in known:
                hint = did_you_mean(name, known) or f"; it has {', '.join(known) or 'none'}"
                raise BadInput(f"the file has no source {quoted(name)}{hint}", "--only")
        return [source for source in self.sources if source.name in names]


def read_file(path: Path) -> SyncFile:
    if path.is_dir():
        path /= "lineage.toml"
    if not path.exists():
        raise BadInput("no such file; `lineage-gql init` writes a first one", str(path))
    text = read_text(path, None)
    with reading(path):
        document = _parsed(text)
        for key in document:
            if key not in _KEYS:
                hint = did_you_mean(key.lower(), _KEYS) or "; a source's keys go under [sources.NAME]"
                raise BadInput(f"{quoted(key)} is not a key of the file{hint}")
        name = document.get("name", locate(path).name)
        if not (isinstance(name, str) and name.strip()):
            raise BadInput("must be a text that is not empty", "name")
        source_tables, rule_tables = document.get("sources", {}), document.get("rules", [])
        if not (isinstance(source_tables, dict) and all(isinstance(one, dict) for one in source_tables.values())):
            raise BadInput("begin each source with [sources.NAME]", "sources")
        if not (isinstance(rule_tables, list) and all(isinstance(one, dict) for one in rule_tables)):
            raise BadInput("begin each rule with [[rules]]", "rules")
        subscriptions = document.get("subscriptions", {})
        if not (isinstance(subscriptions, dict) and all(isinstance(one, dict) for one in subscriptions.values())):
            raise BadInput("begin each subscription with [subscriptions.NAME]", "subscriptions")
        for called, table in subscriptions.items():
            _check_subscription(called, table)
        if not document.keys() - {"name"}:  # more likely cut short than meant to remove every rule
            raise BadInput("has no [sources.NAME] and no [[rules]]")
        sources = [_source(called, table, name, path.parent) for called, table in source_tables.items()]
        sources.sort(key=lambda one: (_ORDER.index(one.type if one.type in _ORDER else None), one.name))
        calls = [_rule(n, table, path.parent) for n, table in enumerate(rule_tables, 1)]
        return SyncFile(name, sources, calls, subscriptions)


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = "; write a Windows path or a pattern in 'single quotes'" if re.search(r"\\|hex", str(error)) else ""
        raise BadInput(f"is not TOML: {error}{hint}") from None
    except (RecursionError, ValueError):
        raise BadInput("is not TOML that can be read: a value is too long, or nested too deeply") from None


def _check_name(name: str, field: str) -> None:
    if not _NAME.fullmatch(name):
        raise BadInput(f"{quoted(name)} is not a name of up to 100 letters, digits, `_`, `-` and `.`", field)


def _check_subscription(name: str, table: dict[str, Any]) -> None:
    _check_name(name, "subscriptions")
    with within(f"subscriptions.{name}"):
        for key, value in table.items():
            if key not in ("to", *_SUBJECTS):
                raise BadInput(f"{quoted(key)} is not a key of a subscription; it takes to, and owner, tag or asset")
            if not (isinstance(value, str) and value.strip()):
                raise BadInput("must be a text that is not empty", key)
        if "to" not in table or len(table) != 2:
            raise BadInput('needs to = "${A_VARIABLE}", and exactly one of owner, tag and asset')


def _source(name: str, table: dict[str, Any], file_name: str, folder: Path) -> Source:
    _check_name(name, "sources")
    variables = Variables()
    with within(f"sources.{name}"):
        call = Call(importing.app, table.get("type"), folder, variables)
        call.read(table, ("type", "every"))
        every = str(table["every"]) if "every" in table else None
        if every is not None:
            parse_every(every)
    if call.takes("replace"):
        # The graph follows the files, and under a producer of its own one source cannot retire another's lineage.
        call.values.setdefault("replace", True)
        if call.takes("producer"):
            prefix = "" if call.name == "sql" else f"{call.name}:"  # `import sql` adds its own
            call.values.setdefault("producer", [f"{prefix}{file_name}#{name}"])
    return Source(name, every, call, variables)


def _rule(number: int, table: dict[str, Any], folder: Path) -> Call:
    with within(f"rules[{number}]"):
        call = Call(rules.add, table.get("kind"), folder)
        call.read(table, ("kind",))
    return call
