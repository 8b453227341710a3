"""The pages and their files. They hold no data, so they need no key."""

from pathlib import Path

from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

_FOLDER = Path(__file__).parent
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_POLICIES = {
    # GraphiQL sets styles inline and embeds its fonts.
    "graphiql": f"{_POLICY}; style-src 'self' 'unsafe-inline'; font-src data:"
}


def page(name: str) -> Response:
    headers = {
        "Content-Security-Policy": _POLICIES[name],
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-cache",
    }
    return FileResponse(_FOLDER / f"{name}.html", headers=headers)


routes: list[BaseRoute] = [
    Mount(f"/static/{folder}", StaticFiles(directory=_FOLDER / folder)) for folder in ("graphiql", "vendor")
]
