"""The page in Chromium on a large collection: `python -m benchmarks.page`.

It times turning a page of the review, and scrolls down the ranking.
"""

import itertools
from contextlib import suppress

import numpy as np
import psutil
from PIL import Image
from sqlalchemy import bindparam, select, update
from tests.support.browsing import Visit, chromium

from benchmarks import inputs, synthetic
from benchmarks.running import User, label_of, print_table, serving
from patchseek.glimpses import glimpse_of, unpack
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import images

WINDOW = {"width": 1440, "height": 900}
# The share of the results that each stretch reaches, and its pixels a second.
STRETCHES = ((0.1, 1500), (0.5, 5000), (1, 5000))
STUTTER_MS = 50
# After a pause, the page has had time to fetch the next one.
PAUSES_MS = {"a second after the last mark": 1000, "at once": 0}

# A message that is posted in an animation frame arrives once that frame has been painted.
WATCH_TURN = """() => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => done(performance.now());
        port2.postMessage(0);
    }));
    const grid = document.querySelector(".grid-canvas");
    const pressed = new Promise((done) => addEventListener("keydown", done, { once: true }));
    const replaced = new Promise((done) => new MutationObserver((_, observer) => {
        observer.disconnect();
        done();
    }).observe(grid, { childList: true }));
    window.turn = replaced.then(async () => {
        const decoded = Promise.all([...grid.querySelectorAll("img")].map((img) => img.decode()));
        const times = await Promise.all([painted(), decoded.then(painted)]);
        const { timeStamp } = await pressed;
        return times.map((time) => time - timeStamp);
    });
}"""
SCROLL = """async ([rank, speed]) => {
    const grid = document.querySelector(".grid");
    const tile = grid.querySelector(".cell");
    const across = Math.floor(grid.clientWidth / tile.offsetWidth);
    const [height, view] = [tile.offsetHeight + 8, grid.clientHeight];
    const end = Math.min(grid.scrollHeight - view, (rank / across) * height);
    const [frames, loaded] = [[], []];
    let last = await new Promise(requestAnimationFrame);
    for (let top = grid.scrollTop; top < end; ) {
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        if (frames.length % 10 === 1) {
            const isInView = ({ style }) => {
                const middle = parseFloat(style.top) + height / 2 - top;
                return middle > 0 && middle < view;
            };
            const cells = [...grid.querySelectorAll(".cell")].filter(isInView);
            loaded.push(...cells.map((cell) => cell.querySelector("img")?.complete ?? false));
        }
        grid.scrollTop = top += (speed * (now - last)) / 1000;
        last = now;
    }
    return [frames, loaded];
}"""


def add_glimpses(folder, data, real_count):
    """Mixed as the bags are, so that folding has look-alikes to compare and few to fold."""
    database = Database(data)
    with database.writing() as connection:
        keys = connection.scalars(select(images.c.key).where(images.c.glimpse.is_(None))).all()
        if keys:
            files = [next(folder.glob(f"*/{row}.jpg")) for row in range(real_count)]
            real = unpack([glimpse_of(Image.open(file).convert("RGB")) for file in files])
            centred, rng, rows = real - real.mean(0), np.random.default_rng(0), []
            for key in keys:
                others = synthetic.LARGEST_SHARE * rng.random(2) @ rng.choice(centred, 2)
                mixed = (real[(key - 1) % real_count] + others).clip(0, 255)
                rows.append({"image": key, "glimpse": mixed.astype(np.uint8).tobytes()})
            connection.execute(update(images).where(images.c.key == bindparam("image")), rows)
    database.engine.dispose()


def turns(visit, server, collection, seed, pages, pause_ms):
    """Milliseconds to the tiles and to the last thumbnail, for each page of one truthful search."""
    example = User(server, collection, seed).example
    visit.resume(server.start(example["id"]))
    times = []
    for _ in range(pages):
        wanted = [path.startswith(f"{label_of(example)}/") for path in visit.paths()]
        visit.press(*("y" if is_wanted else "ArrowRight" for is_wanted in wanted))
        visit.page.wait_for_function("() => !document.body.textContent.includes('Saving…')")
        visit.page.evaluate(WATCH_TURN)
        visit.page.wait_for_timeout(pause_ms)
        visit.press("r")
        times.append(visit.page.evaluate("turn"))
        visit.rest()
    return times


def turning(visit, server, collection, arguments):
    seeds = itertools.count(1)
    for when, pause_ms in PAUSES_MS.items():
        searches = [
            turns(visit, server, collection, seed, arguments.pages, pause_ms)
            for seed in itertools.islice(seeds, arguments.searches)
        ]
        times = np.concatenate(searches).T
        yield when, *(f"{np.median(ms):.0f} (slowest {ms.max():.0f})" for ms in times)


def held(visit):
    """Elements, JavaScript heap and the summed PSS of the page's renderers, after a collection."""
    visit.rest()
    tools = visit.page.context.new_cdp_session(visit.page)
    tools.send("HeapProfiler.collectGarbage")
    renderers = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "--type=renderer" in " ".join(process.cmdline()):
                renderers += process.memory_full_info().pss
    heap = tools.send("Runtime.getHeapUsage")["usedSize"]
    return visit.page.locator("*").count(), f"{heap / 1e6:.1f}", f"{renderers / 1e6:.0f}"


def scrolling(visit, server, collection, results):
    visit.resume(server.start(User(server, collection, 0).example["id"]), "/ranking")
    for share, speed in STRETCHES:
        frames, loaded = map(np.array, visit.page.evaluate(SCROLL, [share * results, speed]))
        smoothness = f"{np.median(frames):.0f}", f"{np.mean(frames > STUTTER_MS):.1%}"
        yield (
            f"{share * results:,.0f} at {speed:,} px/s",
            *smoothness,
            f"{loaded.mean():.0%}",
            *held(visit),
        )


def main():
    parser = synthetic.add_options(inputs.parser_for(__doc__))
    parser.set_defaults(images=50_000)
    parser.add_argument("--searches", type=int, default=3)
    parser.add_argument("--pages", type=int, default=8, help="timed turns in each search")
    parser.add_argument("--scroll", type=int, default=10_000, help="results to scroll past")
    arguments = parser.parse_args()
    folder, data = synthetic.build(arguments, previews=True)
    add_glimpses(folder, data, arguments.real)
    with serving(folder, data, "--detail", arguments.detail) as server, chromium() as browser:
        collection = server.settled(folder.name)
        visit = Visit(browser, server.url, **WINDOW)
        # This search is not timed: each ranking process loads its code in it.
        turns(visit, server, collection, 0, arguments.pages, 0)
        tiles = f"{len(visit.shown())} tiles painted, ms"
        print_table(
            (f"R pressed, {arguments.images:,} images", tiles, "Last thumbnail painted, ms"),
            turning(visit, server, collection, arguments),
        )
        frames = "Median frame ms", f"Frames over {STUTTER_MS} ms", "Thumbnails in view loaded"
        print_table(
            ("Scrolled to result", *frames, "Elements", "Heap MB", "Renderer MB"),
            scrolling(visit, server, collection, arguments.scroll),
        )
        assert not visit.faults, visit.faults


if __name__ == "__main__":
    main()
