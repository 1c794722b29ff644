"""Celery and Redis, set up the same way for the gateway and the workers."""

from __future__ import annotations

from celery import Celery
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from patchseek.errors import PatchseekError
from patchseek.settings import Settings

HEARTBEAT_PREFIX = "patchseek:worker:"
REPLY_PREFIX = "patchseek:reply:"
TASK = "patchseek.job"
SOCKET_SECONDS = 4


def redis_url(settings: Settings) -> str:
    url = settings.redis_url or ""
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise PatchseekError("set PATCHSEEK_REDIS_URL or --redis-url, such as redis://localhost/0")
    return url


def connect(url: str) -> Redis:
    # The one retry replaces a pooled connection that a restart of Redis has broken.
    return Redis.from_url(
        url,
        socket_timeout=SOCKET_SECONDS,
        socket_connect_timeout=1,
        retry=Retry(NoBackoff(), 1),
        # Every job in flight waits on a connection of its own, and the default allows only 100.
        max_connections=10_000,
    )


def celery_app(url: str) -> Celery:
    app = Celery("patchseek", broker=url.replace("unix://", "redis+socket://", 1), fixups=[])
    app.conf.update(
        task_serializer="msgpack",
        accept_content=["msgpack"],
        task_ignore_result=True,
        # With late acknowledgement a busy worker leaves the next job to an idle one.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_lost_wait=0.5,
        worker_proc_alive_timeout=60,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_pool_limit=64,
        broker_transport_options={
            "queue_order_strategy": "sorted",
            "priority_steps": [0],
            # The gateway sends lost jobs again, so Redis need not keep a copy of each.
            "ack_emulation": False,
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": 1,
        },
    )
    return app


def send_job(app: Celery, queue: str, job: str, arguments: list[object]) -> None:
    """The least that Celery's message protocol 2 asks for. `send_task` takes twice as long."""
    with app.producer_pool.acquire(block=True) as producer:
        producer.publish(
            (arguments, {}, None),
            headers={"lang": "py", "task": TASK, "id": job, "argsrepr": "", "kwargsrepr": ""},
            correlation_id=job,
            exchange="",
            routing_key=queue,
            serializer="msgpack",
            retry=True,
            retry_policy={"max_retries": 1, "interval_start": 0, "interval_step": 0},
        )
