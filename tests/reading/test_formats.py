"""The public sample files, compared with others that show the same picture."""

import numpy as np
import pytest
from PIL import Image

from patchseek.reading import decode, read_picture
from patchseek.sniffing import HEAD_BYTES, verdict

SAME_PICTURE = {
    "plain/hopper.png": [
        "*/hopper.*",
        "*/hopper_orientation_*",
        "*/hopper_[fl]*",
        "*/hopper_bigtiff.tif",
    ],
    "plain/hopper_gray.jpg": ["*/hopper_16bit.pgm"],
    "exif_orientation/Landscape_1.jpg": ["exif_orientation/*"],
    "avif/kimono.avif": ["avif/kimono.rotate90.avif"],
    "avif/rot1mir0.avif": ["avif/rot3mir1.avif"],
    "avif/fox.profile0.8bpc.yuv420.avif": ["avif/fox*10bpc*"],
    "alpha_palette/transparent.png": ["*/transparent.*"],
    "alpha_palette/pil123rgba.png": ["*/pil123p.png"],
    "cmyk/pil_sample_cmyk.jpg": ["cmyk/*.tif"],
    "high_depth/16bit.cropped.tif": ["high_depth/16bit.*"],
    "high_depth/RGB_16__128x128.png": ["heic/RGB_10__128x128.heif"],
    "icc/flower2.jpg": ["icc/flower2.webp"],
    "icc/icc_profile.png": ["icc/icc_profile.avif"],
    "multiframe/iss634.apng": ["multiframe/iss634.*"],
}


def glance(file):
    return np.asarray(decode(file, 64).image.resize((16, 16), Image.Resampling.BOX), float)


def test_every_sample_opens_with_its_contrast(shared_data):
    files = sorted((shared_data / "formats").glob("*/*"))
    assert len(files) == 72
    for file in files:
        assert verdict(file.name, file.read_bytes()[:HEAD_BYTES]) is None
        pixels = read_picture(file, 200).pixels
        assert pixels.dtype == np.uint8 and pixels.shape[2] == 3
        assert np.ptp(pixels) > 100, file.name


@pytest.mark.parametrize("original", SAME_PICTURE)
def test_copies_in_other_formats_look_the_same(shared_data, original):
    folder = shared_data / "formats"
    expected = glance(folder / original)
    copies = [file for pattern in SAME_PICTURE[original] for file in folder.glob(pattern)]
    assert copies
    for copy in copies:
        assert np.abs(glance(copy) - expected).mean() < 6, copy.name
