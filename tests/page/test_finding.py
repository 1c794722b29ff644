"""The whole job: starting, reviewing, estimating, and taking the work out."""

import csv
import io
import itertools
import re
import zipfile

import pytest
from playwright.sync_api import expect
from pycocotools.coco import COCO

from support.pictures import COLOURS, disc
from support.service import eventually

BRING_FILE = """([type, bytes]) => {
    const files = new DataTransfer();
    files.items.add(new File([new Uint8Array(bytes)], "mine.png", { type: "image/png" }));
    document.body.dispatchEvent(type === "drop"
        ? new DragEvent(type, { dataTransfer: files, bubbles: true, cancelable: true })
        : new ClipboardEvent(type, { clipboardData: files, bubbles: true, cancelable: true }));
}"""


def is_red(path):
    return path.startswith("red/")


def saved(visit, service, session):
    expect(visit.page.locator(".saving").first).to_have_text("Saved")
    return service.marks(session)


def boxes_of(visit, service, session):
    saved(visit, service, session)
    return service.get(f"{session}/marks")["items"][0]["boxes"]


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def test_from_a_box_to_the_exports(visit, service, ids):
    page = visit.page
    visit.open()
    visit.click("Folder")
    page.get_by_role("button", name="red 12").click()
    expect(page.locator(".photo")).to_have_count(12)
    visit.click("0.png")
    visit.drag(0.25, 0.2, 0.75, 0.8)
    visit.click("Search")
    session = visit.session()
    [example] = service.get(session)["examples"]
    assert example["id"] == ids["red/0.png"]
    assert example["box"] == pytest.approx([40, 24, 120, 96], abs=1)
    expect(page.locator(".tile .regions .line")).to_have_count(len(visit.shown()))

    while visit.shown():
        visit.mark_yes(is_red)
        visit.turn()
    expect(page.get_by_text("Every image has a mark")).to_be_visible()
    expect(page.locator(".found-count")).to_contain_text("11 matches found")
    yields = [str(one["yes"]) for one in service.get(session)["rounds"]]
    expect(page.locator(".plot")).to_have_accessible_name(
        f"Matches on each page: {', '.join(yields)}"
    )

    visit.click("Export")
    labels = {row["file"]: row["label"] for row in rows_of(visit.download("Download"))}
    assert labels == {path: "yes" if is_red(path) else "no" for path in ids}
    exported = {}
    for kind in ("coco", "yolo", "crops"):
        visit.click("Export")
        visit.field("Format").select_option(kind)
        exported[kind] = visit.download("Download")
    assert len(COCO(exported["coco"]).anns) == 12
    assert any(name.endswith(".yaml") for name in zipfile.ZipFile(exported["yolo"]).namelist())
    assert (
        sum(name.endswith(".jpg") for name in zipfile.ZipFile(exported["crops"]).namelist()) == 12
    )


def test_by_keyboard_alone(visit, service, ids):
    visit.open("c/photos?folder=red&order=path")
    visit.press("ArrowRight", "Enter", "a", "Shift+ArrowRight", "Enter")
    session = visit.session()
    [example] = service.get(session)["examples"]
    assert (example["id"], example["box"]) == (ids["red/1.png"], [48, 36, 116, 84])

    first = visit.shown()
    visit.press("y", "n", "u", "y", "z")
    labels = dict(zip(first, ["yes", "no", "unsure"], strict=False))
    assert saved(visit, service, session) == labels
    visit.turn("Enter")
    assert not set(first) & set(visit.shown())
    assert service.marks(session) == labels, "an unmarked image is not a no"
    second = visit.shown()
    visit.turn("r")
    assert {service.marks(session)[image] for image in second} == {"no"}
    visit.press("z")
    assert (visit.shown(), saved(visit, service, session)) == (second, labels)


