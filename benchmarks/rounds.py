"""Rounds over HTTP on a large collection, beside Qdrant: `python -m benchmarks.rounds`.

Also memory, a restart, a rescan, 2,000 marks, adding images, and rounds while indexing.
"""

import os
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor, wait

from sqlalchemy import select

from benchmarks import inputs, synthetic
from benchmarks.running import PAGE, User, median_ms, print_table, scratch, serving, timed_restart
from benchmarks.synthetic import row_of
from patchseek.blobs import map_bags
from patchseek.index import Index
from patchseek.store import FolderStore
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import shards

NAME = "images"
MANY_MARKS, ADDED, BACKLOG, CROWD = 2000, 100, 1000, 8


def undecided_user(server, collection, seed):
    """One whose next marks are not all yes.

    A synthetic image's best results are all made from its own file, which would leave the learner
    little to do. So half of the page comes from further down.
    """
    user = User(server, collection, seed)
    user.page[PAGE // 2 :] = user.results(limit=PAGE // 2, offset=collection["indexed"] // 10)
    return user


def first_rounds(server, collection, count):
    """Users who have each played one round of 16 marks, and the seconds of those rounds."""
    users = [undecided_user(server, collection, seed) for seed in range(count)]
    return users, [user.play() for user in users]


def prepare(arguments, folder, data):
    """Lets the learner prepare the index. Gives the collection, and a row about what it took."""
    peak = [0]
    began = time.perf_counter()
    with serving(folder, data, "--detail", arguments.detail) as server:
        collection = server.settled(NAME, lambda _: peak.append(server.gigabytes()))
        seconds = time.perf_counter() - began
        first_rounds(server, collection, 1)  # The first round ever compiles the learner's kernels.
    cost = f"{seconds:.0f} s, {max(peak):.2f} GB"
    return collection, ("Preparing the index from nothing, and its most memory", cost)


def private_copy(data, target):
    """Blobs never change, so the copy shares them."""
    shutil.copytree(data / "store", target / "store", copy_function=os.link)
    for file in data.glob("catalogue.sqlite*"):
        shutil.copy(file, target)
    return target


def index_in(data):
    with Database(data).reading() as connection:
        keys = connection.scalars(select(shards.c.blob).order_by(shards.c.first_row)).all()
    return Index([map_bags(FolderStore(data / "store"), key) for key in keys])


def compare(arguments, data, users, seconds):
    """Qdrant gets the marks that each user made, and is timed without HTTP or storing them."""
    from benchmarks import peer_qdrant

    index, ours = index_in(data), median_ms(seconds)
    rows = [("Patchseek: store 16 marks and fetch a page, over HTTP", f"{ours:.1f}", "1", "")]

    def report(name, answers, note=""):
        ms = median_ms([took for _, took in answers])
        rows.append((f"Qdrant: {name}", f"{ms:.1f}", f"{ms / ours:.2f}", note))

    def best_score(user, exact, regions=False):
        yes = [row_of(image) for image in [user.example, *user.marked] if user.wants(image)]
        no = [row_of(image) for image in user.marked if not user.wants(image)]
        return peer_qdrant.best_score(shard, index, yes, no, PAGE, exact, regions)

    shard = peer_qdrant.open_shard(data.parent / "qdrant-whole", index, regions=False)
    best_score(users[0], exact=True)
    exact, rough = ([best_score(user, exact) for user in users] for exact in (True, False))
    shared = [len(set(a) & set(b)) / PAGE for (a, _), (b, _) in zip(exact, rough, strict=True)]
    report("exact `best_score`, whole images", exact)
    report("HNSW `best_score`, whole images", rough, f"{statistics.mean(shared):.2f}")
    shard.close()
    shard = peer_qdrant.open_shard(data.parent / "qdrant-regions", index, regions=True)
    asked = [(row_of(user.example), [*map(row_of, user.marked)]) for user in users[:4]]
    answers = [peer_qdrant.max_sim(shard, index, *one, PAGE) for one in asked]
    report("MaxSim on regions, from the example alone", answers[1:])
    report("MaxSim on regions, `best_score`", [best_score(user, True, True) for user in users[:2]])
    shard.close()
    print_table(("Round", "ms", "Times Patchseek's", f"Recall at {PAGE}"), rows)


def idle_figures(server, collection, seconds):
    usual = median_ms(seconds)
    yield "A round with 16 marks", f"{usual:.1f} ms (slowest {1000 * max(seconds):.1f})"

    user = undecided_user(server, collection, 0)
    user.play()
    pages = []
    for offset in (0, 1000, 0):
        began = time.perf_counter()
        user.results(limit=1000, offset=offset)
        pages.append(time.perf_counter() - began)
    yield "A page of 1,000 results", f"{median_ms(pages):.0f} ms"

    while (missing := MANY_MARKS - len(user.marked)) > 0:
        user.mark(user.results(limit=min(missing, 1000)))
    user.page = user.results()
    many = median_ms([user.play() for _ in range(5)])
    yield "A round with 2,000 marks", f"{many:.0f} ms, {many / usual:.1f} times as long"

    with ThreadPoolExecutor(CROWD) as pool:
        crowd = [undecided_user(server, collection, seed) for seed in range(CROWD)]
        played = pool.map(lambda one: [one.play() for _ in range(3)], crowd)
        crowded = median_ms([took for rounds in played for took in rounds])
        # Reading the memory slows rounds down, so it has rounds of its own.
        playing, memory = [pool.submit(one.play) for one in [*crowd, user]], []
        while wait(playing, timeout=0).not_done:
            memory.append(server.gigabytes())
        memory.append(server.gigabytes())
    yield "A round among eight users who never pause", f"{crowded:.0f} ms"
    yield "Most memory during such rounds, summed PSS", f"{max(memory):.2f} GB"
    yield "A rescan that finds no change", f"{server.timed_scan(NAME):.1f} s"


def growing_figures(arguments, server, collection, usual):
    new = inputs.files_in(inputs.crops(arguments, BACKLOG))
    warming, added, backlog = new[:8], new[8 : 8 + ADDED], new[8 + ADDED :]
    found = collection["found"]

    def add(files):
        nonlocal found
        for file in files:
            shutil.copy(file, server.folder / "added")
        found += len(files)
        return time.perf_counter()

    add(warming)  # The feature workers load the network.
    server.settled(NAME, found=found)
    began = add(added)
    server.settled(NAME, found=found)
    yield "Adding 100 files, until they are searchable", f"{time.perf_counter() - began:.1f} s"

    add(backlog)
    while not server.get(f"/collections/{NAME}")["rate"]:
        time.sleep(0.2)
    seconds = []
    for seed in range(arguments.users):
        user = undecided_user(server, collection, seed)
        time.sleep(0.2)
        seconds.append(user.play())
    assert server.get(f"/collections/{NAME}")["waiting"], "indexing ended before the rounds did"
    busy = median_ms(seconds)
    yield "A round while indexing", f"{busy:.1f} ms, {busy / usual:.1f} times as long"
    yield "Memory while indexing, summed PSS", f"{server.gigabytes():.2f} GB"


def main():
    parser = synthetic.add_options(inputs.parser_for(__doc__))
    parser.add_argument("--users", type=int, default=15, help="timed rounds, each in a new session")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--no-adding", action="store_true", help="index nothing new")
    parser.add_argument("--build-only", action="store_true", help="make the inputs, time nothing")
    arguments = parser.parse_args()
    folder, data = synthetic.build(arguments)
    shutil.rmtree(folder / "added", ignore_errors=True)
    (folder / "added").mkdir()
    if arguments.build_only:
        inputs.crops(arguments, BACKLOG)
        if not arguments.no_peer:
            from benchmarks.peer_qdrant import open_shard

            for name, regions in (("qdrant-whole", False), ("qdrant-regions", True)):
                open_shard(data.parent / name, index_in(data), regions).close()
        return

    with scratch(arguments.keep) as home:
        copy = private_copy(data, home / "data")
        collection, preparing = prepare(arguments, folder, copy)
        with timed_restart(collection, folder, copy, "--detail", arguments.detail) as (server, row):
            rows = [preparing, row]
            server.settled(NAME)
            first_rounds(server, collection, 4)  # Each ranking process loads its code.
            users, seconds = first_rounds(server, collection, arguments.users)
            rows += idle_figures(server, collection, seconds)
            if not arguments.no_adding:
                rows += growing_figures(arguments, server, collection, median_ms(seconds))
    print_table((f"{arguments.images:,} images", "Patchseek"), rows)
    if not arguments.no_peer:
        compare(arguments, data, users, seconds)


if __name__ == "__main__":
    main()
