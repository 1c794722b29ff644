import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from patchseek import reading
from patchseek.errors import UnreadableImageError
from patchseek.opening import FORMATS
from patchseek.reading import decode, read_picture
from patchseek.sniffing import HEAD_BYTES, RAW, VIDEO, verdict


def reason_for(file):
    with pytest.raises(UnreadableImageError) as refusal:
        decode(file, 1024)
    assert str(file.parent) not in str(refusal.value)
    return str(refusal.value)


def blank_png(width, height):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    rows = bytes(min(height, 10_001) * (1 + -(-width // 8)))
    return (
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")
    )


def tiff_head(tags, order="<"):
    start = struct.pack(order + "2sHIH", b"II" if order == "<" else b"MM", 42, 8, len(tags))
    return start + b"".join(struct.pack(order + "HHIHxx", tag, 3, 1, tags[tag]) for tag in tags)


@pytest.mark.parametrize("format", FORMATS)
def test_the_name_does_not_matter(tmp_path, quadrants, format):
    for name in "photo", "photo.JPG", "photo.txt":
        quadrants.save(tmp_path / name, format)
        assert (
            np.abs(read_picture(tmp_path / name, 96).pixels - np.array(quadrants, int)).mean() < 6
        )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", FORMATS)
def test_a_truncated_file_is_refused(tmp_path, format):
    file = tmp_path / "photo"
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)).save(
        file, format
    )
    whole = file.read_bytes()
    for length in 20, len(whole) // 2, len(whole) * 9 // 10:
        file.write_bytes(whole[:length])
        assert reason_for(file) == "the file is truncated or damaged"


def test_files_that_hold_no_picture_get_a_reason(tmp_path, quadrants):
    (tmp_path / "empty.jpg").touch()
    quadrants.save(tmp_path / "drawing.jpg", "EPS")
    assert reason_for(tmp_path / "empty.jpg") == "the file is empty"
    assert reason_for(tmp_path / "drawing.jpg") == "PostScript is not read"
    assert "no such file" in reason_for(tmp_path / "gone.jpg")


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "MPO", "AVIF"])
def test_the_first_of_several_frames_is_read(tmp_path, quadrants, format):
    black = Image.new("RGB", quadrants.size)
    quadrants.save(tmp_path / "a", format, save_all=True, append_images=[black])
    assert np.abs(read_picture(tmp_path / "a", 96).pixels - np.array(quadrants, int)).mean() < 6


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(20_000, 10_001), (60_000, 60_000)])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, size):
    (tmp_path / "a.png").write_bytes(blank_png(*size)[:60])
    assert "more than 200 megapixels" in reason_for(tmp_path / "a.png")


def test_an_image_at_the_pixel_limit_opens(tmp_path):
    (tmp_path / "a.png").write_bytes(blank_png(20_000, 10_000))
    picture = read_picture(tmp_path / "a.png", 1024)
    assert (picture.full_size, picture.pixels.shape) == ((20_000, 10_000), (512, 1024, 3))


@pytest.mark.parametrize(
    ("size", "decoded_size", "picture_shape"),
    [
        ((4000, 3000), (1000, 750), (768, 1024, 3)),
        ((3, 9000), (1, 1125), (1024, 1, 3)),
        ((1, 1), (1, 1), (1, 1, 3)),
    ],
)
def test_a_jpeg_is_decoded_near_the_size_asked_for(tmp_path, size, decoded_size, picture_shape):
    Image.new("L", size).save(tmp_path / "a.jpg")
    decoded = decode(tmp_path / "a.jpg", 1024)
    assert (decoded.full_size, decoded.image.size) == (size, decoded_size)
    assert read_picture(tmp_path / "a.jpg", 1024).pixels.shape == picture_shape


def test_strips_leave_no_seams(tmp_path, monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (101, 67, 4), np.uint8)
    Image.fromarray(noise).save(tmp_path / "a.png")
    whole = decode(tmp_path / "a.png", 30)
    monkeypatch.setattr(reading, "STRIP_PIXELS", 500)
    assert decode(tmp_path / "a.png", 30) == whole


@pytest.mark.parametrize(
    ("name", "head", "reason"),
    [
        ("a", b"II*\0\x10\0\0\0CR\2\0", RAW),
        ("a.jpg", b"\0\0\0\x18ftypcrx ", RAW),
        ("a", b"FUJIFILMCCD-RAW ", RAW),
        ("a.NEF", tiff_head({}), RAW),
        ("a.tif", tiff_head({50706: 1}), RAW),
        ("a.tif", tiff_head({262: 32803}, ">"), RAW),
        ("a", tiff_head({254: 1, 271: 0, 330: 900}), RAW),
        ("a.jpg", b"\0\0\0\x14ftypqt  ", VIDEO),
        ("a.mkv", b"\x1aE\xdf\xa3", VIDEO),
        ("a.mts", (b"\0\0\0\0G" + bytes(187)) * 3, VIDEO),
        ("a.pdf", b"%PDF-1.7", "PDF documents are not read"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_kinds_that_are_not_read_are_skipped(name, head, reason):
    assert verdict(name, head[:HEAD_BYTES]) == ("skipped", reason)


@pytest.mark.parametrize("text", [b"<html>Not found", b"BMW service notes, 2024", b"P1 is urgent"])
def test_text_fails_only_under_an_image_name(text):
    assert verdict("notes.txt", text)[0] == "skipped"
    assert verdict("notes.JPEG", text)[0] == "failed"


def test_sniffing_imports_nothing_heavy():
    check = "import sys, patchseek.sniffing; assert not {'numpy', 'PIL'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
