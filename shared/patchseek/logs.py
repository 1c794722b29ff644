"""Log lines that carry the id of their request and job."""

import logging
from contextvars import ContextVar

request_id: ContextVar[str] = ContextVar("request_id", default="-")
job_id: ContextVar[str] = ContextVar("job_id", default="-")


def _add_ids(record: logging.LogRecord) -> bool:
    record.request, record.job = request_id.get(), job_id.get()
    return True


def configure_logging(service: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_add_ids)
    logging.basicConfig(
        format=f"%(asctime)s %(levelname)s {service} request=%(request)s job=%(job)s %(message)s",
        handlers=[handler],
        level=logging.WARNING,
        force=True,
    )
    logging.getLogger("patchseek").setLevel(level.upper())
    # It warns whenever a request waits for a thread, which a page of thumbnails always does.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
