"""Mask the secrets that earlier releases stored, history included.

Resources, nodes and producers that differed only by a password become one, as if they had always been one, so
history gains no change. The formats of keys and packed values are spelt out here as revision 0008 has them, since
the rest of the code moves on. Dumps have the same formats, so their restore uses the first two sections.
"""

import base64
import hashlib
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any
from uuid import UUID, uuid5

import orjson
import sqlalchemy as sa
from alembic import op

from lineage_gql.secrets import MASK, mask, mask_value

revision = "0009"
down_revision = "0008"

Row = dict[str, Any]
Join = Callable[[list[Row]], Row]  # makes one of rows that now have the same key, given the oldest first

ROWS_AT_ONCE = 1000
RELATION_TYPES = {"table", "view", "external", "wildcard_table"}
NODE_NAMESPACE = UUID("0f1b7c5e-52c4-4d0b-9d55-6c696e656167")
EARLIEST = -62_135_596_800_000_000
LONGEST_KEY = 256
LONGEST_RUN_TEXT = 4000  # a mask may be longer than its secret
FACT_KINDS = {0: "PROPERTY", 3: "COLUMNS", 5: "COLUMN_NOTES", 6: "CONTACT", 7: "TESTS", 8: "DEFINITION"}
FACT_KINDS |= {10: "RUNS", 12: "PARENT", 16: "COLUMN_TAGS"}  # the others are plain text
UNIQUE_NAMES = ("nodes", "producers")
NODE_COLUMNS = ("node_id", "source_id", "destination_id", "job_id", "output_id", "merged_into")

# Values


def masked(value: Any) -> Any:
    """Mask every text in a value of JSON."""
    if isinstance(value, str):
        return mask(value)
    if isinstance(value, dict):
        return {mask(name): masked_setting(name, part) for name, part in value.items()}
    return [masked(part) for part in value] if isinstance(value, list | tuple) else value


def masked_setting(name: str, value: Any) -> Any:
    if name == "column_types":  # dbt's, whose keys are columns
        return value
    return mask_value(name, value) if isinstance(value, str) else masked(value)


def masked_columns(columns: list[list[Any]]) -> list[list[Any]]:
    """A column is its name, type and description, and then perhaps its tags and its meta."""
    return [
        masked(column[:4]) + [[[mask(name), masked_setting(name, v)] for name, v in meta] for meta in column[4:]]
        for column in columns
    ]


def masked_json(text: str, masking: Callable[[Any], Any] = masked) -> str:
    """Mask inside the JSON, whose quotes and escapes would mislead `mask`. Where nothing changes, no byte does."""
    document = orjson.loads(text)
    new = masking(document)
    return text if new == document else orjson.dumps(new).decode()


def masked_fact(kind: str | None, name: str, value: str | None) -> str | None:
    if not value:
        return value
    with suppress(ValueError, TypeError, KeyError, zlib.error):  # a damaged value is masked as plain text
        if kind == "DEFINITION":
            return masked_definition(value)
        if kind in ("COLUMNS", "COLUMN_NOTES"):
            return masked_json(value, masked_columns)
        if kind in ("CONTACT", "TESTS", "RUNS", "COLUMN_TAGS"):
            return masked_json(value)
    return mask_value(name, value) if kind == "PROPERTY" else mask(value)


def masked_definition(text: str) -> str:
    """Mask a dbt entry's record. The analysis after it goes: only the release that made it can use it."""
    packed = text.partition(" ")[0]
    record = orjson.loads(zlib.decompressobj().decompress(base64.b64decode(packed), 64 * 1024 * 1024))
    new = masked(record)
    if new == record:
        return packed
    if new["entry"].get("compiled_code") != record["entry"].get("compiled_code"):
        new["fingerprints"] = 0  # they are of the SQL with its secret, so `check` must make them afresh
    return base64.b64encode(zlib.compress(orjson.dumps(new))).decode()


def masked_pattern(pattern: str | None) -> str | None:
    """Make a rule match the masked names. One such as `password=[^;]*` spells out no secret, and stays."""
    if pattern is None or MASK in pattern:
        return pattern
    new = mask(pattern)
    signs = re.compile(r"[\[()|]|\.[*+]|\\[wS]")
    is_spelt_out = signs.findall(new.replace(MASK, "")) == signs.findall(pattern)
    return new.replace(MASK, re.escape(MASK)) if is_spelt_out else pattern


