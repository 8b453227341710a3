"""Every setting, with its default. Each is also the variable LINEAGE_GQL_<NAME>."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self
from urllib.parse import urlsplit
from uuid import UUID

from lineage_gql.errors import CannotStart, LimitExceeded

# PostgreSQL refuses an index key of more than 2,692 bytes, and a node's holds its id and type.
_LONGEST_INDEX_KEY = 2600
_MAY_BE_ZERO = {"port", "purge_after_days"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8086
    database: str = "lineage.db"
    workers: int = 1
    account_id: str | None = None
    cors_origins: tuple[str, ...] = ()
    log_format: str = "text"
    public_url: str | None = None

    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = field(default=None, repr=False)
    oidc_groups: tuple[str, ...] = ()  # each is NAME=ROLE
    oidc_domains: tuple[str, ...] = ()
    oidc_groups_claim: str = "groups"
    oidc_scopes: str = "openid email profile"
    oidc_account: str = "default"
    session_hours: float = 12
    personal_key_days: float = 90

    default_expiry_days: float = 7
    openlineage_expiry_days: float = 90
    purge_after_days: float = 30
    history_days: float = 400
    run_days: float = 90
    purge_interval_seconds: float = 3600
    notify_interval_seconds: float = 2
    notify_lease_seconds: float = 120

    read_connections: int = 8
    write_connections: int = 4
    database_timeout_seconds: float = 30
    max_queued_writes: int = 1000
    sql_workers: int = 4
    sql_wait_seconds: float = 300

    max_body_bytes: int = 64 * 1024 * 1024
    max_bytes_in_flight: int = 96 * 1024 * 1024
    max_open_uploads: int = 16
    max_upload_stall_seconds: float = 60
    max_name_bytes: int = 2048
    max_type_bytes: int = 128
    max_bulk_items: int = 100_000
    max_rules: int = 1000
    max_stored_check_bytes: int = 256 * 1024 * 1024
    max_page_size: int = 100_000
    max_query_depth: int = 20
    max_query_aliases: int = 1000
    max_query_tokens: int = 1_000_000
    max_sql_bytes: int = 1024 * 1024
    max_statement_seconds: float = 10
    max_statement_memory_bytes: int = 512 * 1024 * 1024
    max_walked_nodes: int = 3_000_000
    max_read_seconds: float = 60
    max_open_dumps: int = 4
    max_dump_stall_seconds: float = 300

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if setting.type == tuple[str, ...]:
                object.__setattr__(self, setting.name, tuple(value))
            elif setting.type in (int, float):
                may_be_zero = setting.name in _MAY_BE_ZERO
                if not math.isfinite(value) or value < 0 or (value == 0 and not may_be_zero):
                    raise _invalid(setting.name, value, "zero or more" if may_be_zero else "more than zero")
        for name in ("public_url", "oidc_issuer"):
            if (url := getattr(self, name)) is not None and not is_web_url(url):
                raise _invalid(name, url, "an http:// or https:// URL")
        if self.port > 65535:
            raise _invalid("port", self.port, "at most 65535")
        if not self.database:
            raise _invalid("database", self.database, "a file's path or a postgresql:// URL")
        if self.log_format not in ("text", "json", "off"):
            raise _invalid("log_format", self.log_format, "text, json or off")
        if self.max_name_bytes + self.max_type_bytes > _LONGEST_INDEX_KEY:
            most = _LONGEST_INDEX_KEY - self.max_type_bytes
            raise _invalid("max_name_bytes", self.max_name_bytes, f"at most {most}")
        if self.account_id is not None:
            try:
                object.__setattr__(self, "account_id", str(UUID(str(self.account_id))))
            except ValueError:
                raise _invalid("account_id", self.account_id, "a UUID") from None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ, **flags: Any) -> Self:
        """Flags that are not None win over variables, and variables over the defaults."""
        values = {name: value for name, value in flags.items() if value is not None}
        for setting in fields(cls):
            text = environment.get(variable(setting.name), "").strip()
            if text and setting.name not in values:
                values[setting.name] = _parse(setting.name, setting.type, text)
        return cls(**values)

    def to_environment(self) -> dict[str, str]:
        values = {variable(setting.name): getattr(self, setting.name) for setting in fields(self)}
        return {
            name: ",".join(value) if isinstance(value, tuple) else str(value)
            for name, value in values.items()
            if value is not None
        }

    @property
    def own_url(self) -> str:
        """Return where the explorer is, for a link that no request gives the address of."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return (self.public_url or f"http://{host}:{self.port}").rstrip("/") + "/"

    def enforce(self, limit: str, found: float, unit: str, field: str = "") -> None:
        """Refuse an amount over the named limit, in words that say which setting to raise."""
        most = getattr(self, limit)
        if found > most:
            raise LimitExceeded(f"{found:,} {unit} is over the limit of {most:,} ({variable(limit)})", field)


def variable(setting: str) -> str:
    return f"LINEAGE_GQL_{setting.upper()}"


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:  # such as a port out of range
        return False


def _parse(setting: str, kind: object, text: str) -> object:
    if kind == tuple[str, ...]:
        return tuple(part.strip() for part in text.split(",") if part.strip())
    try:
        return int(text) if kind is int else float(text) if kind is float else text
    except ValueError:
        raise _invalid(setting, text, "a whole number" if kind is int else "a number") from None


def _invalid(setting: str, value: object, wanted: str) -> CannotStart:
    return CannotStart(f"{setting} ({variable(setting)}) must be {wanted}, not {value!r}")
