"""Keep other web sites, open in the user's browser, away from the server."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class SiteGuard:
    """`hosts` are the names that the server answers to; None is any."""

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        self._app = app
        self._hosts = None if hosts is None else set(map(_host_name, hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        objection = self._objection(scope) if scope["type"] == "http" else None
        app = JSONResponse({"detail": objection}, 403) if objection else self._app
        await app(scope, receive, send)

    def _objection(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        # A site can point its own name at 127.0.0.1, but its requests then carry that name.
        if self._hosts is not None and _host_name(headers.get("host", "")) not in self._hosts:
            return "Unknown Host header. To accept it, start the server with --allow-host."
        from_elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if from_elsewhere and scope["method"] == "POST":
            return "Pages of other sites may not use this server."
        return None


def _host_name(host: str) -> str:
    """Without the port, and an IPv6 address without its brackets."""
    if host.startswith("["):
        return host[1:].partition("]")[0].lower()
    return (host.partition(":")[0] if host.count(":") == 1 else host).lower()