def masked_producer(name: str, resource_names: Container[str]) -> str:
    """Mask the resource in `openlineage:db;password=x:job` on its own, or the job would pass for the password."""
    start = name.find(":") + 1
    for end in reversed([colon.start() for colon in re.finditer(":", name)]):
        if name[start:end] in resource_names:
            return mask(name[:start] + mask(name[start:end]) + name[end:])
    return mask(name)


# Rows that become one


def weave(versions: Iterable[Row], join: Join) -> list[Row]:
    """Make one history of the versions of several rows. `until` is None for one that still stands.

    A from commit 1 and B from commit 5 become A from 1 until 5, and the two joined from 5.
    """
    waiting = sorted(versions, key=lambda version: version["since"])[::-1]
    commits = sorted({commit for row in waiting for commit in (row["since"], row["until"]) if commit is not None})
    woven: list[Row] = []
    standing: list[Row] = []
    for since, until in pairwise([*commits, None]):
        while waiting and waiting[-1]["since"] == since:
            standing.append(waiting.pop())
        standing = [row for row in standing if row["until"] != since]
        if standing:
            woven.append(join(standing) | {"since": since, "until": until})
    return woven


def latest(rows: list[Row]) -> Row:
    return rows[-1]


def joined_mappings(lists: Iterable[Sequence[Sequence[Any]]]) -> list[Sequence[Any]]:
    """Keep the latest mapping of each pair of columns."""
    return list({(mapping[0], mapping[1]): mapping for mappings in lists for mapping in mappings}.values())


# The database


def upgrade() -> None:
    op.execute("DELETE FROM downloads")  # reports that last ten minutes
    mask_accounts()
    rewrite("api_keys", lambda row: with_masked(row, "description"))
    rewrite("rules", masked_rule)
    graph = Graph()
    graph.mask_resources()
    graph.mask_producers()
    graph.mask_nodes()
    graph.mask_rows_of_nodes()
    graph.mask_usage()
    if op.get_bind().dialect.name == "sqlite":  # the index keeps the pieces of deleted texts until then
        op.execute("INSERT INTO nodes_search (nodes_search) VALUES ('rebuild')")


def with_masked(row: Row, *columns: str) -> Row:
    return row | {column: masked(row[column]) for column in columns}


def mask_accounts() -> None:
    """Accounts are never joined, so a name that is taken gets the account's number."""
    taken = {row["name"] for row in scan("accounts")}

    def fix(row: Row) -> Row:
        name = mask(row["name"])
        if name != row["name"] and name in taken:
            name = f"{row['id']} {name}"
        taken.add(name)
        return row | {"name": name}

    rewrite("accounts", fix)


def masked_rule(row: Row) -> Row:
    def masked_terms(terms: Row) -> Row:
        return {name: (masked_pattern if name.endswith("pattern") else masked)(term) for name, term in terms.items()}

    return with_masked(row, "reason", "author") | {"terms": masked_json(row["terms"], masked_terms)}


