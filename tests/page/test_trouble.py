"""Failed saves, signing in, odd names, and folders that are empty or still being read."""

from urllib.parse import quote

from playwright.sync_api import expect

from support.pictures import disc, paint_folder

MARKS = "**/marks"


def test_a_failed_mark_is_shown_and_retried(visit, service, session):
    visit.expects_refusals = True
    visit.resume(session)
    shown = visit.shown()
    visit.page.route(MARKS, lambda route: route.fulfill(status=503))
    visit.press("y", "n")
    expect(visit.page.get_by_text("2 marks not saved")).to_be_visible()
    expect(visit.page.locator(".unsaved:visible")).to_have_count(2)
    visit.turn("Enter")
    assert (visit.shown(), service.marks(session)) == (shown, {})
    visit.page.unroute(MARKS)
    expect(visit.page.locator(".unsaved:visible")).to_have_count(0)
    assert service.marks(session) == {shown[0]: "yes", shown[1]: "no"}


def test_an_unsaved_mark_outlives_the_tab(visiting, service, session):
    visit = visiting()
    visit.expects_refusals = True
    visit.resume(session)
    visit.page.route(MARKS, lambda route: route.abort())
    visit.press("u")
    expect(visit.page.get_by_text("1 mark not saved")).to_be_visible()
    address, image, context = visit.page.url, visit.shown()[0], visit.page.context
    visit.page.close()
    again = context.new_page()
    again.goto(address)
    expect(again.locator(".saving")).to_have_text("Saved")
    assert service.marks(session) == {image: "unsure"}


def test_errors_say_what_to_do(visit, session):
    visit.expects_refusals = True
    visit.open("s/mistyped")
    expect(visit.page.get_by_role("link", name="Go to the start")).to_be_visible()
    visit.page.route("**/results?*", lambda route: route.abort(), times=1)
    visit.resume(session)
    expect(visit.page.get_by_role("alert")).to_contain_text("Check that it is still running")
    visit.click("Try again")
    expect(visit.tiles.first).to_be_visible()


def test_signing_in_with_the_form_keeps_the_address_and_the_marks(visiting, service, session):
    visit = visiting(signs_in=False)
    visit.expects_refusals = True
    visit.resume(session)
    visit.field("Token").fill("wrong")
    visit.press("Enter")
    expect(visit.page.get_by_role("alert")).to_have_text("That is not this server's token.")
    visit.field("Token").fill(service.token)
    visit.press("Enter")
    assert visit.session() == session

    image = visit.shown()[0]
    visit.page.context.clear_cookies()
    visit.press("y")
    visit.field("Token").fill(service.token)
    visit.press("Enter")
    expect(visit.page.locator(".saving")).to_have_text("Saved")
    assert service.marks(session) == {image: "yes"}


def test_a_token_in_the_address_signs_in_and_is_wiped(visiting, service):
    visit = visiting(signs_in=False)
    visit.page.goto(f"{service.url}/#token={quote(service.token)}")
    expect(visit.page.locator(".photo").first).to_be_visible()
    assert visit.page.url == f"{service.url}/#/c/photos"
    assert visit.page.evaluate("document.cookie") == ""
    assert "sesame" not in visit.page.evaluate("JSON.stringify(localStorage)")


def test_a_breach_of_the_content_policy_would_be_noticed(visit):
    visit.open("c/photos")
    with visit.page.expect_console_message():
        visit.page.evaluate("document.body.setAttribute('style', 'color: red')")
    assert "Content Security Policy" in visit.faults.pop()


def test_names_stay_text(visit, service, odd_names):
    page, markup = visit.page, visit.page.locator("b, i, img[src=x]")
    visit.open("c/photos")
    visit.click("Folder")
    page.get_by_role("button", name="<i>odd & #?").click()
    expect(page.locator(".photo")).to_have_count(len(odd_names))
    page.reload()
    visit.rest()
    assert sorted(page.locator(".caption").all_text_contents()) == sorted(odd_names.values())
    name = "<img src=x onerror=alert(1)>.png"
    visit.click(name)
    expect(page.locator(".facts")).to_contain_text(f"<i>odd & #?/{name}")
    expect(markup).to_have_count(0)

    visit.click("Search")
    visit.resume(visit.session(), "/ranking?folder=" + quote("<i>odd & #?"))
    expect(visit.tiles).to_have_count(len(odd_names) - 1)
    assert {path.partition("/")[2] for path in visit.paths()} == set(odd_names.values()) - {name}
    expect(visit.field("Name of this search")).to_have_value(f"Like {name}")
    expect(markup).to_have_count(0)
    visit.follow("Searches")
    visit.click(f"Delete Like {name}")
    expect(visit.dialog).to_contain_text(name)
    expect(markup).to_have_count(0)
    visit.click("Cancel")
    visit.follow("1 problem")
    expect(page.locator("td.path")).to_have_text("<b>cut.jpg")
    expect(markup).to_have_count(0)


def test_an_empty_folder_fills_and_nothing_moves_under_the_pointer(visit, service):
    page, folder = visit.page, service.folder.with_name("empty")
    service.post("/collections", folder=str(folder))
    visit.open("c/empty")
    expect(page.get_by_text("No images yet")).to_be_visible()
    paint_folder(folder, each=1)
    service.post("/collections/empty/scan")
    expect(page.locator(".photo").first).to_be_visible()
    expect(page.get_by_role("link", name="3 files")).to_be_visible()
    page.reload()
    expect(page.locator(".photo")).to_have_count(3)
    page.locator(".photo").first.hover()
    first = page.locator(".photo img").first.element_handle()
    disc("red", 7).save(folder / "late.png")
    service.post("/collections/empty/scan")
    expect(page.get_by_role("link", name="4 files")).to_be_visible()
    assert first.is_visible()
    visit.click("Show new images")
    expect(page.locator(".photo")).to_have_count(4)


def test_progress_is_in_view_and_search_works_meanwhile(visit, service, session):
    """The collection's status is held at one moment of indexing, which is otherwise soon over."""
    status = service.get("/collections")
    for part in (status["items"][0], *status["items"][0]["indexes"]):
        part |= {"state": "indexing", "found": 1000, "waiting": 955, "seconds_left": 600}
    visit.page.route("**/collections?*", lambda route: route.fulfill(json=status))
    visit.resume(session)
    expect(visit.page.locator("#top")).to_contain_text("Indexing 45 of 1,000 · 10 min left")
    expect(visit.tiles.first).to_be_visible()


def test_the_sample_is_varied_afresh_when_indexing_ends(visit, service):
    status = service.get("/collections")
    status["items"][0]["state"] = "indexing"
    visit.page.route("**/collections?*", lambda route: route.fulfill(json=status))
    visit.open("c/photos")
    visit.page.locator(".photo").first.hover()
    visit.page.unroute_all()
    expect(visit.button("Show a varied sample")).to_be_visible()
