"""Retakes the README's screenshot from `patchseek demo`: `python -m benchmarks.screenshot`."""

import argparse
import tempfile
from pathlib import Path

from tests.support.browsing import Visit, chromium

from benchmarks.running import serving
from patchseek_cli.demo_pictures import HEIGHT, WIDTH, scenes

COUNT, THING = 300, "cup"
# Part of the page is left for the eye to judge, as in the middle of a review.
MARKED_TILES = 9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", default=Path(__file__).parents[1] / "docs" / "screenshot.jpg")
    parser.add_argument("--data", type=Path, help="a data folder, to index only once")
    arguments = parser.parse_args()
    places = {
        scene.path: one for scene in scenes(COUNT) for one in scene.placed if one.name == THING
    }
    path, example = max(places.items(), key=lambda pair: pair[1].side)
    with (
        tempfile.TemporaryDirectory() as home,
        serving(None, arguments.data or Path(home, "data"), command="demo") as server,
        chromium() as browser,
    ):
        server.settled("demo", found=COUNT)
        visit = Visit(browser, server.url, 1280, 800, color_scheme="dark", device_scale_factor=1.5)
        visit.open(f"c/demo?name={Path(path).name}")
        visit.click(Path(path).name)
        across, down = example.side / WIDTH / 2, example.side / HEIGHT / 2
        x, y = example.x / WIDTH, example.y / HEIGHT
        visit.drag(x - across, y - down, x + across, y + down)
        visit.click("Search")
        visit.session()
        visit.field("Name of this search").fill("Cups of coffee")
        visit.press("Enter")
        for _ in range(2):
            visit.mark_yes(places.__contains__)
            visit.turn()
        visit.press(*("y" if path in places else "n" for path in visit.paths()[:MARKED_TILES]))
        visit.page.mouse.move(0, 0)
        visit.page.get_by_text("Saved", exact=True).wait_for()
        visit.page.screenshot(path=arguments.to, quality=85)


if __name__ == "__main__":
    main()
