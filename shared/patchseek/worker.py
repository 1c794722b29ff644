"""What all workers share: a Celery consumer that replies to the gateway and shows that it lives."""

from __future__ import annotations

import gc
import json
import logging
import os
import signal
import socket
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgpack
from celery import bootsteps, signals
from celery.worker import state
from pydantic import BaseModel
from redis import Redis, RedisError
from setproctitle import getproctitle, setproctitle

from patchseek import broker, logs
from patchseek.errors import PatchseekError, PluginError
from patchseek.generator import Generator
from patchseek.learner import Learner
from patchseek.messages import Failure, Heartbeat, PluginSpec, Stage, queue_name
from patchseek.plugin import Plugin
from patchseek.registry import Registry
from patchseek.settings import Settings
from patchseek.store import open_store

log = logging.getLogger("patchseek.worker")
HEARTBEAT_SECONDS, HEARTBEAT_LIFE_SECONDS = 1, 4


class SetupError(PatchseekError):
    """This worker cannot do the job, through no fault of the job's."""


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """End this process if the block takes longer. Nothing milder stops a hang in native code."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


@contextmanager
def blamed_on(plugin: Plugin) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        log.warning("%s failed", plugin, exc_info=not isinstance(error, PatchseekError))
        cause = error if isinstance(error, PatchseekError) else repr(error)
        raise PluginError(f"{plugin} failed: {cause}") from error


class Workshop:
    """What a job has at hand."""

    def __init__(self, settings: Settings, registry: Registry) -> None:
        self.store = open_store(settings)
        self._registry = registry
        self._plugins: dict[str, Any] = {}

    def generator(self, spec: PluginSpec, fetch: bool) -> Generator:
        """A generator that is known to give the same bags as those in the index."""
        if spec.fingerprint not in self._plugins:
            try:
                generator = self._registry.generator(spec.name, spec.options)
                if fetch:
                    generator.fetch()
                    generator.warm_up()
                fingerprint = generator.fingerprint()
            except Exception as error:
                raise SetupError(f"generator '{spec.name}' cannot start: {error}") from error
            if fingerprint != spec.fingerprint:
                raise SetupError(f"its {generator} has another model or options than the index")
            self._plugins[spec.fingerprint] = generator
        return self._plugins[spec.fingerprint]

    def learner(self, spec: PluginSpec) -> Learner:
        if spec.fingerprint not in self._plugins:
            self._plugins[spec.fingerprint] = self._registry.learner(spec.name, spec.options)
        return self._plugins[spec.fingerprint]


Handler = Callable[[Workshop, Any], BaseModel]


@dataclass(frozen=True)
class Role:
    """One kind of consumer. `handlers` maps a task's name to its request type and function."""

    name: str
    stage: Stage
    plugin_kind: str
    handlers: Mapping[str, tuple[type[BaseModel], Handler]]
    plain_stage: Stage | None = None
    # Bulk work yields the processor to rounds.
    niceness: int = 10


def run_worker(role: Role, settings: Settings, registry: Registry, processes: int) -> None:
    url = broker.redis_url(settings)
    app, redis = broker.celery_app(url), broker.connect(url)
    heartbeat = _introduce(role, registry, processes)
    workshop, title = Workshop(settings, registry), getproctitle()

    def reply(job: str, result: BaseModel) -> None:
        key = broker.REPLY_PREFIX + job
        body = msgpack.packb([isinstance(result, Failure), result.model_dump()])
        # Should this fail, the gateway hears nothing and sends the job again.
        with suppress(RedisError), redis.pipeline() as pipeline:
            pipeline.rpush(key, body)
            pipeline.expire(key, 120)
            pipeline.execute()

    @app.task(name=broker.TASK, bind=True, shared=False)
    def run_job(task: Any, name: str, packed: bytes, request_id: str) -> None:
        logs.request_id.set(request_id)
        logs.job_id.set(task.request.id)
        request_type, handler = role.handlers[name]
        began, request = time.monotonic(), msgpack.unpackb(packed)
        result = _attempt(lambda: handler(workshop, request_type(**request)), heartbeat.name)
        reply(task.request.id, result)
        log.info("%s took %.0f ms", name, 1000 * (time.monotonic() - began))
        _spare_from_collection(len(sys.modules))

    def report_death(task_id: str, exception: BaseException, **_: Any) -> None:
        if "SIGALRM" in str(exception):
            reply(task_id, Failure(kind="timeout", message="it ran past its time limit"))
        else:
            reply(task_id, Failure(kind="crash", message=str(exception)))

    def start_process(**_: Any) -> None:
        setproctitle(f"{title} process")
        os.nice(role.niceness)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)

    signals.task_failure.connect(report_death, weak=False)
    signals.worker_process_init.connect(start_process, weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    app.steps["consumer"].add(_heartbeat_step(redis, heartbeat))
    _spare_from_collection(len(sys.modules))
    app.WorkController(
        hostname=heartbeat.name,
        queues=heartbeat.queues,
        concurrency=processes,
        pool_cls="prefork",
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


@cache
def _spare_from_collection(_module_count: int) -> None:
    """Looking for garbage among the loaded modules would stall rounds, and unshare their pages.

    Plugins load theirs on first use, so this runs again whenever there are more.
    """
    gc.freeze()


def _attempt(job: Callable[[], BaseModel], worker: str) -> BaseModel:
    try:
        return job()
    except PluginError as error:
        return Failure(kind="plugin", message=str(error))
    except FileNotFoundError as error:
        advice = "give it the gateway's store URL or, if it has that, run `patchseek doctor`"
        return Failure(kind="setup", message=f"worker {worker} misses a blob; {advice}: {error}")
    except Exception as error:
        log.warning("job failed: %s", error, exc_info=not isinstance(error, OSError | SetupError))
        return Failure(kind="setup", message=f"worker {worker}: {error}")


def _introduce(role: Role, registry: Registry, processes: int) -> Heartbeat:
    plugins = {name: registry.plugins[name].version for name in registry.names(role.plugin_kind)}
    queues = [
        queue_name(role.stage, plugin, urgent)
        for plugin in plugins.items()
        for urgent in (True, False)
    ]
    if role.plain_stage:
        queues += [queue_name(role.plain_stage, None, urgent) for urgent in (True, False)]
    return Heartbeat(
        name=f"{role.name}-{uuid.uuid4().hex[:6]}@{socket.gethostname()}",
        kind=role.name,
        processes=processes,
        queues=queues,
        plugins=plugins,
        problems=list(registry.problems.values()),
    )


def _heartbeat_step(redis: Redis, heartbeat: Heartbeat) -> type:
    """It runs in the consumer's own loop, so a heartbeat means that jobs are being taken."""
    introduction = heartbeat.model_dump()

    def beat() -> None:
        body = json.dumps(introduction | {"jobs": list(state.requests)})
        with suppress(RedisError):
            redis.set(broker.HEARTBEAT_PREFIX + heartbeat.name, body, ex=HEARTBEAT_LIFE_SECONDS)

    class Pulse(bootsteps.StartStopStep):
        requires = ("celery.worker.consumer.tasks:Tasks",)
        timer: Any = None

        def start(self, consumer: Any) -> None:
            beat()
            self.timer = consumer.timer.call_repeatedly(HEARTBEAT_SECONDS, beat)

        def stop(self, consumer: Any) -> None:
            if self.timer is not None:
                self.timer.cancel()

    return Pulse
