"""Plugins, workers and signing in."""

from __future__ import annotations

import inspect
from typing import Any, Literal

from apiflask import APIBlueprint, EmptySchema
from flask import Response, request
from pydantic import BaseModel, Field

from patchseek.messages import Heartbeat
from patchseek_gateway import access
from patchseek_gateway.api.common import Body, Options, Paging, gateway
from patchseek_gateway.bus import mismatch
from patchseek_gateway.refusals import Unauthorized

routes = APIBlueprint("system", __name__)
COOKIE_SECONDS = 30 * 24 * 3600


class Plugin(BaseModel):
    name: str
    kind: Literal["generator", "learner"]
    version: str
    description: str
    options: Options = Field(description="A JSON Schema")


class PluginList(BaseModel):
    items: list[Plugin]
    total: int
    problems: list[str] = Field(description="Plugins that failed to load, and clashing names")


class Worker(BaseModel):
    name: str
    kind: str
    processes: int
    plugins: dict[str, str] = Field(description="Versions by name")
    problems: list[str] = Field(description="Where its plugins differ from the gateway's")


class WorkerList(BaseModel):
    items: list[Worker]
    total: int


class Login(Body):
    token: str = Field(max_length=1000)


@routes.get("/plugins")
@routes.input(Paging, location="query")
@routes.output(PluginList)
def list_plugins(query_data: Paging) -> dict[str, Any]:
    """List the generators and learners."""
    registry = gateway().registry
    items = [
        {
            "name": name,
            "kind": plugin.kind,
            "version": plugin.version,
            "description": inspect.cleandoc(plugin.__doc__ or "").partition("\n\n")[0],
            "options": plugin.Options.model_json_schema(),
        }
        for name, plugin in sorted(registry.plugins.items())
    ]
    return query_data.cut(items) | {"problems": list(registry.problems.values())}


def _differences(worker: Heartbeat) -> list[str]:
    registry = gateway().registry
    kind = "generator" if worker.kind in ("segmentation", "features") else "learner"
    versions = {name: registry.plugins[name].version for name in registry.names(kind)}
    return [
        mismatch(worker, name, version)
        for name, version in versions.items()
        if worker.plugins.get(name) != version
    ]


@routes.get("/workers")
@routes.input(Paging, location="query")
@routes.output(WorkerList)
def list_workers(query_data: Paging) -> dict[str, Any]:
    """List the live workers."""
    return query_data.cut(
        [
            worker.model_dump() | {"problems": worker.problems + _differences(worker)}
            for worker in gateway().bus.workers()
        ]
    )


@routes.post("/login")
@routes.input(Login)
@routes.output(EmptySchema, status_code=204)
def login(json_data: Login) -> Response:
    """Trade the token for a cookie, as the page does."""
    response, token = Response(status=204), gateway().settings.token
    if token is not None:
        if not access.same_secret(json_data.token.strip(), token):
            raise Unauthorized("it is not this gateway's token", "token")
        response.set_cookie(
            access.COOKIE,
            access.cookie_for(token),
            max_age=COOKIE_SECONDS,
            httponly=True,
            samesite="Strict",
            secure=request.headers.get("Origin", "").startswith("https:"),
        )
    return response
