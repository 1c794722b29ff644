"""The JPEG copies that the page shows. They carry no metadata."""

from PIL import Image

from patchseek.picture import shrink
from patchseek.store import Store, preview_key

PREVIEW_SIZE, THUMBNAIL_SIZE = 1024, 384


def write_previews(store: Store, digest: str, image: Image.Image) -> None:
    for name, size in (("preview", PREVIEW_SIZE), ("thumbnail", THUMBNAIL_SIZE)):
        image = shrink(image, size)
        with store.writing(preview_key(digest, name)) as path:
            image.save(path, "JPEG", quality=82, comment=b"")
