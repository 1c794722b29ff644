"""Copies of a plugin's inputs, as writable or as read-only as a check needs them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np


def copied(value: Any, writable: bool) -> Any:
    """A copy of arrays, and of the dataclasses, lists and dicts that hold them."""
    if isinstance(value, np.ndarray):
        array = value.copy()
        array.flags.writeable = writable
        return array
    if is_dataclass(value) and not isinstance(value, type):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return replace(value, **copied(parts, writable))
    if isinstance(value, Mapping):
        return {name: copied(part, writable) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(copied(part, writable) for part in value)
    return value