class Graph:
    def __init__(self) -> None:
        self.accounts = {row["id"]: row["uuid"] for row in scan("accounts")}
        self.uuids = {row["id"]: row["uuid"] for row in scan("resources")}
        self.names = {row["name"] for row in scan("resource_names")}  # as they were
        # The key of each that goes, with the key of the one that it becomes.
        self.resources: dict[int, int] = {}
        self.producers: dict[int, int] = {}
        self.nodes: dict[int, int] = {}

    def mask_resources(self) -> None:
        """Merge each resource into the one that keeps its masked name. Its UUID goes on resolving."""
        rows = {row["id"]: row for row in scan("resources")}

        def final(key: int) -> int:
            while key in self.resources:
                key = self.resources[key]
            return key

        def share_name(names: list[Row]) -> Row:
            name = names[0]["name"]
            holders = [rows[row["resource_id"]] for row in names]
            # One that a person has given another name comes first, and is never merged.
            keeper = min(holders, key=lambda r: (bool(r["removed_at"]), masked(r["name"]) == name, r["id"]))
            for other in holders:
                if masked(other["name"]) == name and final(other["id"]) != final(keeper["id"]):
                    self.resources[final(other["id"])] = final(keeper["id"])
            return names[0] | {"resource_id": keeper["id"]}

        def fix(row: Row) -> Row:
            new = with_masked(row, "name", "type")
            if row["id"] in self.resources:
                return new | {"name": None, "merged_into": final(row["id"]), "removed_at": None}
            if row["merged_into"]:  # its masked name may be another's by now
                name = row["name"] if new["name"] == row["name"] else None
                return new | {"name": name, "merged_into": final(row["merged_into"])}
            return new

        rewrite("resource_names", lambda row: with_masked(row, "name"), share_name)
        self.resources = {key: final(key) for key in self.resources}
        rewrite("resource_names", self.repointed)
        rewrite("resources", fix)

    def mask_producers(self) -> None:
        keepers: dict[tuple[int, str], int] = {}
        for row in scan("producers"):
            if MASK in (name := masked_producer(row["name"], self.names)):
                keeper = keepers.setdefault((row["account_id"], name), row["id"])
                if keeper != row["id"]:
                    self.producers[row["id"]] = keeper
        delete("producers", [{"id": key} for key in self.producers])

        def fix(row: Row) -> Row:
            name = masked_producer(row["name"], self.names)
            return row | {"name": name, "digest": hashlib.sha256(name.encode()).hexdigest()}

        rewrite("producers", fix)

    def mask_nodes(self) -> None:
        keepers: dict[tuple[int, str, str], int] = {}
        grown = set(self.resources.values())
        for table in ("nodes", "past_nodes"):
            for row in scan(table):
                resource = self.resources.get(row["resource_id"]) or row["resource_id"]
                object_type, object_id = mask(row["object_type"]), mask(row["object_id"])
                if resource in grown or MASK in object_type or MASK in object_id:
                    keeper = keepers.setdefault((resource, object_type, object_id), row["id"])
                    if keeper != row["id"]:
                        self.nodes[row["id"]] = keeper
        moved = [row for row in scan("nodes") if row["resource_id"] in self.resources] if self.resources else []
        rewrite_versions("nodes", self.masked_node, joined_nodes)
        self.leave_pointers(moved)

    def masked_node(self, row: Row) -> Row:
        new = with_masked(self.repointed(row), "object_type", "object_id", "name", "table_type")
        new["id"] = self.nodes.get(row["id"], row["id"])
        return row if new == row else self.identified(new)

    def identified(self, node: Row) -> Row:
        identity = self.uuids[node["resource_id"]], node["object_type"], node["object_id"]
        mcon = "++".join(["MCON", self.accounts[node["account_id"]], *identity])
        return with_lookup_keys(node | {"uuid": str(uuid5(NODE_NAMESPACE, mcon))})

    def leave_pointers(self, moved: list[Row]) -> None:
        """Leave in the old resource an expired row that points to each node, as any merge does, for its old MCON."""
        if not moved:
            return
        pointers = {}
        for row in moved:
            pointer = self.identified(self.masked_node(row) | {"resource_id": row["resource_id"]})
            pointers[pointer["uuid"]] = pointer
        columns = [name for name in moved[0] if name not in ("id", "since", "expire_at", "merged_into")]
        sql = f"""INSERT INTO nodes ({", ".join(columns)}, expire_at, merged_into)
            VALUES ({", ".join(f":{name}" for name in columns)}, {EARLIEST},
                (SELECT coalesce(merged_into, id) FROM nodes WHERE id = :id))"""
        op.get_bind().execute(sa.text(sql), list(pointers.values()))

    def mask_rows_of_nodes(self) -> None:
        uuids = {self.uuids[old]: self.uuids[new] for old, new in self.resources.items()}

        def fix_fact(row: Row) -> Row:
            kind = FACT_KINDS.get(row["kind"])
            value = masked_fact(kind, row["name"], row["value"])
            if kind == "PARENT":
                value = uuids.get(value, value)
            return with_masked(self.repointed(row), "name", "source") | {"value": value}

        def fix_mappings(row: Row) -> Row:
            return self.repointed(row) | {"mappings": masked_json(row["mappings"])}

        def join_mappings(rows: list[Row]) -> Row:
            mappings = joined_mappings(orjson.loads(row["mappings"]) for row in rows)
            return rows[-1] | {"mappings": orjson.dumps(mappings).decode()}

        def fix_run(row: Row) -> Row:
            texts = ("run_id", "name", "error", "url", "parent_run_id", "parent_job")
            new = self.repointed(row) | {
                name: mask(row[name], is_message=True)[:LONGEST_RUN_TEXT] for name in texts if row[name]
            }
            identity = f"{new['kind']}\0{new['name']}\0{new['run_id']}"
            return new | {"digest": hashlib.blake2b(identity.encode(), digest_size=16).hexdigest()}

        def fix_commit(row: Row) -> Row:
            nodes = dict.fromkeys(self.nodes.get(key, key) for key in orjson.loads(row["nodes"]))
            return with_masked(row, "label") | {"nodes": orjson.dumps(list(nodes)).decode()}

        if self.nodes or self.producers:  # these hold no text
            rewrite_versions("node_claims", self.repointed, joined_claims)
            rewrite_versions("edges", self.repointed, joined_claims)
        rewrite_versions("node_facts", fix_fact, latest)
        rewrite_versions("edge_columns", fix_mappings, join_mappings)
        rewrite_versions("output_columns", fix_mappings, join_mappings)
        rewrite("runs", fix_run, joined_runs)
        rewrite("commits", fix_commit)

    def mask_usage(self) -> None:
        def fix(row: Row) -> Row:
            new = with_masked(self.repointed(row), "object_id") | {"tallies": masked_json(row["tallies"])}
            if new["object_id"] == row["object_id"]:
                return new
            database, _, rest = new["object_id"].rpartition(":")
            table = rest.split(".", 1 if database else 2)[-1]
            digest = hashlib.blake2b(f"{new['object_id']}\0{new['person']}".encode(), digest_size=12).hexdigest()
            return new | {"bare_name": table.lower()[:LONGEST_KEY], "digest": digest}

        rewrite("table_reads", fix, joined_reads)
        if self.resources:
            rewrite("counted_queries", self.repointed, lambda rows: max(rows, key=lambda row: row["calls"]))

    def repointed(self, row: Row) -> Row:
        targets = {"resource_id": self.resources, "producer_id": self.producers}
        targets |= dict.fromkeys(NODE_COLUMNS, self.nodes)
        return row | {name: keys[row[name]] for name, keys in targets.items() if row.get(name) in keys}


