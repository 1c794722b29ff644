"""Writes a new plugin package from the templates beside this file."""

from __future__ import annotations

import re
from importlib.resources import files
from pathlib import Path
from string import Template

from patchseek.errors import PatchseekError
from patchseek.registry import Registry

# It must serve as the name of a plugin, a distribution and a module.
NAME = re.compile(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*")
LONGEST_NAME = 64


def write_package(name: str, kind: str) -> None:
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise PatchseekError(
            f"a name is up to {LONGEST_NAME} letters and digits, with '-' or '_' between words"
        )
    if source := Registry().sources.get(name):
        raise PatchseekError(f"{source} already has a plugin called {name!r}: choose another name")
    words = re.split("[_-]", name.lower())
    # With the suffix, neither can be a keyword, or shadow a library or a part of Patchseek.
    module = "_".join(["patchseek", *words, kind])
    title = "".join(map(str.capitalize, [*words, kind]))
    values = {
        "name": name,
        "kind": kind,
        "module": module,
        "distribution": module.replace("_", "-"),
        "title": f"My{title}" if title[0].isdigit() else title,
    }
    layout = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"{module}/__init__.py": f"{kind}.py",
        f"tests/test_{module}.py": f"test_{kind}.py",
    }
    try:
        Path(name).mkdir()
        for target, template in layout.items():
            text = (files(__name__) / f"{template}.template").read_text(encoding="utf-8")
            file = Path(name, target)
            file.parent.mkdir(exist_ok=True)
            file.write_text(Template(text).substitute(values), encoding="utf-8")
    except FileExistsError:
        raise PatchseekError(f"./{name} already exists: choose another name") from None
    except OSError as error:
        raise PatchseekError(f"cannot write ./{name}: {error.strerror}") from None
