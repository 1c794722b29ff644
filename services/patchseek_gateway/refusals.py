"""Reasons to refuse a request, with their HTTP status."""

from __future__ import annotations

from patchseek.errors import PatchseekError


class Refusal(PatchseekError):
    status, code = 400, "bad_request"

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.fields = {field: message} if field else {}


class Unauthorized(Refusal):
    status, code = 401, "unauthorized"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class NotFound(Refusal):
    status, code = 404, "not_found"


class Conflict(Refusal):
    status, code = 409, "conflict"


class Expired(Refusal):
    status, code = 410, "expired"


class TooLarge(Refusal):
    status, code = 413, "too_large"


class Invalid(Refusal):
    status, code = 422, "invalid"


class PluginFailed(Refusal):
    status, code = 424, "plugin_failed"


class Unavailable(Refusal):
    status, code = 503, "unavailable"