def with_lookup_keys(node: Row) -> Row:
    object_id, name = node["object_id"].lower(), (node["name"] or "").lower()
    is_relation = node["object_type"] in RELATION_TYPES
    id_key = "\x01".join(reversed(re.split("[:.]", object_id))) + "\x01" if is_relation else object_id
    text, named = object_id.replace(":", "."), name.replace(":", ".")
    search_text = text if named in text else f"{text}\n{named}"
    return node | {"id_key": id_key[:LONGEST_KEY], "name_key": name[:LONGEST_KEY] or None, "search_text": search_text}


def joined_nodes(rows: list[Row]) -> Row:
    """A node that holds lineage outweighs one that only points to another."""
    real = [row for row in rows if not row["merged_into"]] or rows
    node = max(reversed(real), key=lambda row: row["expire_at"])
    described = {name: next((r[name] for r in reversed(real) if r[name]), None) for name in ("name", "table_type")}
    target = None if node["merged_into"] == node["id"] else node["merged_into"]
    return with_lookup_keys(node | described | {"merged_into": target})


def joined_claims(rows: list[Row]) -> Row:
    """The longest stays, was seen whenever any was, and is as complete as the least complete."""
    claim = max(reversed(rows), key=lambda row: row["expire_at"])
    choices = {"first_seen": min, "last_seen": max, "completeness": min}
    return claim | {name: choose(row[name] for row in rows) for name, choose in choices.items() if name in claim}


def joined_runs(rows: list[Row]) -> Row:
    """The last word on how it ended stays, and the others fill its gaps."""
    rows = sorted(rows, key=lambda row: (row["state"] != "RUNNING", row["reported_at"]))
    gaps = ("started_at", "url", "parent_run_id", "parent_job")
    run = rows[-1] | {name: row[name] for row in rows for name in gaps if row[name] is not None}
    return run | {"began_at": run["started_at"] or run["reported_at"]}


