"""The papers' methods beside existing libraries: `python -m benchmarks.papers [NAME ...]`.

Needs the `peers` dependency group, and Java with Weka 3.6 (Debian's `weka`) for `density`.
"""

import argparse
import os
from importlib import import_module
from pathlib import Path

NAMES = ("imabag", "density", "texture", "graph")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument("--weka", default="/usr/share/java/weka.jar")
    parser.add_argument("--full", action="store_true", help="every image and every draw")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"choose from {', '.join(NAMES)}, not {', '.join(unknown)}")
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[pool] = "1"
    for name in arguments.names or NAMES:
        print(import_module(f"benchmarks.papers_{name}").run(arguments).markdown(), end="\n\n")


if __name__ == "__main__":
    main()