def test_the_next_page_is_fetched_ahead_and_is_the_right_one(visit, service, session):
    page, asked = visit.page, []

    def fetched_ahead(count):
        ids = "%2C".join([r"\w{32}"] * count)
        return page.expect_request_finished(lambda one: re.search(f"assume_no={ids}&", one.url))

    def next_page(count):
        return service.ranked(session, name="png", fold=True, limit=count)

    visit.resume(session, "?name=png")
    count = len(visit.shown())
    with fetched_ahead(count - 1):
        visit.press("y")
    assert len(service.marks(session)) == 1
    page.on("request", lambda request: asked.append(request.url))
    visit.turn()
    assert visit.shown() == next_page(count)
    assert not [url for url in asked if "/results" in url and "assume_no" not in url]

    # A mark that comes after the fetch outdates it.
    with fetched_ahead(count - 1):
        visit.press("n")
    visit.press("y")
    visit.turn()
    assert visit.shown() == next_page(count)


def test_tiles_stay_put_while_they_are_marked(visit, service, session):
    visit.resume(session)
    places = "tiles => tiles.map((t) => [t.dataset.image, t.getBoundingClientRect().toJSON()])"
    before, shown = visit.tiles.evaluate_all(places), visit.shown()
    visit.tiles.nth(0).click(button="right")
    visit.tiles.nth(1).click()
    visit.tiles.nth(3).click(modifiers=["Shift"])
    visit.tiles.nth(2).click()
    visit.click("Crops")
    assert saved(visit, service, session) == {shown[0]: "no", shown[1]: "yes", shown[3]: "yes"}
    assert visit.tiles.evaluate_all(places) == before


def test_a_smaller_window_hides_no_tile_from_the_rest_are_no(visit, session):
    visit.resume(session)
    shown = visit.shown()
    visit.page.set_viewport_size({"width": 800, "height": 620})
    expect(visit.tiles.last).to_be_in_viewport(ratio=1)
    assert visit.shown() == shown


def test_a_double_click_does_not_mark_an_unseen_page(visit, service, session):
    visit.resume(session)
    visit.click("The rest are no")
    visit.rest()
    marks, mouse = service.marks(session), visit.page.mouse
    mouse.down(click_count=2)
    mouse.up(click_count=2)
    visit.rest()
    assert marks and service.marks(session) == marks


def test_the_large_view_shows_facts_and_corrects_boxes(visit, service, session):
    page = visit.page
    visit.resume(session, "?name=large")
    visit.press("Space")
    for fact in ("trap/large.jpg", "Aug 1, 2024", "<b>Trap</b>", "2,000 × 1,500"):  # noqa: RUF001
        expect(page.locator(".facts")).to_contain_text(fact)
    expect(page.locator(".heat")).to_be_visible()
    visit.press("h")
    expect(page.locator(".heat")).to_have_count(0)

    visit.drag(0.1, 0.1, 0.3, 0.4)
    [box] = boxes_of(visit, service, session)
    assert box == pytest.approx([200, 150, 600, 600], abs=4)
    visit.drag(0.3, 0.4, 0.5, 0.6)
    [box] = boxes_of(visit, service, session)
    assert box == pytest.approx([200, 150, 1000, 900], abs=4)

    width = page.locator(".box-editor").bounding_box()["width"]
    with page.expect_response(re.compile("/crop")) as detail:
        visit.press("+")
    assert detail.value.ok
    assert page.locator(".box-editor").bounding_box()["width"] == pytest.approx(2 * width, abs=1)
    page.keyboard.down("Shift")
    visit.drag(0.2, 0.2, 0.4, 0.3)
    page.keyboard.up("Shift")
    _, second = boxes_of(visit, service, session)
    assert second == pytest.approx([400, 300, 800, 450], abs=2)
    visit.press("b", "Delete")
    assert boxes_of(visit, service, session) == [second]
    visit.press("z")
    assert boxes_of(visit, service, session) == [box, second]


