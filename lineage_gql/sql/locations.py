"""Files and stages, which SQL reads and writes as it does tables."""

import re

from sqlglot import exp

from lineage_gql.model.names import TableName
from lineage_gql.sql.syntax import STATED_NAME

_PATH_IN_STAGE = "path_in_stage"
LOCAL = "file"
_URL = re.compile(r"([a-z][a-z0-9+.-]+):(?://|(?=/))(.*)", re.IGNORECASE | re.DOTALL)
_OTHER_SCHEMES = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}
_CONTAINER_AS_USER = {"abfs", "abfss", "wasb", "wasbs"}
_BUCKETS = {"s3", "gs", "kafka", *_CONTAINER_AS_USER}  # whose keys start with no slash
_LOGIN = re.compile(r"^(?:[^/@]*:(?!\d+/).*|[^/]*)@", re.DOTALL)  # a password may hold / and @, unlike a port
_QUERY_STRING = re.compile(r"[?;][\w.-]+=.*", re.DOTALL)
_PATTERN = re.compile(r"[*?{\[]")
_AZURE_HOST = re.compile(r"[\w-]+\.(blob|dfs)\.core\.windows\.net")
_S3_HOST = re.compile(r"(?:(?P<bucket>.+)\.)?s3(?:[.-][\w-]+)?\.amazonaws\.com")


class Location(TableName):
    """A file or folder. Its database is OpenLineage's namespace, and its table is the path, in its own letter case."""

    @property
    def dotted(self) -> str:
        return self.table if self.database == LOCAL else f"{self.database}/{self.table.lstrip('/')}"


def location_of(url: str) -> Location:
    """Name a URL or a path as OpenLineage does, without credentials. A pattern stands for the folder that holds it."""
    found = _URL.fullmatch(url.strip())
    if not found:
        return Location(LOCAL, None, _before_pattern(url.strip()) or ".")
    scheme, rest = found[1].lower(), _QUERY_STRING.sub("", found[2])
    if scheme not in _CONTAINER_AS_USER or ":" in rest.rpartition("@")[0]:
        rest = _LOGIN.sub("", rest)
    host, slash, path = rest.partition("/")
    scheme, host, path = _in_store(_OTHER_SCHEMES.get(scheme, scheme), host, path)
    if not host:
        return Location(scheme, None, _before_pattern(slash + path) or "/")
    return Location(f"{scheme}://{host}", None, _before_pattern(path if scheme in _BUCKETS else slash + path) or "/")


def _in_store(scheme: str, host: str, path: str) -> tuple[str, str, str]:
    """Restate the web address of an object in a cloud store as that store's scheme, bucket and path."""
    folder, _, inside = path.partition("/")
    if azure := _AZURE_HOST.fullmatch(host):
        return "wasbs" if azure[1] == "blob" else "abfss", f"{folder}@{host}", inside
    if s3 := _S3_HOST.fullmatch(host):
        return ("s3", s3["bucket"], path) if s3["bucket"] else ("s3", folder, inside)
    if host == "storage.googleapis.com":
        return "gs", folder, inside
    return scheme, host, path


def _before_pattern(path: str) -> str:
    pattern = _PATTERN.search(path)
    return (path[: pattern.start()].rpartition("/")[0] if pattern else path).rstrip("/")


def place(text: str) -> exp.Table:
    """Make a table that stands for a URL, a path or an `@stage/path`."""
    if not text.startswith("@"):
        location = location_of(text)
        table = exp.table_(location.dotted, quoted=True)
        table.meta[STATED_NAME] = location
        return table
    name, _, path = text[1:].replace('"', "").partition("/")
    database, schema, stage = TableName.parse(name)
    table = exp.table_(f"@{stage}", schema, database, quoted=True)
    table.meta[_PATH_IN_STAGE] = path
    return table


def is_place(name: TableName) -> bool:
    """Say whether the name is that of a location or a stage."""
    return isinstance(name, Location) or name.table.startswith("@")


def part_meant(whole: TableName, mention: exp.Expr) -> TableName:
    """Return the part of a stage's location that a mention such as `@stage/path` means."""
    path = mention.meta.get(_PATH_IN_STAGE)
    return location_of(f"{whole.dotted.rstrip('/')}/{path}") if path and isinstance(whole, Location) else whole
