import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

QUICK = ("--runs", 2, "--queries", 3, "--rounds", 1, "--shown", 5, "--out", "out")
SBN = ("--method", "sbn+average-vector", "--protocol", "5p5n", *QUICK)
PLUGIN = """
from pathlib import Path
from patchseek import Bag, Generator, hookimpl

class Mean(Generator):
    name = "mean"

    def describe(self, picture, regions):
        with Path("calls").open("a") as calls:
            calls.write(".")
        return Bag(picture.pixels.mean(axis=(0, 1))[None] * 1)

@hookimpl
def register_generators(register):
    register(Mean)
"""


def table(name):
    with Path("out", name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def means(column):
    rows = (row for row in table("summary.csv") if not row["class"] and row["column"] == column)
    return [float(row["mean"]) for row in rows]


def test_eval_runs_the_papers_methods_and_says_what_it_left_out(patchseek, squares):
    (squares / "red" / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    (squares / "red" / "notes.txt").write_text("no image")
    output = patchseek("eval", squares, *QUICK)
    assert "Left out red/broken.jpg" in output
    assert "10p10n needs two classes of at least 20 images" in output
    assert min(means("Precision")[:2]) > 0.9
    stages = [row["stage"] for row in table("times.csv")]
    assert stages == ["Generate", "Prepare", "Learn", "Rank"] * 5
    assert Path("out/report.html").read_text().count("data:image/svg+xml") == 4


def test_methods_get_the_same_draws_and_a_seed_repeats_them(patchseek, squares):
    words = "--protocol", "5p5n", "--method", "yang+em-dd", "--method", "yang:+em-dd", *QUICK
    patchseek("eval", squares, *words)
    first = table("trials.csv")
    assert {(row["difference"], row["difference_margin"]) for row in table("summary.csv")} == {
        ("0.0", "0.0")
    }
    patchseek("eval", squares, *words)
    assert table("trials.csv") == first
    patchseek("eval", squares, *words, "--seed", 1)
    assert table("trials.csv") != first


def test_a_plugin_file_is_cached_until_it_or_an_image_changes(patchseek, squares):
    plugin, calls = Path("mine.py"), Path("calls")
    plugin.write_text(PLUGIN)
    words = "eval", squares, "--plugin", plugin, "--generator", "mean", "--protocol", "5p5n", *QUICK
    patchseek(*words)
    shutil.copy(squares / "red" / "0.png", squares / "red" / "1.png")
    patchseek(*words)
    assert len(calls.read_text()) == 31
    plugin.write_text(PLUGIN.replace("* 1", "/ 255"))
    patchseek(*words)
    assert len(calls.read_text()) == 61


def test_a_table_gives_the_same_result_as_folders(patchseek, squares):
    patchseek("eval", squares, *SBN)
    from_folders = table("trials.csv")
    lines = [f".\\{f.parent.name}\\{f.name};{f.parent.name}" for f in squares.glob("*/*")]
    (squares / "labels.csv").write_text("\r\n".join(["File;Label", *lines]), "utf-8-sig")
    patchseek("eval", squares, *SBN)
    assert table("trials.csv") == from_folders


def test_linked_class_folders_are_followed_once(patchseek, squares, tmp_path):
    (squares / "red").symlink_to((squares / "red").rename(tmp_path / "elsewhere"))
    (squares / "blue" / "loop").symlink_to(squares)
    assert "of 15 test images" in patchseek("eval", squares, *SBN)


def test_class_names_stay_text(patchseek, squares):
    (squares / "red").rename(squares / "=1+1")
    (squares / "blue").rename(squares / "<script>$\\x$ 猫")
    patchseek("eval", squares, *SBN)
    assert {row["class"] for row in table("trials.csv")} == {"'=1+1", "<script>$\\x$ 猫", "green"}
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page


@pytest.mark.parametrize(
    ("labels", "words", "message"),
    [
        ("file,label\nred/0.png,a\nred/99.png,b", [], "line 3: there is no image 'red/99.png'"),
        ("file,label\nred/0.png,Cat\nred/1.png,cat", [], "spell one class one way"),
        ("file,label\nred/0.png,a", [], "needs two classes"),
        (None, ["--learner", "nope"], "no learner is called 'nope'"),
        (None, ["--generator", "imabag:regions=0"], "bad option for generator 'imabag'"),
        (None, ["--generator", "imabag:regions"], "write NAME:OPTION=VALUE"),
        (None, ["--method", "imabag"], "GENERATOR+LEARNER"),
        (None, ["--protocol", "10p10n", "--generator", "sbn"], "at least 20 images"),
        (None, ["--protocol", "masks"], "needs pictures in images/"),
        (None, ["--protocol", "bags"], "no .npz file"),
    ],
)
def test_eval_names_what_is_wrong(patchseek, squares, labels, words, message):
    if labels:
        (squares / "labels.csv").write_text(labels)
    assert message in patchseek("eval", squares, *words, code=1)


def test_masks_are_scored_beside_fixed_guesses(patchseek):
    mask = np.zeros((40, 60), np.uint8)
    mask[10:30, 15:45] = 1
    for folder, pixels in {"images": mask * 255, "masks": mask}.items():
        Path("set", folder).mkdir(parents=True)
        Image.fromarray(pixels).save(f"set/{folder}/a.png")
    patchseek("eval", "set", "--generator", "imabag:adaptive=true", "--out", "out")
    assert means("IoU") == pytest.approx([1, 0.785, 0], abs=0.02)
    assert means("Accuracy")[2] == 0.75


def test_ready_bags_are_cross_validated(patchseek):
    owners = np.tile(np.arange(1, 41), 3)
    features = np.random.default_rng(0).normal(size=(120, 4))
    features[:20] += 12
    np.savez("easy.npz", X=features, bag=owners, y=owners <= 20)
    patchseek("eval", "easy.npz", "--folds", 4, "--out", "out")
    assert min(means("Accuracy")) > 0.9
    np.savez("easy.npz", X=np.array([None]), bag=owners, y=owners)
    assert "needs finite numeric arrays" in patchseek("eval", "easy.npz", code=1)


@pytest.mark.parametrize(("generator", "panels"), [("imabag", 5), ("random-walk", 4), ("sbn", 2)])
def test_show_draws_a_panel_per_stage(patchseek, squares, generator, panels):
    written = patchseek("show", squares / "red" / "0.png", "--generator", generator).strip()
    with Image.open(written) as drawing:
        middle = np.asarray(drawing.convert("RGB"))[drawing.height // 2].astype(int)
    red = np.flatnonzero(middle[:, 0] - middle[:, 1] > 60)
    assert drawing.width == 480 * panels
    assert set(red // 480) == set(range(panels))


def test_show_overwrites_nothing_unasked(patchseek, squares):
    image = squares / "red" / "0.png"
    Path("0-sbn.png").write_text("mine")
    assert patchseek("show", image, "--generator", "sbn") == "0-sbn-2.png\n"
    assert "itself" in patchseek("show", image, "--generator", "sbn", "--out", image, code=1)
    assert "cannot read" in patchseek("show", "0-sbn.png", "--generator", "sbn", code=1)


def test_quality_on_the_public_scenes(patchseek, shared_data):
    words = "--protocol", "5p5n", "--generator", "imabag", "--generator", "sbn", "--out", "out"
    patchseek("eval", shared_data / "scenes", *words)
    imabag, sbn = means("Precision")
    assert imabag >= 0.39
    assert sbn >= 0.40


def test_quality_on_the_public_leaves(patchseek, shared_data):
    words = "--protocol", "feedback", "--learner", "diffusion", "--queries", 60, "--out", "out"
    patchseek("eval", shared_data / "leaves", *words)
    hits = [means(f"Round {number}")[0] for number in range(4)]
    assert np.all(np.array(hits) >= [8.5, 13.2, 14.4, 14.6])


def test_quality_on_the_public_masks(patchseek, shared_data):
    words = "--generator", "random-walk:by_contrast=true,smoothing=8", "--out", "out"
    patchseek("eval", shared_data / "masks", *words)
    assert means("Precision")[0] >= 0.36
    assert means("Recall")[0] >= 0.72
