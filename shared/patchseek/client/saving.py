"""Writes a download so that a failure leaves the earlier file as it was."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from patchseek.errors import PatchseekError


@contextmanager
def saving(file: str | Path) -> Iterator[BinaryIO]:
    target = Path(file).resolve()
    # A device or a named pipe must be written to, and not replaced.
    is_special = target.exists() and not target.is_file()
    draft = target if is_special else target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as stream:
            yield stream
        if not is_special:
            draft.replace(target)
    except OSError as error:
        raise PatchseekError(f"cannot write {file}: {error.strerror}") from None
    finally:
        if not is_special and draft.exists():
            draft.unlink()
