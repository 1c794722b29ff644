import random

import numpy as np
import pytest
from PIL import ExifTags, Image

from patchseek.reading import decode

Tag = ExifTags.Base
# What a viewer does to the stored rows and columns, from the EXIF standard.
SHOWN = {
    1: lambda a: a,
    2: lambda a: a[:, ::-1],
    3: lambda a: a[::-1, ::-1],
    4: lambda a: a[::-1],
    5: lambda a: a.swapaxes(0, 1),
    6: lambda a: a[::-1].swapaxes(0, 1),
    7: lambda a: a[::-1, ::-1].swapaxes(0, 1),
    8: lambda a: a[:, ::-1].swapaxes(0, 1),
}
TAGGED_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"]


def exif_of(orientation=1, make="Canon", model="Canon EOS R6", taken="2021:03:04 05:06:07"):
    exif = Image.Exif()
    exif.update({Tag.Orientation: orientation, Tag.Make: make, Tag.Model: model})
    exif[ExifTags.IFD.Exif] = {Tag.DateTimeOriginal: taken}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    return exif.tobytes()


@pytest.mark.parametrize("format", TAGGED_FORMATS)
def test_each_orientation_is_applied_once_and_keeps_the_digest(tmp_path, quadrants, format):
    digests = set()
    for orientation, show in SHOWN.items():
        quadrants.save(
            tmp_path / "photo", format, exif=exif_of(orientation, model=f"M{orientation}")
        )
        decoded, expected = decode(tmp_path / "photo", 1024), show(np.asarray(quadrants))
        assert decoded.orientation == orientation
        assert decoded.full_size == decoded.image.size == expected.shape[1::-1]
        assert np.abs(np.asarray(decoded.image, int) - expected).mean() < 6
        digests.add(decoded.pixel_digest)
    assert len(digests) == 1


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_the_digest_follows_the_pixels_and_not_the_size_asked_for(tmp_path, quadrants, format):
    quadrants.save(tmp_path / "before", format)
    quadrants.paste((0, 0, 0), (90, 60, 92, 62))
    quadrants.save(tmp_path / "after", format)
    digest = decode(tmp_path / "before", 1024).pixel_digest
    assert digest == decode(tmp_path / "before", 16).pixel_digest
    assert digest != decode(tmp_path / "after", 16).pixel_digest


@pytest.mark.parametrize("format", TAGGED_FORMATS)
def test_facts_are_read_and_the_image_keeps_none(tmp_path, quadrants, format):
    quadrants.save(tmp_path / "photo", format, exif=exif_of())
    decoded = decode(tmp_path / "photo", 1024)
    assert (decoded.taken, decoded.camera) == ("2021-03-04T05:06:07", "Canon EOS R6")
    assert type(decoded.image) is Image.Image
    assert not decoded.image.info and not decoded.image.getexif()


def test_nonsense_in_tags_counts_as_absent(tmp_path, quadrants):
    quadrants.save(tmp_path / "a.jpg", exif=exif_of(9, "Apple", "iPhone\n", "0000:00:00 00:00:00"))
    decoded = decode(tmp_path / "a.jpg", 1024)
    assert (decoded.orientation, decoded.taken, decoded.camera) == (1, None, "Apple iPhone")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF", "HEIF"])
def test_broken_exif_does_not_lose_the_picture(tmp_path, quadrants, format):
    file = tmp_path / "photo"
    quadrants.save(file, format, exif=exif_of())
    intact, digest = file.read_bytes(), decode(file, 1024).pixel_digest
    start, chance = intact.index(b"MM\0*"), random.Random(0)
    for _ in range(60):
        damaged = bytearray(intact)
        for offset in chance.sample(range(120), 6):
            damaged[start + offset] = chance.randrange(256)
        file.write_bytes(damaged)
        assert decode(file, 1024).pixel_digest == digest


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("directory", [ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo])
@pytest.mark.parametrize("relabelled", [ExifTags.IFD.Exif, ExifTags.IFD.Interop])
def test_a_tiff_with_a_stray_exif_pointer_opens(tmp_path, quadrants, directory, relabelled):
    file = tmp_path / "scan.tif"
    quadrants.save(file, exif=exif_of())
    data = bytearray(file.read_bytes())
    entry = data.index(directory.to_bytes(2, "little") + b"\4\0\1\0\0\0")
    data[entry : entry + 2] = relabelled.to_bytes(2, "little")
    data[entry + 8 : entry + 12] = b"\xff\xff\xff\x7f"
    file.write_bytes(data)
    assert np.array_equal(decode(file, 1024).image, quadrants)
