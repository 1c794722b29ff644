"""One shape for every error."""

from __future__ import annotations

import errno
import logging
from typing import Any

from apiflask import APIFlask, HTTPError
from flask import request
from pydantic import BaseModel, Field
from sqlalchemy.exc import OperationalError

from patchseek.errors import PatchseekError
from patchseek_gateway.background import explain
from patchseek_gateway.refusals import Invalid, Refusal, TooLarge, Unavailable

log = logging.getLogger("patchseek.gateway")
Reply = tuple[dict[str, Any], int, dict[str, str]]
CODES = {refusal.status: refusal.code for refusal in Refusal.__subclasses__()}
CODES |= {405: "method_not_allowed", 500: "internal_error", 507: "disk_full"}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
MOST_FIELDS = 20


class Error(BaseModel):
    code: str = Field(description="The kind of error, such as not_found")
    message: str = Field(description="What went wrong, for a person to read")
    fields: dict[str, str] = Field(description="The fields at fault, such as marks.0.label")


def _reply(status: int, message: str, fields: dict[str, str] | None = None) -> Reply:
    body = {"code": CODES.get(status, "bad_request"), "message": message, "fields": fields or {}}
    return body, status, dict(HEADERS.get(status, {}))


def _refused(refusal: Refusal) -> Reply:
    return _reply(refusal.status, str(refusal), refusal.fields)


def _http_error(error: HTTPError) -> Reply:
    if error.status_code == TooLarge.status:
        megabytes = (request.max_content_length or 0) // 2**20
        return _refused(TooLarge(f"it may be at most {megabytes} MiB", "body"))
    by_place: Any = error.detail or {}
    faults = [
        ("body" if field == "_schema" else field, messages[0].removeprefix("Value error, "))
        for place in by_place.values()
        for field, messages in place.items()
    ][:MOST_FIELDS]
    message = "; ".join(f"{field}: {fault}" for field, fault in faults) or str(error.message)
    body, status, headers = _reply(error.status_code, message, dict(faults))
    return body, status, headers | {name: str(value) for name, value in dict(error.headers).items()}


def _outage(error: Exception) -> Reply:
    log.warning("%s", explain(error))
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if is_full or "disk is full" in explain(error):
        return _reply(507, "the disk is full, and nothing was changed: free some space and retry")
    return _refused(Unavailable(f"storage failed: {explain(error)}"))


def handle_errors(app: APIFlask) -> None:
    app.error_processor(_http_error)
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(PatchseekError, lambda error: _refused(Invalid(str(error))))
    app.register_error_handler(OSError, _outage)
    app.register_error_handler(OperationalError, _outage)
    app.config["HTTP_ERROR_SCHEMA"] = app.config["VALIDATION_ERROR_SCHEMA"] = (
        Error.model_json_schema()
    )
