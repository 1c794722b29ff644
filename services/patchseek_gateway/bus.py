"""Calls a worker and waits for its reply, noticing when none can come."""

from __future__ import annotations

import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgpack
from kombu.exceptions import OperationalError
from pydantic import BaseModel
from redis import RedisError

from patchseek import broker, logs
from patchseek.messages import Failure, Heartbeat, PluginSpec, Stage, queue_name
from patchseek_gateway.refusals import PluginFailed, Unavailable

log = logging.getLogger("patchseek.bus")
Reply = TypeVar("Reply", bound=BaseModel)

# A job is lost once it has been in no queue and with no live worker for this long.
SILENCE_SECONDS = 3
# A worker that is just starting or restarting is worth this short a wait.
ABSENCE_SECONDS = 3
WORKER_OF: dict[Stage, tuple[str, str]] = {
    "segment": ("segmentation", "segmentation"),
    "describe": ("features", "features"),
    "merge": ("builder", "learner"),
    "prepare": ("builder", "learner"),
    "rank": ("ranker", "learner"),
}


class JobLost(Unavailable):
    """Its worker or Redis went away. Sending it again is safe."""


class JobKilled(PluginFailed):
    """The process that ran it died, perhaps because of the job."""

    def __init__(self, message: str, timed_out: bool) -> None:
        super().__init__(message)
        self.timed_out = timed_out


class Bus:
    def __init__(self, url: str) -> None:
        self._redis = broker.connect(url)
        self._celery = broker.celery_app(url)
        self._workers: tuple[float, list[Heartbeat]] = (-1.0, [])

    def workers(self, max_age: float = 0.5) -> list[Heartbeat]:
        if time.monotonic() - self._workers[0] > max_age:
            with _needing_redis():
                keys = list(self._redis.scan_iter(broker.HEARTBEAT_PREFIX + "*", count=1000))
                bodies: Any = self._redis.mget(sorted(keys)) if keys else []
            beats = [Heartbeat.model_validate_json(body) for body in bodies if body]
            self._workers = time.monotonic(), beats
        return self._workers[1]

    def missing_workers(self, max_age: float = 0.5) -> list[str]:
        present = {worker.kind for worker in self.workers(max_age)}
        return sorted({command for kind, command in WORKER_OF.values() if kind not in present})

    def slots(self, stage: Stage, plugin: PluginSpec | None, max_age: float = 0.5) -> int:
        """How many processes could run this stage now."""
        queue = _queue(stage, plugin, False)
        return sum(worker.processes for worker in self.workers(max_age) if queue in worker.queues)

    def absence(self, stage: Stage, plugin: PluginSpec | None) -> str:
        """Why nobody can run this stage."""
        kind, command = WORKER_OF[stage]
        others = [worker for worker in self.workers() if worker.kind == kind]
        if plugin is None or not others:
            return f"no {command} worker is running: start one with `patchseek worker {command}`"
        return "; ".join(mismatch(worker, plugin.name, plugin.version) for worker in others)

    def queue_depths(self) -> dict[str, int]:
        queues = sorted({queue for worker in self.workers() for queue in worker.queues})
        with _needing_redis(), self._redis.pipeline(transaction=False) as pipeline:
            for queue in queues:
                pipeline.llen(queue)
            return dict(zip(queues, pipeline.execute(), strict=True))

    def call(
        self,
        stage: Stage,
        plugin: PluginSpec | None,
        request: BaseModel,
        reply_type: type[Reply],
        task: str | None = None,
        urgent: bool = False,
    ) -> Reply:
        """Raises Unavailable, JobLost, PluginFailed or JobKilled."""
        job, queue = uuid.uuid4().hex, _queue(stage, plugin, urgent)
        self.await_worker(stage, plugin)
        with _needing_redis():
            # Packed here, the request passes through Celery's consumer without being taken apart.
            arguments = [task or stage, msgpack.packb(request.model_dump()), logs.request_id.get()]
            broker.send_job(self._celery, queue, job, arguments)
            failed, body = msgpack.unpackb(self._await_reply(job, queue, stage, plugin))
        if not failed:
            return reply_type(**body)
        failure = Failure(**body)
        if failure.kind == "setup":
            raise Unavailable(failure.message)
        if failure.kind == "plugin":
            raise PluginFailed(failure.message)
        subject = f"'{plugin.name}'" if plugin else "the file"
        message = f"the {WORKER_OF[stage][1]} worker died on {subject}: {failure.message}"
        raise JobKilled(message, failure.kind == "timeout")

    def await_worker(self, stage: Stage, plugin: PluginSpec | None) -> None:
        give_up = time.monotonic() + ABSENCE_SECONDS
        while not self.slots(stage, plugin) and not self.slots(stage, plugin, max_age=0.04):
            if time.monotonic() > give_up:
                raise Unavailable(self.absence(stage, plugin))
            time.sleep(0.05)

    def _await_reply(self, job: str, queue: str, stage: Stage, plugin: PluginSpec | None) -> bytes:
        last_seen = time.monotonic()
        while True:
            popped: Any = self._redis.blpop([broker.REPLY_PREFIX + job], timeout=1)
            if popped:
                return popped[1]
            if not self.slots(stage, plugin):
                raise Unavailable(self.absence(stage, plugin))
            if self._is_held(job, queue):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > SILENCE_SECONDS:
                log.warning("job %s was lost from %s", job, queue)
                raise JobLost(f"the {WORKER_OF[stage][1]} worker went away: try again")

    def _is_held(self, job: str, queue: str) -> bool:
        if any(job in worker.jobs for worker in self.workers()):
            return True
        waiting: Any = self._redis.lrange(queue, 0, -1)
        return any(job.encode() in message for message in waiting)


def mismatch(worker: Heartbeat, name: str, version: str) -> str:
    if name not in worker.plugins:
        return f"worker {worker.name} lacks the plugin '{name}'"
    return f"worker {worker.name} has version {worker.plugins[name]} of '{name}', not {version}"


def _queue(stage: Stage, plugin: PluginSpec | None, urgent: bool) -> str:
    return queue_name(stage, (plugin.name, plugin.version) if plugin else None, urgent)


@contextmanager
def _needing_redis() -> Iterator[None]:
    try:
        yield
    except (RedisError, OperationalError) as error:
        raise Unavailable(f"Redis cannot be reached: {error}") from error
