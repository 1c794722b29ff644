"""A service that runs the probe generator."""

import ast
from pathlib import Path

from support.service import QUICK, Service

PROBE = ("--plugin", Path(__file__).with_name("probe_plugin.py"), "--generator", "probe")


class Probed(Service):
    def __init__(self, folder, data, *words, prefix=(), **env):
        self.probe_log = data.parent / "probe.txt"
        self.probe_log.touch()
        env = QUICK | {"PROBE_LOG": self.probe_log} | env
        env = {name: str(value) for name, value in env.items()}
        super().__init__(folder, data, *PROBE, *words, env=env, prefix=prefix)

    def described(self):
        """Every path that a feature worker has been given, by this start or an earlier one."""
        return [ast.literal_eval(line) for line in self.probe_log.read_text().splitlines()]