def joined_reads(rows: list[Row]) -> Row:
    tallies: dict[str, tuple[int, int | None]] = {}
    for row in rows:
        for column, (queries, at) in orjson.loads(row["tallies"]).items():
            earlier, last_at = tallies.get(column, (0, None))
            tallies[column] = earlier + queries, max(filter(None, (at, last_at)), default=None)
    return max(rows, key=lambda row: row["recorded_at"]) | {"tallies": orjson.dumps(tallies).decode()}


# Tables, a page at a time. Only rows that change their keys, and those that they meet, are held in memory.


def rewrite(table: str, fix: Callable[[Row], Row], join: Join = latest) -> None:
    """Fix each row, and join those that come to have one key."""
    key = primary_key(table)
    groups = take_moved([table], key, fix)
    insert(table, [join(rows) for rows in groups])


def rewrite_versions(table: str, fix: Callable[[Row], Row], join: Join) -> None:
    """Likewise, for one of the graph's tables together with its past."""
    past = f"past_{table}"
    standing: list[Row] = []
    replaced: list[Row] = []
    for versions in take_moved([table, past], primary_key(table), fix):
        for row in weave(({"until": None} | version for version in versions), join):
            (standing if row["until"] is None else replaced).append(row)
    insert(table, standing)
    if replaced and table != "nodes":  # only a past row names its account
        accounts = {row["id"]: row["account_id"] for row in scan("producers")}
        replaced = [row | {"account_id": accounts[row["producer_id"]]} for row in replaced]
    insert(past, replaced)


def take_moved(tables: Sequence[str], key: Sequence[str], fix: Callable[[Row], Row]) -> Iterable[list[Row]]:
    """Fix rows in place. Delete those whose key changes, and any that has such a new key, and return them by key."""
    moved: dict[tuple[Any, ...], list[Row]] = defaultdict(list)

    def key_of(row: Row) -> tuple[Any, ...]:
        return tuple(row[name] for name in key)

    for table in tables:
        for page in pages(table):
            changed = [(row, new) for row in page if (new := fix(row)) != row]
            # A unique name may still be held by a twin, so such a row waits too.
            moving = [(row, new) for row, new in changed if key_of(new) != key_of(row) or table in UNIQUE_NAMES]
            delete(table, [row for row, _ in moving])
            for _, new in moving:
                moved[key_of(new)].append(new)
            update(table, [new for row, new in changed if key_of(new) == key_of(row) and table not in UNIQUE_NAMES])
    for table in tables if moved else ():
        for page in pages(table):
            met = [row for row in page if key_of(row) in moved]
            delete(table, met)
            for row in met:
                moved[key_of(row)].insert(0, row)
    return moved.values()


def primary_key(table: str) -> list[str]:
    return sa.inspect(op.get_bind()).get_pk_constraint(table)["constrained_columns"]


def pages(table: str) -> Iterator[list[Row]]:
    key = primary_key(table)
    listed, last = ", ".join(key), ", ".join(f":{name}" for name in key)
    where, after = "", Row()
    while True:
        sql = sa.text(f"SELECT * FROM {table} {where} ORDER BY {listed} LIMIT {ROWS_AT_ONCE}")
        page = [dict(row) for row in op.get_bind().execute(sql, after).mappings()]
        if not page:
            return
        where, after = f"WHERE ({listed}) > ({last})", {name: page[-1][name] for name in key}
        yield page


def scan(table: str) -> Iterator[Row]:
    return (row for page in pages(table) for row in page)


def equal(columns: Iterable[str], joint: str) -> str:
    return joint.join(f"{name} = :{name}" for name in columns)


def delete(table: str, rows: list[Row]) -> None:
    if rows:
        op.get_bind().execute(sa.text(f"DELETE FROM {table} WHERE {equal(primary_key(table), ' AND ')}"), rows)


def update(table: str, rows: list[Row]) -> None:
    if rows:
        key = primary_key(table)
        assignments = equal((name for name in rows[0] if name not in key), ", ")
        op.get_bind().execute(sa.text(f"UPDATE {table} SET {assignments} WHERE {equal(key, ' AND ')}"), rows)


def insert(table: str, rows: list[Row]) -> None:
    if rows:
        columns = list(op.get_bind().execute(sa.text(f"SELECT * FROM {table} LIMIT 0")).keys())
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join(f':{name}' for name in columns)})"
        op.get_bind().execute(sa.text(sql), rows)
