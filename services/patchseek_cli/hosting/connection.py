"""A gateway for one command: at a URL, already on the data folder, or started for the purpose."""

from __future__ import annotations

import gc
import secrets
import signal
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patchseek.errors import PatchseekError
from patchseek.logs import configure_logging
from patchseek.settings import Settings
from patchseek_cli.hosting.data_folder import FolderInUseError, running_server
from patchseek_cli.shell.output import diverted_stdout

if TYPE_CHECKING:
    from patchseek.client import Client
    from patchseek_cli.hosting.stack import Stack

# The token's prefix tells other commands that these services may end at any moment.
ONE_OFF = "one-off."
START_SECONDS, POLL_SECONDS = 120, 0.01
# The names under which each kind of worker reports to the gateway.
ROLES = {"learner": ("ranker", "builder")}


class Connection:
    """`stack` is None unless this command runs the services itself."""

    def __init__(self, client: Client, stack: Stack | None = None) -> None:
        self.client, self.stack = client, stack
        self._started: set[str] = set()

    def tend(self, seconds: float = 0) -> None:
        """Wait, and restart whichever of our services has died."""
        if self.stack:
            self.stack.supervisor.tend(seconds)
        else:
            time.sleep(seconds)

    def fetch(self, generator: str, options: Mapping[str, Any]) -> None:
        """Download the generator's model where the user can see it happen, or fail."""
        if self.stack:
            from patchseek_cli.hosting.services import fetch_service

            chosen = self.stack.registry.generator(generator, options)
            self.stack.supervisor.complete(fetch_service(chosen))

    def start_workers(self, *kinds: str) -> None:
        """Workers start only when there is work for them: most searches read no image."""
        for kind in kinds:
            if self.stack and kind not in self._started:
                # One command asks one question at a time.
                self.stack.start_workers(kind, 1 if kind == "learner" else None)
                self._started.add(kind)

    def await_services(self) -> None:
        """Until the gateway answers, and every worker that we started has reported to it."""
        from patchseek.client import UnreachableError

        wanted = {role for kind in self._started for role in ROLES.get(kind, (kind,))}
        give_up = time.monotonic() + START_SECONDS
        while self.stack:
            with suppress(UnreachableError):
                if wanted <= {worker["kind"] for worker in self.client.http.pages("/workers")}:
                    return
            if time.monotonic() > give_up:
                raise PatchseekError(f"the services did not start in {START_SECONDS} s")
            self.tend(POLL_SECONDS)


@contextmanager
def connect(
    settings: Settings,
    workers: Sequence[str] = (),
    folder: Path | None = None,
    only_looking: bool = False,
) -> Iterator[Connection]:
    """Services of our own start with `workers`, and may add `folder` as a collection.

    Print results after the block: within it, standard output goes to standard error.
    """
    # Most of a short command's time goes on imports, which make many objects and no garbage.
    gc.set_threshold(50_000)
    try:
        with ExitStack() as held:
            held.enter_context(diverted_stdout())
            connection = _reach(held, settings, workers, folder, only_looking)
            held.enter_context(connection.client)
            for number in (signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, lambda number, _: sys.exit(128 + number))
            connection.await_services()
            if settings.plugins and not (connection.stack or only_looking):
                _require_plugin_files(connection.client, settings.plugins)
            yield connection
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    gc.freeze()  # Or Python would search them all once more as it exits.


def _reach(
    held: ExitStack,
    settings: Settings,
    workers: Sequence[str],
    folder: Path | None,
    only_looking: bool,
) -> Connection:
    if settings.url:
        return Connection(_client(settings.url, settings.token))
    began, has_said = time.monotonic(), False
    while True:
        address = running_server(settings.data)
        if address is None:
            with suppress(FolderInUseError):
                return _start(held, settings, workers, folder)
        elif only_looking or not (address.token or "").startswith(ONE_OFF):
            client = _client(address.url, address.token)
            if _answers(client):
                return Connection(client)
            client.close()
        if not has_said and time.monotonic() - began > 2:
            has_said = True
            print(f"Waiting for another Patchseek that uses {settings.data}", file=sys.stderr)
        time.sleep(0.1)


def _start(
    held: ExitStack, settings: Settings, workers: Sequence[str], folder: Path | None
) -> Connection:
    from patchseek_cli.hosting.stack import running_stack

    private = {"host": "127.0.0.1", "port": 0, "token": ONE_OFF + secrets.token_urlsafe(24)}
    roots = [*settings.roots, *filter(None, [folder])]
    # The options may be meant for a collection's own generator, so requests carry the choice.
    neutral = {"generator": Settings.model_fields["generator"].default, "generator_options": {}}
    ours = settings.model_copy(update=private | neutral | {"roots": roots}).quieter()
    configure_logging("patchseek", ours.log_level)
    stack = held.enter_context(running_stack(ours, None, bare=True))
    # The client loads only now, while the gateway is busy starting.
    connection = Connection(_client(stack.address.url, stack.address.token), stack)
    connection.start_workers(*workers)
    return connection


def _require_plugin_files(client: Client, files: Sequence[Path]) -> None:
    """A server that was started before an edit would answer with the old code."""
    from patchseek.registry import Registry

    registry = Registry(files)
    served = {plugin.name: plugin.version for plugin in client.plugins().items}
    for name, plugin in registry.plugins.items():
        file = registry.sources[name]
        if Path(file) in files and served.get(name) != plugin.version:
            raise PatchseekError(
                f"the Patchseek at {client.http.url} has not loaded {file} as it is now: "
                "restart it with --plugin, or use another data folder with --data"
            )
    for source in map(str, files):
        if problem := registry.problems.get(source):
            raise PatchseekError(problem)


def _client(url: str, token: str | None) -> Client:
    from patchseek.client import Client

    return Client(url, token)


def _answers(client: Client) -> bool:
    from patchseek.client import UnreachableError

    try:
        client.statuses(limit=1)
    except UnreachableError:
        return False
    return True
