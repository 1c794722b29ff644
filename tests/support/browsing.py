"""The page in Chromium, driven as a user drives it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE_MS = 60_000
AT_REST = """() => document.querySelector("#view > :not(noscript)")
    && !document.querySelector("[aria-busy], [inert], .loading, .placeholder")
    && [...document.images].every((image) => image.complete)"""


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


class Visit:
    """One tab, in a browser profile of its own. `faults` holds what a sound page never causes."""

    def __init__(self, browser, url, width=1100, height=720, **options):
        self.url, self.faults = url, []
        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        context.set_default_timeout(PATIENCE_MS)
        self.page = context.new_page()
        self.tiles = self.page.locator(".tile")
        self.dialog = self.page.locator("dialog").last
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        # Chromium reports here what the content security policy refuses, and each failed request.
        self.page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))

    def close(self):
        self.page.context.close()

    def rest(self):
        self.page.wait_for_function(AT_REST)

    @contextmanager
    def _leaving(self):
        """The old view lingers until the next is ready."""
        left = self.page.query_selector("#view > *")
        yield
        if left:
            left.wait_for_element_state("hidden")
        self.rest()

    def open(self, address=""):
        with self._leaving():
            self.page.goto(f"{self.url}/#/{address}")

    def resume(self, session, view=""):
        self.open(f"s/{session.rpartition('/')[2]}{view}")

    def session(self):
        """The API path of the session that the page shows, once it shows one."""
        self.page.wait_for_selector(".session")
        self.rest()
        return "/sessions/" + self.page.url.partition("#/s/")[2]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def click(self, *names):
        for name in names:
            self.button(name).click()

    def follow(self, name):
        with self._leaving():
            self.page.get_by_role("link", name=name, exact=True).first.click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).last

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def shown(self):
        """The image ids of the tiles."""
        return self.tiles.evaluate_all("tiles => tiles.map((tile) => tile.dataset.image)")

    def paths(self):
        titles = "pictures => pictures.map((picture) => picture.title)"
        return self.page.locator(".tile-picture").evaluate_all(titles)

    def mark_yes(self, is_wanted):
        for place, path in enumerate(self.paths()):
            if is_wanted(path):
                self.tiles.nth(place).locator("[data-action=yes]").click()

    def turn(self, key="r"):
        self.press(key)
        self.rest()

    def drag(self, x0, y0, x1, y1):
        """Across the image in the large view, in shares of its sides."""
        frame, mouse = self.page.locator(".box-editor").bounding_box(), self.page.mouse
        mouse.move(frame["x"] + x0 * frame["width"], frame["y"] + y0 * frame["height"])
        mouse.down()
        mouse.move(frame["x"] + x1 * frame["width"], frame["y"] + y1 * frame["height"], steps=2)
        mouse.up()

    def download(self, name):
        with self.page.expect_download() as started:
            self.click(name)
        return started.value.path()
