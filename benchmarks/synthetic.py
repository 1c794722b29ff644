"""Makes a large, indexed collection in seconds: `python -m benchmarks.synthetic --images 50000`.

Each image is a hard link to one of a few hundred real files. Its bag is that file's real bag,
moved part of the way towards two others, so the collection varies as real features do.
"""

import hashlib
import os
import shutil
import uuid
from dataclasses import replace

import numpy as np
from sqlalchemy import update

from benchmarks import inputs
from patchseek.bags import BagSet
from patchseek.blobs import map_bags, write_bags
from patchseek.contract import check_bag, shape_of
from patchseek.reading import decode, read_picture
from patchseek.registry import Registry
from patchseek.stamps import stamp_of
from patchseek.store import FolderStore, preview_key
from patchseek_gateway import library
from patchseek_gateway.catalogue import tables
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.ledger import ID_LENGTH
from patchseek_gateway.catalogue.paths import folded
from patchseek_gateway.indexing.merging import LARGEST_SHARD
from patchseek_segmentation.previews import PREVIEW_SIZE, write_previews

MIXED_AT_ONCE = 256
LARGEST_SHARE = 0.35


def add_options(parser):
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--real", type=int, default=500, help="how many real bags to start from")
    parser.add_argument("--detail", default="standard")
    return parser


def real_bags(work, generator, files):
    store, key = FolderStore(work), f"real/{generator.fingerprint()}-{len(files)}"
    if not store.has(key):
        generator.fetch()
        pictures = (read_picture(file, generator.working_size) for file in files)
        write_bags(store, key, BagSet.of([check_bag(generator.generate(p)) for p in pictures]))
    return map_bags(store, key)


def perturbed(real, origins, rng):
    """The bags `origins` of `real`, each with a random share of two other bags added."""
    regions, wholes = (np.float32(vectors) for vectors in (real.instances, real.whole))
    centred = regions - regions.mean(0), wholes - wholes.mean(0)
    parts = []
    for start in range(0, len(origins), MIXED_AT_ONCE):
        bags = replace(real, instances=regions).take(origins[start : start + MIXED_AT_ONCE])
        counts = np.diff(bags.offsets)
        within = np.arange(len(bags.instances)) - np.repeat(bags.offsets[:-1], counts)
        for _ in range(2):
            others = rng.integers(len(real), size=len(bags))
            shares = LARGEST_SHARE * rng.random((len(bags), 1), np.float32)
            partners = (np.repeat(real.offsets[others], counts) + within) % len(regions)
            bags.instances[:] += np.repeat(shares, counts, axis=0) * centred[0][partners]
            bags.whole[:] += shares * centred[1][others]
        parts.append(replace(bags, instances=bags.instances.astype(real.instances.dtype)))
    return BagSet.join(parts)


def digest_of_row(row):
    return hashlib.sha256(str(row).encode()).hexdigest()


def row_of(image):
    """The index row of an image as the API describes it."""
    return int(image["name"].partition(".")[0])


def build(arguments, previews=False):
    """The image folder and its data folder. The learner has yet to prepare a new one."""
    generator = Registry().generator("dino", {"detail": arguments.detail})
    name = f"synthetic-{arguments.images}-{generator.fingerprint()[:8]}{'-previews' * previews}"
    home = arguments.keep / name
    with inputs.unless_made(home) as is_missing:
        if is_missing:
            sources = inputs.labelled_files(arguments.sets)[: arguments.real]
            real = real_bags(arguments.keep, generator, [file for file, _ in sources])
            paths = _link_files(home, sources, arguments.images)
            decoded = (decode(file, PREVIEW_SIZE) for file, _ in sources)
            sizes = [_note_image(home, k, image, previews) for k, image in enumerate(decoded)]
            _fill_catalogue(home, generator, real, paths, sizes)
            if previews:
                _link_previews(FolderStore(home / "data" / "store"), len(sources), len(paths))
    return home / "images", home / "data"


def _link_files(home, sources, count):
    paths = [f"{sources[row % len(sources)][1]}/{row}.jpg" for row in range(count)]
    for path, (file, label) in zip(paths, sources, strict=False):
        (home / "images" / label).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, home / "images" / path)
    for row in range(len(sources), count):
        os.link(f"{home}/images/{paths[row % len(sources)]}", f"{home}/images/{paths[row]}")
    return paths


def _note_image(home, row, decoded, previews):
    if previews:
        write_previews(FolderStore(home / "data" / "store"), digest_of_row(row), decoded.image)
    return decoded.full_size


def _link_previews(store, real_count, count):
    for row in range(real_count, count):
        for size in ("thumbnail", "preview"):
            link = store.root / preview_key(digest_of_row(row), size)
            link.parent.mkdir(exist_ok=True)
            link.hardlink_to(store.root / preview_key(digest_of_row(row % real_count), size))


def _fill_catalogue(home, generator, real, paths, sizes):
    (home / "data").mkdir(exist_ok=True)
    database, store = Database(home / "data"), FolderStore(home / "data" / "store")
    stamps = [stamp_of((home / "images" / path).stat()) for path in paths[: len(real)]]
    with database.writing() as connection:
        connection.exec_driver_sql("PRAGMA cache_size = -1000000")
        collection = library.adopt_folder(connection, os.fsencode(home / "images"))
        index = library.ensure_index(connection, collection, generator, default=True)
        for first in range(0, len(paths), LARGEST_SHARD):
            rows = range(first, min(first + LARGEST_SHARD, len(paths)))
            blob, rng = f"bags/{uuid.uuid4().hex}", np.random.default_rng(first)
            write_bags(store, blob, perturbed(real, np.array(rows) % len(real), rng))
            shard = {"index": index, "first_row": first, "rows": len(rows), "blob": blob}
            connection.execute(tables.shards.insert(), shard)
            images = [_image(row, *sizes[row % len(real)]) for row in rows]
            connection.execute(tables.images.insert(), images)
            files = [_file(row, paths[row], stamps[row % len(real)]) for row in rows]
            connection.execute(tables.files.insert().values(collection=collection.key), files)
            entries = [{"image": row + 1, "row": row} for row in rows]
            connection.execute(tables.entries.insert().values(index=index, state="stored"), entries)
        connection.execute(update(tables.indexes).values(rows=len(paths), shape=shape_of(real[0])))
    database.engine.dispose()


def _image(row, width, height):
    digest = digest_of_row(row)
    names = {"key": row + 1, "id": digest[:ID_LENGTH], "digest": digest, "pixel_digest": digest}
    return names | {"width": width, "height": height, "orientation": 1}


def _file(row, path, stamp):
    return {"image": row + 1, "path": path.encode(), "folded": folded(path), "stamp": stamp}


def main():
    parser = add_options(inputs.parser_for(__doc__))
    parser.add_argument("--previews", action="store_true", help="give every image its thumbnail")
    arguments = parser.parse_args()
    folder, data = build(arguments, arguments.previews)
    print(f"patchseek serve {folder} --data {data} --detail {arguments.detail}")


if __name__ == "__main__":
    main()