def test_a_burst_is_one_tile(visit, service, session, ids):
    visit.resume(session, "?name=burst")
    expect(visit.tiles).to_have_count(1)
    visit.press("y")
    burst = {ids[f"trap/burst-{frame}.jpg"]: "yes" for frame in range(3)}
    assert saved(visit, service, session) == burst
    visit.press("s")
    expect(visit.dialog.locator(".tile")).to_have_count(3)
    visit.press("n", "Escape")
    assert sorted(saved(visit, service, session).values()) == ["no", "yes", "yes"]
    expect(visit.tiles).to_have_attribute("data-label", "mixed")


def test_a_long_list_holds_only_the_rows_near_the_view(visit, service, session):
    ranked = service.ranked(session)
    visit.page.set_viewport_size({"width": 500, "height": 720})
    visit.resume(session, "/ranking")
    assert ranked[-1] not in visit.shown()
    visit.tiles.first.hover()
    visit.page.mouse.wheel(0, 100_000)
    expect(visit.page.locator(f"[data-image='{ranked[-1]}']")).to_be_in_viewport()
    expect(visit.page.locator(".placeholder")).to_have_count(0)
    # The first tile stays, as it has the keyboard's focus.
    kept = set(visit.shown()) - {ranked[0]}
    assert kept == set(ranked[-len(kept) :]) and len(kept) < len(ranked) / 2


def test_filters_reach_past_the_first_page(visit, session):
    visit.resume(session)
    assert "trap/large.jpg" not in visit.paths()
    visit.click("Date")
    visit.field("Taken from").fill("2024-06-01")
    expect(visit.tiles).to_have_count(1)
    visit.page.reload()
    visit.rest()
    assert visit.paths() == ["trap/large.jpg"]
    visit.field("File name").fill("nothing like it")
    visit.click("Clear filters")
    expect(visit.tiles.nth(7)).to_be_visible()


@pytest.mark.parametrize("gesture", ["drop", "paste"])
def test_starting_from_an_image_of_ones_own(visit, service, gesture):
    disc("blue", 999).save(content := io.BytesIO(), "PNG")
    visit.open("c/photos")
    visit.page.evaluate(BRING_FILE, [gesture, list(content.getvalue())])
    visit.click("Search")
    assert service.get(visit.session())["name"] == "Like mine.png"
    assert visit.paths()[0].startswith(("blue/", "trap/burst"))


def test_a_session_is_renamed_resumed_changed_and_deleted(visit, service, session):
    page = visit.page
    visit.resume(session)
    visit.press("y")
    visit.field("Name of this search").fill("Mine")
    visit.press("Enter")
    expect(page).to_have_title("Mine · Patchseek")
    visit.follow("Searches")
    visit.follow("Mine")
    expect(page.locator(".found-count")).to_contain_text("1 match found")

    visit.click("Method")
    visit.field("Learner").select_option("diverse-density")
    visit.field("Iterations").fill("7")
    # The choice is what is tested, so the learner need not compile.
    page.route("**/results?*", lambda route: None)
    visit.click("Apply")
    expect(page.locator("dialog")).to_have_count(0)
    chosen = service.get(session)
    assert (chosen["learner"], chosen["learner_options"]["iterations"]) == ("diverse-density", 7)

    visit.follow("Searches")
    visit.click("Delete Mine", "Delete")
    expect(page.get_by_role("link", name="Mine", exact=True)).to_have_count(0)
    assert service.http.get(session).status_code == 404


def test_a_sample_gives_an_estimate_and_a_cut_off(visit, service, session):
    page = visit.page
    visit.resume(session, "/left")
    expect(visit.button("Mark a sample of 100")).to_be_visible()
    # A sample of 100 would take in the whole collection.
    service.post(f"{session}/sample", size=20)
    page.reload()
    visit.rest()
    while visit.shown():
        visit.mark_yes(is_red)
        visit.turn()
    estimate = service.get(f"{session}/estimate")
    left, count = estimate["left"], estimate["cutoff"]["count"]
    expect(page.locator(".findings")).to_contain_text(f"{left['low']} to {left['high']}, with 90%")
    visit.click("Export to the cut-off")
    predicted = [row["image"] for row in rows_of(visit.download("Download")) if not row["label"]]
    visit.follow("See them")
    assert visit.shown() == predicted and len(predicted) == count

    visit.follow("How many are left?")
    visit.click("Start afresh", "Mark a sample of 100")
    expect(page.get_by_text("to go. Every image needs a mark.")).to_be_visible()
    assert service.get(f"{session}/estimate")["pending"] == 24


