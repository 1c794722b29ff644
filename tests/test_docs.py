"""The reference pages cover the product, and name nothing that it lacks."""

import inspect
import re

import click
import pytest

import patchseek
from patchseek import conformance, hooks, stock
from patchseek.client import Client, Collection, Session
from patchseek.client.concepts import Concepts
from patchseek.settings import Settings
from patchseek_cli.main import cli
from patchseek_gateway.api.common import Filtering, Paging
from patchseek_gateway.api.errors import CODES
from patchseek_gateway.app import API, create_app
from support.needs import REPOSITORY

DOCS = REPOSITORY / "docs"
FLAG = r"(?<![\w-])--?[a-z0-9][\w-]*"


def page(name):
    return (DOCS / f"{name}.md").read_text()


def code_in(text):
    return " ".join(re.findall(r"`([^`\n]+)`", text))


def words_in(text):
    return set(re.findall(r"\w+", code_in(text)))


def test_hooks_have_their_true_signatures():
    specs = [spec for spec in vars(hooks).values() if hasattr(spec, "patchseek_spec")]
    real = {f"{spec.__name__}({', '.join(inspect.signature(spec).parameters)})" for spec in specs}
    assert set(re.findall(r"`(register_\w+\(.*?\))`", page("hooks"))) == real != set()


def test_public_names_checks_and_stock_parts():
    checks = (*conformance.generators.CHECKS, *conformance.learners.CHECKS)
    names = {*dir(patchseek), *stock.SEGMENTERS, *stock.DESCRIBERS, *(c.__name__ for c in checks)}
    assert names - words_in(page("hooks")) == {"Client"}


@pytest.mark.parametrize("kind", [Client, Collection, Session, Concepts])
def test_client_methods(kind):
    methods = {name for name in vars(kind) if not name.startswith("_")}
    assert methods <= set(re.findall(r"(\w+)\(", code_in(page("python"))))


def test_settings_with_their_defaults():
    rows = dict(re.findall(r"^\| `PATCHSEEK_(\w+)` (.*)", page("settings"), re.M))
    assert set(rows) == set(map(str.upper, Settings.model_fields))
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, str | int | float):
            assert f"| {field.default} |" in rows[name.upper()]


def commands(group=cli, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def test_commands_with_their_flags():
    text, real = page("cli"), dict(commands())
    sections = dict(re.findall(r"^### `patchseek ([a-z ]*[a-z])(.*?)^(?=#)", text, re.M | re.S))
    assert set(sections) == set(real)
    shared = set(re.findall(FLAG, code_in(text.partition("## Shared flags")[2].partition("##")[0])))
    for name, command in real.items():
        flags = {flag for one in command.params for flag in one.opts if flag.startswith("-")}
        documented = set(re.findall(FLAG, code_in(sections[name].partition("\n")[2])))
        assert flags - shared <= documented <= flags, name


def inputs_of(operation, spec):
    names = {one["name"] for one in operation.get("parameters", ()) if one["in"] == "query"}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        schema = spec["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
        names |= set(schema["properties"])
    return names - set(Paging.model_fields)


def test_routes_with_their_inputs():
    spec = create_app(None).spec
    real = {
        f"{method.upper()} {path.removeprefix(API)}": inputs_of(operation, spec)
        for path, operations in spec["paths"].items()
        for method, operation in operations.items()
    }
    documented = {
        route: set(re.findall(r"`(\w+)`", cell))
        | (set(Filtering.model_fields) if "filters" in cell else set())
        for route, cell in re.findall(r"^\| `([A-Z]+ /\S*)` \|(.*?)\|", page("http"), re.M)
    }
    assert documented == real


def test_error_codes():
    rows = re.findall(r"^\| (\d+) \| `(\w+)`", page("http"), re.M)
    assert {int(status): code for status, code in rows} == {400: "bad_request"} | CODES


@pytest.mark.parametrize(
    "file", [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda file: file.name
)
def test_links_lead_somewhere(file):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", file.read_text()):
        target = file.parent / path if path else file
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings}
