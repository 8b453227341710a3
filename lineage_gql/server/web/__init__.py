"""The pages and their files. They hold no data, so they need no key."""

import html
from pathlib import Path
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from lineage_gql.server.access import database_of, signed_in_caller

_FOLDER = Path(__file__).parent
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_POLICIES = {
    "explorer": f"{_POLICY}; style-src 'self'; require-trusted-types-for 'script'",
    "refusal": f"{_POLICY}; style-src 'self'",
    # GraphiQL sets styles inline and embeds its fonts.
    "graphiql": f"{_POLICY}; style-src 'self' 'unsafe-inline'; font-src data:",
}


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"  # or an upgrade could mix old modules with new
        return response


async def page(request: Request, name: str = "explorer") -> Response:
    """Tell the page how to get in, so that its first request need not fail to find out."""
    database = database_of(request)
    if database.settings.oidc_issuer:
        access = "signed-in" if await signed_in_caller(request) else "sign-in"
    else:
        access = "open" if await database.keys.open_account() else "key"
    return _filled(name, 200, access=access)


def refusal(message: str, status: int) -> Response:
    """Say why somebody could not sign in."""
    return _filled("refusal", status, message=message)


def _filled(name: str, status: int, **texts: str) -> Response:
    headers = {
        "Content-Security-Policy": _POLICIES[name],
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",  # or Back would show what a key or a session showed, after it is gone
    }
    markup = (_FOLDER / f"{name}.html").read_text(encoding="utf-8")
    return HTMLResponse(markup.format_map({key: html.escape(text) for key, text in texts.items()}), status, headers)


routes: list[BaseRoute] = [
    Route("/", page),
    *(Mount(f"/static/{folder}", _Files(directory=_FOLDER / folder)) for folder in ("explorer", "graphiql", "vendor")),
]
