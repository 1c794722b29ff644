"""The JPEG copies that the page shows. They carry no metadata."""

from io import BytesIO

from PIL import Image

from patchseek.picture import shrink
from patchseek.store import Store, preview_key

PREVIEW_SIZE, THUMBNAIL_SIZE = 1024, 384


def write_previews(store: Store, digest: str, image: Image.Image) -> None:
    for name, size in (("preview", PREVIEW_SIZE), ("thumbnail", THUMBNAIL_SIZE)):
        image, jpeg = shrink(image, size, quickly=True), BytesIO()
        image.save(jpeg, "JPEG", quality=82, comment=b"")
        store.put(preview_key(digest, name), jpeg.getvalue())
