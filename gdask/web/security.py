"""Access control: who may read and who may judge, and the checks on every request."""

import ipaddress
import re
import secrets
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gdask.errors import InputError

UPLOADS = "/api/photographs"
MAX_UPLOAD_BYTES, MAX_BODY_BYTES = 100 * 10**6, 64 * 10**3
# The hash of the one style rule that OpenSeadragon adds to a page.
VIEWER_STYLE = "sha256-9xTiqzfwFaL2SGb1rmr8gysEwVVjIvqWAgmZgqFqpEE="
HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    f"style-src 'self' '{VIEWER_STYLE}'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}
# What a published workbench lets IIIF viewers on other sites read.
SHARED_PATHS = re.compile(r"/pictures/.+|/(joins/[^/]+|table)/manifest\.json")
SHARED_HEADERS = {"access-control-allow-origin": "*", "cross-origin-resource-policy": "cross-origin"}


@dataclass(frozen=True)
class Policy:
    """Where the workbench listens, the host names that it accepts, and the token for judging."""

    host: str = "127.0.0.1"
    token: str = ""
    # The names under which it is published. "*" allows any.
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (self.token.isascii() and self.token.isprintable()):
            raise InputError("GDASK_TOKEN must be plain ASCII, since it travels in a header.")

    @property
    def published(self) -> bool:
        """Whether other machines can reach the workbench."""
        return bool(self.names) or not _is_loopback(self.host)

    @property
    def read_only(self) -> bool:
        """Whether nobody may judge: it is published without a token."""
        return self.published and not self.token

    def require_judge(self, authorization: str) -> None:
        """Raise unless a request with this Authorization header may judge."""
        if self.read_only:
            raise HTTPException(403, "This workbench is read-only.")
        scheme, _, token = authorization.partition(" ")
        right = scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), self.token.encode())
        if self.token and not right:
            raise HTTPException(401, "Judging here needs the right token.", {"WWW-Authenticate": "Bearer"})

    def allows_host(self, name: str) -> bool:
        """Whether a request may have this host name. The check stops DNS rebinding."""
        if _is_loopback(name) or name in self.names or "*" in self.names:
            return True
        own = (self.host.lower(), socket.gethostname().lower())
        return self.published and (name in own or _address(name) is not None)


class SecurityMiddleware:
    """Refuses cross-site writes, unknown hosts and large bodies, and adds security headers."""

    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app, self._policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit, received = MAX_UPLOAD_BYTES if scope["path"] == UPLOADS else MAX_BODY_BYTES, 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                stated = {name.decode() for name, _ in message["headers"]}
                ours = HEADERS | ({} if "cache-control" in stated else {"cache-control": "no-cache"})
                if self._policy.published and SHARED_PATHS.fullmatch(scope["path"]):
                    ours |= SHARED_HEADERS
                message["headers"] = [*message["headers"], *Headers(ours).raw]
            await send(message)

        try:
            self._check(scope["method"], Headers(scope=scope), limit)
        except HTTPException as refusal:
            response = JSONResponse({"detail": refusal.detail}, refusal.status_code)
            return await response(scope, receive, send_with_headers)
        # Monitors and link checkers ask with HEAD, which FastAPI's routes lack. The server drops the body.
        scope = {**scope, "method": "GET"} if scope["method"] == "HEAD" else scope
        return await self._app(scope, receive_within_limit, send_with_headers)

    def _check(self, method: str, headers: Headers, limit: int) -> None:
        host = headers.get("host", "").lower()
        if not self._policy.allows_host(_hostname(f"//{host}")):
            raise HTTPException(400, "The workbench does not answer to this name. Add it to GDASK_HOSTS.")
        if method not in ("GET", "HEAD"):
            origin = headers.get("origin", f"//{host}").lower()
            ours = origin.partition("//")[2] == host or _hostname(origin) in self._policy.names
            if not ours or headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
                raise HTTPException(403, "Another site may not send this.")
        if (length := headers.get("content-length", "")).isdecimal():
            _check_size(int(length), limit)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"This is larger than the limit of {limit / 10**6:g} MB.")


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name.lower() == "localhost"
