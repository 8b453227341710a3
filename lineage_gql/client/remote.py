"""A running server, reached over HTTP."""

from __future__ import annotations

import asyncio
import gzip
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

import httpx

from lineage_gql.client.target import Target
from lineage_gql.errors import BadInput, LineageError, TooLarge, Unauthenticated, Unavailable, error_with_code
from lineage_gql.model.text import check_strings

if TYPE_CHECKING:  # a command that only asks starts sooner without these
    from lineage_gql.model.batch import Batch, Written

_TIMEOUT = httpx.Timeout(600, connect=10)
_SECONDS_BEFORE_RETRIES = (1, 2, 4)


@dataclass
class RemoteTarget(Target):
    http: httpx.AsyncClient
    url: str

    async def graphql(self, document: str, variables: dict[str, Any]) -> dict[str, Any]:
        check_strings(variables)
        response = await self._post("graphql", json={"query": document, "variables": variables})
        body = _json(response)
        if not (body.get("data") or body.get("errors")):
            raise _foreign(response)
        return body

    async def write(self, batches: Sequence[Batch], dry_run: bool, label: str | None = None) -> Written:
        from lineage_gql.model.wire import ImportBody  # slow to import

        await self._require_within("maxBulkItems", sum(batch.size for batch in batches), "nodes and edges")
        body = ImportBody(batches, dry_run, label).to_json()
        await self._require_within("maxBodyBytes", len(body), "bytes")
        return _written(await self._upload("api/v1/import", body))

    async def restore(self, dump: Path, dry_run: bool, label: str | None = None) -> tuple[Written, list[str]]:
        await self._require_within("maxBodyBytes", dump.stat().st_size, "bytes")
        query = urlencode({"dryRun": str(dry_run).lower()} | ({"label": label} if label else {}))
        answer = await self._upload(f"api/v1/dump?{query}", dump.read_bytes())
        return _written(answer), answer["warnings"]

    async def export(self, with_history: bool = False) -> AsyncIterator[bytes]:
        async with self.http.stream(
            "GET", "api/v1/dump", params={"history": "true"} if with_history else None
        ) as response:
            # A proxy's sign-in page comes with status 200, and must not replace the last good dump.
            if not (response.is_success and "jsonl" in response.headers.get("content-type", "")):
                await response.aread()
                _json(response)
                raise _foreign(response)
            async for chunk in response.aiter_bytes():
                yield chunk

    async def _require_within(self, limit: str, amount: int, unit: str) -> None:
        most = await self.server_limit(limit)
        if amount > most:
            raise TooLarge(
                f"{amount:,} {unit} is more than the server takes in one request ({most:,}); "
                "import straight into its database with --database"
            )

    async def _upload(self, path: str, body: bytes) -> dict[str, Any]:
        content = gzip.compress(body, compresslevel=1)
        return _json(await self._post(path, content=content, headers={"Content-Encoding": "gzip"}))

    async def _post(self, path: str, **request: Any) -> httpx.Response:
        """Send a request, and again after a 503, which has stored nothing."""
        with _expecting_an_answer(self.url):
            response = await self.http.post(path, **request)
            for pause in _SECONDS_BEFORE_RETRIES:
                if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                    break
                await asyncio.sleep(pause)
                response = await self.http.post(path, **request)
        return response


@asynccontextmanager
async def open_server(url: str, key: str | None = None) -> AsyncIterator[RemoteTarget]:
    secret = (key or os.environ.get("LINEAGE_GQL_KEY") or os.environ.get("MCD_DEFAULT_API_TOKEN") or "").strip()
    if not (secret.isascii() and secret.isprintable()):
        raise BadInput("is not a key's secret", "key" if key else "LINEAGE_GQL_KEY")
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    with _expecting_an_answer(url):
        base_url = url.rstrip("/").removesuffix("/graphql")
        # Loading the certificates takes longer than most requests, and no redirect is followed.
        uses_tls = urlsplit(url).scheme != "http"
        async with httpx.AsyncClient(base_url=base_url, headers=headers, timeout=_TIMEOUT, verify=uses_tls) as http:
            yield RemoteTarget(http, url)


@contextmanager
def _expecting_an_answer(url: str) -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"no answer from {url.rpartition('@')[2]}: {error or type(error).__name__}") from None


def _json(response: httpx.Response) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise _foreign(response)
    if response.status_code == httpx.codes.UNAUTHORIZED:
        raise Unauthenticated("the server needs a valid key: put its secret in LINEAGE_GQL_KEY")
    if not response.is_success and "errors" not in body:
        raise error_with_code(body.get("code"), body.get("message") or f"the server answered {response.status_code}")
    return body


def _foreign(response: httpx.Response) -> LineageError:
    kind = Unavailable if response.status_code == httpx.codes.SERVICE_UNAVAILABLE else LineageError
    return kind(f"{response.url.host} answered {response.status_code}, and not as lineage-gql does")


def _written(answer: dict[str, Any]) -> Written:
    from lineage_gql.model.batch import Written

    return Written(**{field.name: answer[field.name] for field in fields(Written) if field.name in answer})
