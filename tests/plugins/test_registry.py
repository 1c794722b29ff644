import pytest

from patchseek.errors import PluginError
from patchseek.registry import Registry

CLASS = """
import patchseek

class Mine(patchseek.Generator):
    name = "mine"
    def describe(self, picture, regions): ...
    {}

@patchseek.hookimpl
def register_generators(register):
    register(Mine)
"""
GOOD = "import patchseek\ngood = patchseek.segmenter('good')(lambda pixels: pixels[..., 0])\n"
BROKEN = {
    "import missing_library": "missing_library",
    "def f(:": "SyntaxError",
    "raise SystemExit(3)": "SystemExit",
    "import os; os._exit(0)": "ended the process (exit status 0)",
    "import os; os.kill(os.getpid(), 9)": "ended the process (Killed",
    "import time; time.sleep(600)": "its import took over",
    "sum(range(10**15))": "its import took over",
    "def register_generators(register): ...": "@patchseek.hookimpl",
    CLASS.format("").replace("register_generators", "register_generator"): "unknown hook",
    CLASS.format("").replace("register(Mine)", "register(Mine())"): "register a subclass",
    CLASS.format("").replace("def describe", "def descibe"): "must define describe",
    CLASS.format("name = 'two words'"): "Mine.name must be",
    CLASS.format("version = 2"): "Mine.version must be",
    CLASS.format("metric = 'manhattan'"): "Mine.metric must be",
    CLASS.format("Options = dict"): "Mine.Options must be",
}


def written(folder, **sources):
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    return [folder / f"{name}.py" for name in sources]


@pytest.mark.parametrize(("source", "cause"), BROKEN.items(), ids=BROKEN.values())
def test_a_plugin_that_cannot_load_spoils_only_itself(tmp_path, monkeypatch, source, cause):
    if "took over" in cause:
        monkeypatch.setenv("PATCHSEEK_IMPORT_TIMEOUT", "1")
    registry = Registry(written(tmp_path, broken=source, good=GOOD))
    [problem] = registry.problems.values()
    assert "broken.py" in problem
    assert cause in problem
    assert {"good", "sbn"} <= set(registry.names("generator"))
    with pytest.raises(PluginError, match=r"broken\.py"):
        registry.generator("mine")


def test_clashing_names_are_an_error_that_names_both(tmp_path):
    registry = Registry(written(tmp_path, one=GOOD, two=GOOD))
    with pytest.raises(PluginError, match=r"'good' is claimed by both .*one\.py and .*two\.py"):
        registry.generator("good")


def test_naming_a_file_or_a_generator_twice_is_no_clash(tmp_path):
    hook = "@patchseek.hookimpl\ndef register_generators(register): register(good)"
    assert Registry(2 * written(tmp_path, one=GOOD + hook)).problems == {}


def test_what_a_plugin_prints_on_import_appears_once_and_on_stderr(tmp_path, capfd):
    Registry(written(tmp_path, loud=GOOD + "print('hello')"))
    assert capfd.readouterr() == ("", "hello\n")


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ("def __init__(self, _): 1 / 0", "failed to start: ZeroDivisionError"),
        ("def model_fingerprint(self): 1 / 0", "cannot identify its model: ZeroDivisionError"),
        ("working_size = 'large'", "must give working_size in whole pixels"),
    ],
)
def test_a_generator_that_cannot_start_is_named(tmp_path, member, message):
    registry = Registry(written(tmp_path, mine=CLASS.format(member)))
    with pytest.raises(PluginError, match=f"generator 'mine' {message}"):
        registry.generator("mine").fingerprint()


def test_any_edit_to_a_file_or_an_editable_package_makes_a_new_version(tmp_path, monkeypatch):
    package, record = tmp_path / "editable", tmp_path / "editable-1.dist-info"
    for folder in (package, record):
        folder.mkdir()
    written(package, __init__=CLASS.format(""))
    (record / "METADATA").write_text("Name: editable\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[patchseek]\nmine = editable\n")
    monkeypatch.syspath_prepend(tmp_path)

    def versions(number):
        written(package, helper=f"N = {number}")
        plugins = Registry(written(tmp_path, file=f"{GOOD}N = {number}")).plugins
        return plugins["mine"].version, plugins["good"].version

    assert versions(1)[0] == "1"
    (record / "direct_url.json").write_text('{"dir_info": {"editable": true}}')
    first, second, again = versions(1), versions(2), versions(1)
    assert first == again
    assert all(old.startswith("1+") and old != new for old, new in zip(first, second, strict=True))
