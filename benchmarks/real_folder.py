"""A folder of distinct files, from `serve` to results: `python -m benchmarks.real_folder`.

Nothing is synthetic here: every file is read, described and ranked.
"""

import statistics
import time

from benchmarks import inputs
from benchmarks.running import User, median_ms, print_table, scratch, serving, timed_restart

ROUNDS = 3


def gigabytes_in(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e9


def indexing_figures(server, name, began):
    first_results, memory = [], []

    def watch(collection):
        if collection["indexed"] and not first_results:
            User(server, collection, 0)
            first_results.append(time.perf_counter() - began)
        memory.append(server.gigabytes())

    collection = server.settled(name, watch)
    seconds = time.perf_counter() - began
    watch(collection)
    yield "From the command to the first results", f"{first_results[0]:.1f} s"
    rate = collection["indexed"] / seconds
    yield "Until all are searchable", f"{seconds:.0f} s, {rate:.1f} images a second"
    yield "Most memory on the way, summed PSS", f"{max(memory):.2f} GB"


def searching_figures(server, collection, count):
    users = [User(server, collection, seed) for seed in range(count)]

    def share_wanted():
        return statistics.mean(user.wants(image) for user in users for image in user.page)

    at_first = share_wanted()
    seconds = [user.play() for _ in range(ROUNDS) for user in users]
    yield "A round", f"{median_ms(seconds):.1f} ms"
    shares = f"{at_first:.0%}, {share_wanted():.0%}"
    yield "Results with the example's label: first page, fourth page", shares


def main():
    parser = inputs.parser_for(__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--users", type=int, default=20)
    parser.add_argument("--detail", default="standard")
    arguments = parser.parse_args()
    folder, words = inputs.crops(arguments, arguments.files), ("--detail", arguments.detail)
    with scratch(arguments.keep) as home:
        began = time.perf_counter()
        with serving(folder, home / "data", *words) as server:
            rows = list(indexing_figures(server, folder.name, began))
            collection = server.settled(folder.name, indexed=arguments.files)
            rows += searching_figures(server, collection, arguments.users)
        with timed_restart(collection, folder, home / "data", *words) as (_, row):
            rows.append(row)
        sizes = gigabytes_in(home / "data"), gigabytes_in(folder)
        rows.append(("The data folder", "{:.2f} GB, for {:.2f} GB of files".format(*sizes)))
    print_table((f"{arguments.files:,} real files", "Patchseek"), rows)


if __name__ == "__main__":
    main()
