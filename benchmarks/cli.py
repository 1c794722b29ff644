"""How long the shell commands take from start to exit: `python -m benchmarks.cli`."""

import statistics
import subprocess
import sysconfig
import time
from pathlib import Path

from benchmarks import inputs
from benchmarks.running import print_table, serving

PATCHSEEK = Path(sysconfig.get_path("scripts"), "patchseek")


def run(*words):
    """Seconds on the clock, and the lines that it printed."""
    began = time.perf_counter()
    printed = subprocess.check_output([PATCHSEEK, *words], stdin=subprocess.DEVNULL)
    return time.perf_counter() - began, printed.splitlines()


def timed(repeats, *words):
    """The first run fills the file cache, and does not count."""
    _, expected = run(*words)
    runs = [run(*words) for _ in range(repeats)]
    assert expected and all(printed == expected for _, printed in runs)
    seconds = [seconds for seconds, _ in runs]
    return f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}"


def main():
    parser = inputs.parser_for(__doc__)
    parser.add_argument("--images", type=int, default=3000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    folder, repeats = inputs.photos(arguments, arguments.images), arguments.repeats
    data = arguments.keep / f"cli-{arguments.images}-data"
    run("index", folder, "--data", data)
    files, outside = sorted(folder.glob("*/*")), next(inputs.crops(arguments, 1).glob("*/*"))
    search = "search", folder, "--data", data, "--unlike", files[-1], "--like"
    rows = [
        ("`--help`", *timed(repeats, "--help")),
        ("`search`, examples in the folder", *timed(repeats, *search, files[0])),
        ("`search`, an example from elsewhere", *timed(repeats, *search, outside)),
    ]
    with serving(folder, data) as server:
        server.ready()
        rows.append(("`search`, while `serve` runs", *timed(repeats, *search, files[0])))
    print_table((f"Command, {arguments.images:,} images", "Median, s", "Slowest, s"), rows)


if __name__ == "__main__":
    main()
