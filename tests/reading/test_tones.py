import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from patchseek.reading import decode

RAMP = np.linspace(0, 1, 256)[None].repeat(8, axis=0)
COLOUR_RAMP = np.dstack([RAMP, RAMP[:, ::-1], RAMP / 2])


def shown(file, longest_side=1024):
    return np.asarray(decode(file, longest_side).image, int)


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [
        ("u2", 0, 65535),
        (">u2", 0, 4095),
        ("u2", 300, 900),
        ("i2", -1000, 3000),
        ("i4", 0, 10**7),
        ("f2", 0, 1),
        ("f4", 0, 1),
        ("f4", 0, 255),
        ("f4", -3e-6, 2e-6),
        ("f8", -40, 8848),
    ],
)
@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("layout", ["grey", "contig", "separate"])
def test_deep_values_are_scaled(tmp_path, dtype, black, white, compression, layout):
    ramp = RAMP[..., None] if layout == "grey" else COLOUR_RAMP
    values = (black + ramp * (white - black)).astype(dtype).squeeze()
    colour = {} if layout == "grey" else {"photometric": "rgb", "planarconfig": layout}
    values = np.moveaxis(values, 2, 0) if layout == "separate" else values
    tifffile.imwrite(tmp_path / "a.tif", values, compression=compression, **colour)
    assert np.abs(shown(tmp_path / "a.tif") - ramp * 255).max() < 2


def test_a_16_bit_photo_keeps_its_exposure(tmp_path):
    Image.fromarray((10000 + RAMP * 30000).astype(np.uint16)).save(tmp_path / "a.png")
    assert np.abs(shown(tmp_path / "a.png")[..., 0] - (10000 + RAMP * 30000) / 257).max() < 1


def test_gaps_in_float_data_do_not_set_the_scale(tmp_path):
    values = (100 + RAMP * 3000).astype(np.float32)
    values[0, :3] = np.nan, np.inf, np.finfo(np.float32).min
    tifffile.imwrite(tmp_path / "a.tif", values)
    pixels = shown(tmp_path / "a.tif")[..., 0]
    assert np.abs(pixels[1:] - RAMP[1:] * 255).max() < 1 and not pixels[0, :3].any()


@pytest.mark.parametrize("value", [0, -5, 1e9, np.nan])
def test_a_constant_image_stays_constant(tmp_path, value):
    tifffile.imwrite(tmp_path / "a.tif", np.full((8, 8), value, np.float32))
    assert not shown(tmp_path / "a.tif").any()


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_zero_may_mean_white(tmp_path, dtype):
    values = (RAMP * np.iinfo(dtype).max).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="miniswhite")
    assert np.abs(shown(tmp_path / "a.tif")[..., 0] - 255 * (1 - RAMP)).max() < 2


@pytest.mark.parametrize("longest_side", [16, 1024])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("ink", "background"), [(0, 255), (150, 255), (255, 96)])
def test_a_logo_stands_out_from_its_transparency(tmp_path, longest_side, mode, ink, background):
    logo = Image.new("RGBA", (64, 64), (ink, ink, ink, 0))
    logo.paste((ink, ink, ink, 255), (0, 0, 32, 64))
    logo.convert(mode).save(tmp_path / "a.png")
    pixels = shown(tmp_path / "a.png", longest_side)
    assert (pixels[:, 0] == ink).all() and (pixels[:, -1] == background).all()


def test_a_colour_profile_is_applied(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    Image.new("RGBA", (8, 8), (200, 90, 10, 255)).save(tmp_path / "a.png", icc_profile=swapped)
    assert np.abs(shown(tmp_path / "a.png") - (10, 90, 200)).max() <= 2


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_a_broken_or_mismatched_profile_is_ignored(tmp_path, quadrants, mode):
    quadrants.convert(mode).save(tmp_path / "plain.jpg")
    for profile in (
        struct.pack(">I", 200) + bytes(196),
        ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes(),
    ):
        quadrants.convert(mode).save(tmp_path / "a.jpg", icc_profile=profile)
        assert np.array_equal(shown(tmp_path / "a.jpg"), shown(tmp_path / "plain.jpg"))
