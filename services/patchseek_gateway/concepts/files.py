"""A concept as one file: safetensors, with a JSON header in its metadata. It holds no code.

The arrays are those of a BagSet: each image's bag, followed by the bags of its drawn boxes.
"""

from __future__ import annotations

import json
from dataclasses import fields
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from pydantic_core import from_json
from safetensors import SafetensorError
from safetensors.numpy import load, save

from patchseek.bags import Array, Bag, BagSet, Box
from patchseek.contract import check_bag, check_boxes
from patchseek.errors import PatchseekError, PluginError
from patchseek.messages import PluginSpec
from patchseek_gateway.limits import MAX_BOXES, MAX_JSON_BYTES

FORMAT, METADATA_KEY = 1, "patchseek.concept"
MOST_IMAGES, MOST_BAGS, MOST_OPTION_CHARACTERS = 20_000, 50_000, 10_000
# Learners square and sum these values in float32.
LARGEST_VALUE = 1e15
Text = Annotated[str, StringConstraints(min_length=1, max_length=200)]


class Finite(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Taught(Finite):
    """Boxes are in fractions of the upright image."""

    image: Text
    label: Literal["yes", "no"]
    boxes: list[Box] = Field(max_length=MAX_BOXES, fail_fast=True)


class Header(Finite):
    format: int = FORMAT
    name: Text
    generator: PluginSpec
    learner: Text
    learner_options: dict[str, Any]
    images: list[Taught] = Field(max_length=MOST_IMAGES, fail_fast=True)


def write_concept(header: Header, bags: BagSet) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in vars(bags).items()}
    return save(arrays, {METADATA_KEY: header.model_dump_json()})


def read_concept(content: bytes) -> tuple[Header, BagSet]:
    """Trusts nothing in `content`."""
    header = read_header(content)
    try:
        arrays = load(content)
    except (SafetensorError, KeyError, ValueError) as error:
        raise _damaged(f"its arrays cannot be read ({error})") from None
    if set(arrays) != {field.name for field in fields(BagSet)}:
        raise _damaged("it does not hold the arrays of a set of bags")
    if not any(image.label == "yes" for image in header.images):
        raise _damaged("no image in it is marked yes")
    if len({image.image for image in header.images}) < len(header.images):
        raise _damaged("it holds an image twice")
    bags = BagSet(**arrays)
    try:
        if drawn := [box for image in header.images for box in image.boxes]:
            check_boxes(np.array(drawn), None, "drawn boxes")
        _check_bags(bags, len(header.images) + len(drawn))
    except PluginError as error:
        raise _damaged(str(error).partition(": ")[0]) from None
    return header, bags


def read_header(content: bytes) -> Header:
    size = int.from_bytes(content[:8], "little")
    try:
        if size > MAX_JSON_BYTES:
            raise ValueError
        given = from_json(from_json(content[8 : 8 + size])["__metadata__"][METADATA_KEY])
        version = given["format"]
    except (ValueError, KeyError, TypeError):
        raise PatchseekError("it is not a Patchseek concept file") from None
    if isinstance(version, int) and version > FORMAT:
        raise PatchseekError(f"the concept has format {version}, of a newer release: upgrade")
    try:
        header = Header.model_validate(given)
        plugins = json.dumps(
            [header.generator.model_dump(), header.learner_options], allow_nan=False
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise _damaged(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except ValueError:
        raise _damaged("an option is not a finite number") from None
    if header.format != FORMAT or len(plugins) > MOST_OPTION_CHARACTERS:
        raise _damaged("its format number or its options are not valid")
    return header


def _check_bags(bags: BagSet, count: int) -> None:
    if count > MOST_BAGS:
        raise PatchseekError(f"a concept may hold {MOST_BAGS:,} images and boxes")
    if not (
        _is(bags.instances, 2, "float16", "float32")
        and _is(bags.boxes, 2, "float32")
        and _is(bags.whole, 2, "float32")
        and _is(bags.labels, 1, "int8", "int16", "int32")
        and _is(bags.label_widths, 1, "int32")
        and len(bags.boxes) == len(bags.instances)
        and len(bags.whole) == len(bags.label_widths) == count
        and _divides(bags.offsets, count, len(bags.instances))
        and _divides(bags.label_offsets, count, len(bags.labels))
    ):
        raise _damaged("its arrays do not fit together")
    pixels, widths = np.diff(bags.label_offsets), bags.label_widths
    if ((pixels > 0) & ((widths < 1) | (pixels % widths.clip(1) > 0))).any():
        raise _damaged("a label map is not a rectangle")
    for bag in bags:
        _check_values(check_bag(bag))


def _check_values(bag: Bag) -> None:
    if max(np.abs(bag.instances).max(), np.abs(bag.whole_vector()).max()) > LARGEST_VALUE:
        raise _damaged("its values are out of range")


def _is(array: Array, dimensions: int, *types: str) -> bool:
    return array.ndim == dimensions and array.dtype.name in types


def _divides(offsets: Array, count: int, length: int) -> bool:
    if not _is(offsets, 1, "int64") or len(offsets) != count + 1:
        return False
    return offsets[0] == 0 and offsets[-1] == length and bool((offsets[1:] >= offsets[:-1]).all())


def _damaged(fault: str) -> PatchseekError:
    return PatchseekError(f"the concept file is damaged: {fault}")
