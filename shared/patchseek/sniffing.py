"""Tells from a file's first bytes whether it is worth decoding. Imports nothing heavy."""

from __future__ import annotations

import re
import struct
from typing import Literal

HEAD_BYTES = 4096

Verdict = tuple[Literal["skipped", "failed"], str]

RAW = "camera raw files are not read"
VIDEO = "video is not read"
TIFF_SIGNATURES = (b"II*\0", b"MM\0*")

_READABLE = re.compile(
    rb"""\xff\xd8\xff | \x89PNG\r\n | GIF8[79]a | RIFF....WEBP
    | II[*+]\x00 | MM\x00[*+]
    | BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00
    | P[1-6]\s+[\d\#]
    | \x00\x00\x00\x0cjP\x20\x20 | \xff\x4f\xff\x51
    | ....ftyp(?:avi[fs]|hei[cxms]|hev[cxms]|m[is]f1)""",
    re.DOTALL | re.VERBOSE,
)
# The first match counts: Canon's raw files and audio share their container with video.
_UNREAD_KINDS = [
    (re.compile(signature, re.DOTALL), reason)
    for signature, reason in [
        (rb"IIR[OS]|MMOR|IIU\x00|FUJIFILMCCD-RAW|FOVb|\x00MRM|II....HEAPCCDR|....ftypcrx", RAW),
        (rb"....ftypM4[AB]|ID3|fLaC|RIFF....WAVE", "audio is not read"),
        (rb"....(?:ftyp|moov|mdat)|RIFF....AVI|\x1aE\xdf\xa3|FLV\x01|0&\xb2u", VIDEO),
        (rb"\x00\x00\x01[\xba\xb3]|(?:....)?G(?:.{187}G.{187}|.{191}G.{191})G", VIDEO),
        (rb"%PDF", "PDF documents are not read"),
        (rb"%!PS|\xc5\xd0\xd3\xc6", "PostScript is not read"),
        (rb"8BPS", "Photoshop documents are not read"),
        (rb"\xff\x0a|\x00\x00\x00\x0cJXL ", "JPEG XL is not read"),
    ]
]
_IMAGE_EXTENSION = re.compile(
    r"\.(?:jpe?g|jpe|jfif|mpo|a?png|gif|webp|avif|hei[cf]|hif|bmp|tiff?|p[bgpn]m|jp2|j2k)\Z", re.I
)
_RAW_EXTENSION = re.compile(
    r"\.(?:3fr|arw|cr[23w]|dcr|dng|erf|fff|iiq|kdc|mef|mos|nef|nrw|orf|pef|raf|rw[2l]|sr[2fw])\Z",
    re.I,
)

_PHOTOMETRIC, _COMPRESSION, _MAKE, _SUBFILE_TYPE, _SUB_IMAGES = 262, 259, 271, 254, 330
_DNG_VERSION, _DNG_PRIVATE_DATA = 50706, 50740
_SENSOR_PHOTOMETRICS = (32803, 34892)
_SENSOR_COMPRESSIONS = (32767, 34713, 65535)  # Sony, Nikon, Pentax


def verdict(name: str, head: bytes) -> Verdict | None:
    """Why a file will not be indexed, given its first HEAD_BYTES. None if it may be an image.

    The content decides. The name only separates a broken image from a file of another kind,
    and backs up the test for raw files, many of which are also valid TIFFs.
    """
    if not head:
        return "failed", "the file is empty"
    if head.startswith(TIFF_SIGNATURES) and (_RAW_EXTENSION.search(name) or _is_raw_tiff(head)):
        return "skipped", RAW
    if _READABLE.match(head):
        return None
    for signature, reason in _UNREAD_KINDS:
        if signature.match(head):
            return "skipped", reason
    if _IMAGE_EXTENSION.search(name):
        return "failed", "it is named like an image but is not one"
    if _RAW_EXTENSION.search(name):
        return "skipped", RAW
    return "skipped", "it is not an image of a kind that Patchseek reads"


def _is_raw_tiff(head: bytes) -> bool:
    if head[8:11] == b"CR\x02":
        return True
    tags = _first_tiff_directory(head)
    # Nikon and others put a thumbnail first and the sensor's data in a sub-image.
    thumbnail_first = tags.get(_SUBFILE_TYPE) == 1 and _SUB_IMAGES in tags and _MAKE in tags
    return (
        thumbnail_first
        or _DNG_VERSION in tags
        or _DNG_PRIVATE_DATA in tags
        or tags.get(_PHOTOMETRIC) in _SENSOR_PHOTOMETRICS
        or tags.get(_COMPRESSION) in _SENSOR_COMPRESSIONS
    )


def _first_tiff_directory(head: bytes) -> dict[int, int]:
    """Each tag with its first value or offset, as far as the directory lies within `head`."""
    order = "<" if head.startswith(b"II") else ">"
    tags = {}
    try:
        (start,) = struct.unpack_from(order + "I", head, 4)
        (count,) = struct.unpack_from(order + "H", head, start)
        for entry in range(start + 2, start + 2 + 12 * count, 12):
            tag, kind = struct.unpack_from(order + "HH", head, entry)
            (tags[tag],) = struct.unpack_from(order + ("H" if kind == 3 else "I"), head, entry + 8)
    except struct.error:
        pass
    return tags
