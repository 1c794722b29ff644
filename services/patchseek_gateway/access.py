"""Who may call the gateway."""

from __future__ import annotations

import hashlib
import hmac
from urllib.parse import urlsplit

from flask import Request, Response

from patchseek.addresses import is_loopback
from patchseek_gateway.refusals import Forbidden, Unauthorized

COOKIE = "patchseek"
OPEN_PATHS = ("/healthz", "/readyz", "/api/v1/login")
CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


def cookie_for(token: str) -> str:
    return hashlib.sha256(b"cookie:" + token.encode()).hexdigest()


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def check_access(request: Request, token: str | None) -> None:
    """The page's own files are public. Without a token, the gateway is on loopback."""
    host = request.headers.get("Host", "")
    # A site that points its own name at 127.0.0.1 still sends that name.
    if token is None and not is_loopback(_split(f"//{host}")[0]):
        raise Forbidden("without a token, only localhost is served", "Host")
    if request.endpoint in ("page", "static"):
        return
    if _is_from_another_site(request, host):
        raise Forbidden("requests from other web sites are refused", "Origin")
    if token is not None and request.path not in OPEN_PATHS and not _is_signed_in(request, token):
        raise Unauthorized("send the gateway's token as 'Bearer TOKEN'", "Authorization")


def _is_from_another_site(request: Request, host: str) -> bool:
    # Browsers set both headers themselves. The first also holds behind a proxy that changes Host.
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and _split(origin)[1] != host


def _is_signed_in(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return same_secret(given.strip(), token)
    return same_secret(request.cookies.get(COOKIE, ""), cookie_for(token))


def _split(url: str) -> tuple[str, str]:
    """The host name, and the host name with its port."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "", ""
    return parts.hostname or "", parts.netloc


def add_protective_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers.setdefault("Cache-Control", "no-store")
    return response
