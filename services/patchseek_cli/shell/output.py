"""Standard output: exact bytes for a pipe, and harmless text for a terminal."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click


@contextmanager
def diverted_stdout() -> Iterator[None]:
    """Plugins in child processes may print. That goes to stderr, and not into the results."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def emit(chunks: Iterable[bytes]) -> None:
    """A reader that has seen enough, such as `head`, is no error."""
    try:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise click.ClickException(f"cannot write the output: {error.strerror}") from None


def emit_json(value: object) -> None:
    emit([json.dumps(value, indent=2).encode(), b"\n"])


def emit_lines(lines: Iterable[str]) -> None:
    from patchseek_cli.hosting.reporting import printable

    emit(f"{printable(line)}\n".encode(sys.stdout.encoding, "backslashreplace") for line in lines)


def table(*rows: Sequence[object]) -> list[str]:
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def warn(*lines: str) -> None:
    from patchseek_cli.hosting.reporting import printable

    for line in lines:
        click.echo(printable(line), err=True)
