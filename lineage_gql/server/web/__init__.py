"""The pages and their files. They hold no data, so they need no key."""

from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from lineage_gql.server.access import database_of

_FOLDER = Path(__file__).parent
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_POLICIES = {
    "explorer": f"{_POLICY}; style-src 'self'; require-trusted-types-for 'script'",
    # GraphiQL sets styles inline and embeds its fonts.
    "graphiql": f"{_POLICY}; style-src 'self' 'unsafe-inline'; font-src data:",
}


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"  # or an upgrade could mix old modules with new
        return response


def page(name: str, access: str = "") -> Response:
    headers = {
        "Content-Security-Policy": _POLICIES[name],
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-cache",
    }
    markup = (_FOLDER / f"{name}.html").read_text(encoding="utf-8")
    return HTMLResponse(markup.replace("{access}", access), headers=headers)


async def _explorer(request: Request) -> Response:
    """Tells the page whether to ask for a key, so that its first request need not fail to find out."""
    return page("explorer", "open" if await database_of(request).keys.open_account() else "key")


routes: list[BaseRoute] = [
    Route("/", _explorer),
    *(Mount(f"/static/{folder}", _Files(directory=_FOLDER / folder)) for folder in ("explorer", "graphiql", "vendor")),
]
