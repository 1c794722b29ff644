"""A generator that tells tests what it was asked to do, and misbehaves on request.

It logs each path that it describes to $PROBE_LOG and takes $PROBE_SECONDS an image. It kills its
process on files called crash*, and hangs on hang*, unless the file $PROBE_LOG.cured exists.
"""

import os
import signal
import time
from pathlib import Path

import numpy as np

import patchseek


class Probe(patchseek.Generator):
    name = "probe"

    def describe(self, picture, regions):
        log, name = Path(os.environ["PROBE_LOG"]), Path(picture.path).name
        with log.open("a") as file:
            print(ascii(picture.path), file=file)
        if not log.with_suffix(".cured").exists():
            if name.startswith("crash"):
                os.kill(os.getpid(), signal.SIGKILL)
            if name.startswith("hang"):
                time.sleep(3600)
        time.sleep(float(os.environ.get("PROBE_SECONDS", 0)))
        middle = (0.4, 0.4, 0.6, 0.6)
        colours = [p.pixels.mean((0, 1)) for p in (picture.crop(middle), picture)]
        return patchseek.Bag(np.array(colours), np.array([middle, (0, 0, 1, 1)]))


@patchseek.hookimpl
def register_generators(register):
    register(Probe)
