"""Every view under axe-core, in light on a desktop and in dark on a tablet."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

TABLET = {"width": 820, "height": 1100, "has_touch": True, "is_mobile": True}
SCREENS = {
    "light desktop": {"color_scheme": "light"},
    "dark tablet": {"color_scheme": "dark"} | TABLET,
}
STICKING_OUT = """() => [...document.querySelectorAll("button, a, input, select")]
    .filter((control) => control.getBoundingClientRect().right > innerWidth)
    .map((control) => control.outerHTML)"""


def tour(visit, service, session):
    """Yields the name of each state once it shows."""
    visit.open("c/photos")
    yield "browse"
    visit.page.locator(".photo").first.click()
    visit.press("a")
    yield "example"
    visit.resume(session)
    visit.press("y", "n", "u")
    yield "review"
    visit.press("Space")
    yield "large view"
    visit.press("Escape")
    visit.click("Method")
    visit.field("Learner").select_option("diverse-density")
    yield "method"
    visit.click("Cancel", "Export")
    yield "export"
    visit.click("Cancel")
    visit.press("?")
    yield "shortcuts"
    visit.resume(session, "/ranking?name=burst")
    visit.click("Folder")
    yield "ranking"
    visit.resume(session, "?name=burst")
    visit.press("s")
    yield "stack"
    service.post(f"{session}/sample", size=10)
    visit.resume(session, "/left")
    while visit.shown():
        visit.turn()
    yield "estimate"
    concept = service.post("/concepts", session=session.rpartition("/")[2], name="On tour")
    for section in ("Searches", "Concepts", "Library"):
        visit.follow(section)
        yield section
    service.call("DELETE", f"/concepts/{concept['id']}")
    visit.open("s/mistyped")
    yield "not found"
    visit.page.context.clear_cookies()
    visit.open("c/photos/searches")
    yield "sign in"


@pytest.mark.parametrize("screen", SCREENS)
def test_no_view_has_a_serious_finding_or_sticks_out(visiting, service, session, screen):
    visit = visiting(reduced_motion="reduce", **SCREENS[screen])
    visit.expects_refusals = True
    page, findings = visit.page, []
    for place, state in enumerate(tour(visit, service, session)):
        visit.rest()
        if not place:
            page.evaluate(Axe().axe_script)
        violations = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        findings += [
            (state, found["id"], found["nodes"][0]["html"], found["nodes"][0]["failureSummary"])
            for found in violations
            if found["impact"] in ("serious", "critical")
        ]
        findings += [(state, "sticks out", html) for html in page.evaluate(STICKING_OUT)]
    assert not findings


def test_the_theme_is_remembered_and_focus_shows(visiting, session):
    visit = visiting(color_scheme="light")
    visit.resume(session)
    body = visit.page.locator("body")
    expect(body).to_have_css("background-color", "rgb(246, 246, 249)")
    visit.click("Switch between light and dark")
    visit.page.reload()
    visit.rest()
    expect(body).to_have_css("background-color", "rgb(16, 17, 20)")
    visit.press("ArrowRight")
    expect(visit.tiles.nth(1)).to_have_css("outline-style", "solid")


def test_a_finger_draws_a_box_and_marks(visiting, service, session):
    visit = visiting(**TABLET)
    visit.resume(session)
    visit.tiles.first.get_by_label("Large view").tap()
    frame = visit.page.locator(".box-editor").bounding_box()
    finger = visit.page.context.new_cdp_session(visit.page)
    for kind, shares in (("Start", [0.25]), ("Move", [0.5]), ("Move", [0.75]), ("End", [])):
        points = [
            {"x": frame["x"] + share * frame["width"], "y": frame["y"] + share * frame["height"]}
            for share in shares
        ]
        finger.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(visit.page.locator(".saving")).to_have_text("Saved")
    [mark] = service.get(f"{session}/marks")["items"]
    assert (mark["label"], mark["box"]) == ("yes", pytest.approx([40, 30, 120, 90], abs=1))
