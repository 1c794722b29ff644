"""The Flask application."""

from __future__ import annotations

import logging
import re
import time
import uuid
from importlib.metadata import version
from typing import Any

from apiflask import APIFlask
from flask import Request, Response, g, request
from pydantic_core import from_json

from patchseek import logs
from patchseek_gateway import access
from patchseek_gateway.api import (
    collections,
    concepts,
    exports,
    health,
    images,
    marks,
    results,
    samples,
    sessions,
    system,
)
from patchseek_gateway.api.errors import Error, handle_errors
from patchseek_gateway.gateway import Gateway
from patchseek_gateway.limits import MAX_JSON_BYTES, MAX_UPLOAD_BYTES
from patchseek_gateway.refusals import Refusal

log = logging.getLogger("patchseek.gateway")
API = "/api/v1"
ROUTES = (collections, images, sessions, marks, results, samples, concepts, exports, system)
REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class JsonRequest(Request):
    def get_json(self, *_args: Any, **_kwargs: Any) -> Any:
        self.max_content_length = MAX_JSON_BYTES
        try:
            return from_json(self.get_data() or b"{}", allow_inf_nan=False)
        except ValueError as error:
            raise Refusal(f"it is not valid JSON: {error}", "body") from None


def create_app(gateway: Gateway | None) -> APIFlask:
    """Without a gateway the application can only describe its routes."""
    app = APIFlask(
        __name__,
        title="Patchseek",
        version=version("patchseek"),
        spec_path=f"{API}/openapi.json",
        docs_path=None,
    )
    app.request_class = JsonRequest
    app.config.update(MAX_CONTENT_LENGTH=MAX_UPLOAD_BYTES, OPENAPI_VERSION="3.1.0")
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions["patchseek"] = gateway
    for module in ROUTES:
        app.register_blueprint(module.routes, url_prefix=API)
    app.register_blueprint(health.routes)
    handle_errors(app)
    app.spec_processor(_complete_spec)

    @app.get("/")
    @app.doc(hide=True)
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.before_request
    def begin() -> None:
        given = request.headers.get("X-Request-Id", "")
        logs.request_id.set(given if REQUEST_ID.fullmatch(given) else uuid.uuid4().hex[:12])
        g.began = time.monotonic()
        access.check_access(request, app.extensions["patchseek"].settings.token)

    @app.after_request
    def finish(response: Response) -> Response:
        response.headers["X-Request-Id"] = logs.request_id.get()
        took = 1000 * (time.monotonic() - g.began)
        log.info("%s %r %d %.0f ms", request.method, request.path, response.status_code, took)
        return access.add_protective_headers(response)

    return app


def _complete_spec(spec: Any) -> Any:
    error = {"application/json": {"schema": Error.model_json_schema()}}
    for operations in spec["paths"].values():
        for operation in operations.values():
            operation["responses"]["default"] = {"description": "An error", "content": error}
    spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    spec["security"] = [{}, {"token": []}]
    return spec