def test_a_concept_travels_as_a_file_to_another_folder(visit, service, session):
    page, folder = visit.page, service.folder.with_name("next")
    for colour, seed in itertools.product(COLOURS, (400, 401)):
        (folder / colour).mkdir(parents=True, exist_ok=True)
        disc(colour, seed).save(folder / colour / f"{seed}.png")
    visit.resume(session)
    visit.click("Save concept")
    visit.field("Also download it as a file").check()
    file = visit.download("Save")
    visit.follow("Concepts")
    visit.click("Delete Red discs", "Delete")
    expect(page.get_by_text("No concepts yet")).to_be_visible()

    visit.click("Collection: photos", "Add a folder")
    visit.field("Folder").fill(str(folder))
    visit.click("Add")
    eventually(lambda: service.http.get("/collections/next").json().get("indexed") == 6)
    expect(visit.button("Collection: next")).to_be_visible()
    visit.follow("Concepts")
    with page.expect_file_chooser() as chooser:
        visit.click("Upload a concept")
    chooser.value.set_files(file)
    visit.click("Search next")
    assert service.get(visit.session())["collection"] == "next"
    expect(visit.tiles).to_have_count(6)
    assert all(map(is_red, visit.paths()[:2]))


def test_importing_marks(visit, service, session, ids, tmp_path):
    visit.expects_refusals, table = True, tmp_path / "marks.csv"
    visit.resume(session, "/marks")
    expect(visit.page.get_by_text("Nothing is marked yes")).to_be_visible()
    visit.click("Import marks")
    for label in ("perhaps", "no"):
        table.write_bytes(f"\ufeffFile;Label\r\nred/1.png;Yes\r\nblue/1.png;{label}\r\n".encode())
        visit.field("CSV file").set_input_files([])
        visit.field("CSV file").set_input_files(table)
        visit.click("Import")
        if label == "perhaps":
            expect(visit.dialog.get_by_role("alert")).to_contain_text("line 3")
    expect(visit.tiles).to_have_count(1)
    assert service.marks(session) == {ids["red/1.png"]: "yes", ids["blue/1.png"]: "no"}


def test_assumed_marks_rank_as_real_ones_and_are_not_stored(service, session, ids):
    service.mark(session, {ids["red/1.png"]: "yes", ids["green/1.png"]: "no"})
    rest = [ids[f"blue/{number}.png"] for number in range(4)]
    given = ",".join([*rest, ids["red/0.png"], ids["red/1.png"], "unknown"])
    assumed = service.get(f"{session}/results", assume_no=given)
    assert len(service.marks(session)) == 2
    service.mark(session, dict.fromkeys(rest, "no"))
    assert service.get(f"{session}/results") == assumed


def test_another_generator_is_built_chosen_and_dropped(visit, service, session):
    visit.open("c/photos/library")
    visit.click("Build an index")
    visit.field("Generator").select_option("yang")
    visit.click("Build")
    expect(visit.page.get_by_text("Ready ·")).to_have_count(2)
    visit.resume(session)
    visit.click("Method")
    visit.field("Generator").select_option(index=1)
    with visit.page.expect_response("**/results?*"):
        visit.click("Apply")
    visit.rest()
    assert service.get(session)["generator"] == "yang"
    assert visit.shown() == service.ranked(session, fold=True, limit=len(visit.shown()))
    visit.follow("Library")
    visit.click("Drop the yang index", "Drop")
    expect(visit.page.get_by_text("Ready ·")).to_have_count(1)
