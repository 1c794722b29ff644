"""Lists a folder's files without reading them, and reads the ones that are new."""

from __future__ import annotations

import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field

from patchseek.sniffing import HEAD_BYTES, verdict
from patchseek.stamps import stamp_of
from patchseek_gateway.catalogue.database import CATALOGUE_FILE
from patchseek_gateway.catalogue.ledger import FoundFile
from patchseek_gateway.catalogue.paths import shown
from patchseek_gateway.originals import is_within

# What file managers, NAS boxes and version control leave among photos, in lower case.
LITTER = frozenset(
    b"""@eadir .thumbnails thumbs.db ehthumbs.db desktop.ini .ds_store __macosx .appledouble
    .@__thumb @recycle #recycle $recycle.bin #snapshot .snapshot .snapshots .zfs lost+found .trash
    .trashes .spotlight-v100 .fseventsd .git .svn .ipynb_checkpoints .stversions""".split()
) | {b"system volume information"}
OUTSIDE = "a link that leads out of the folder; allow its target with --root"


def is_litter(name: bytes) -> bool:
    return name.lower() in LITTER or name.startswith((b"._", b".Trash-"))


@dataclass
class Walk:
    """Iterating gives each file's path and stamp, or a FoundFile if it has a problem already.

    `avoid` are Patchseek's own folders. `unlisted` collects the folders that could not be opened.
    """

    folder: bytes
    roots: list[bytes]
    avoid: list[bytes]
    unlisted: list[bytes] = field(default_factory=list)

    def __iter__(self) -> Iterator[tuple[bytes, str] | FoundFile]:
        pending, visited = [(b"", self.folder)], set()
        while pending:
            prefix, real = pending.pop()
            if real in visited or real in self.avoid:
                continue
            visited.add(real)
            try:
                with os.scandir(real) as listing:
                    children = [child for child in listing if not is_litter(child.name)]
            except OSError as error:
                if not prefix:
                    raise
                self.unlisted.append(prefix)
                yield _failed(prefix, error)
                continue
            if prefix and _is_data_folder(children):
                continue
            for child in sorted(children, key=lambda child: child.name):
                yield from self._visit(child, prefix + child.name, pending)

    def _visit(
        self, child: os.DirEntry[bytes], path: bytes, pending: list[tuple[bytes, bytes]]
    ) -> Iterator[tuple[bytes, str] | FoundFile]:
        is_link = child.is_symlink()
        real = os.path.realpath(child.path) if is_link else child.path
        if is_link and (
            not is_within(real, [self.folder, *self.roots]) or is_within(real, self.avoid)
        ):
            yield FoundFile(path, None, problem="skipped", reason=OUTSIDE)
            return
        try:
            status = child.stat()
        except OSError as error:
            # What lay behind a link to an unplugged drive is not known to be gone.
            self.unlisted.append(path + b"/")
            yield _failed(path, error)
            return
        if stat.S_ISREG(status.st_mode):
            yield path, stamp_of(status)
        elif not stat.S_ISDIR(status.st_mode):
            yield FoundFile(path, None, problem="skipped", reason="not a regular file")
        elif not (is_link and is_within(real, [self.folder])):
            # A linked folder inside the collection is reached under its own name.
            pending.append((path + b"/", real))


def _is_data_folder(children: list[os.DirEntry[bytes]]) -> bool:
    return {CATALOGUE_FILE.encode(), b"store"} <= {child.name for child in children}


def _failed(path: bytes, error: OSError) -> FoundFile:
    return FoundFile(path, None, problem="failed", reason=f"cannot be read: {error.strerror}")


def examine(folder: bytes, path: bytes, stamp: str | None) -> FoundFile:
    """Hash a file if it looks like an image, whatever its name says."""
    try:
        with open(folder + b"/" + path, "rb", buffering=0) as file:  # noqa: PTH123
            head = file.read(HEAD_BYTES)
            if problem := verdict(shown(path), head):
                return FoundFile(path, stamp, problem=problem[0], reason=problem[1])
            digest = hashlib.sha256(head)
            while block := file.read(1 << 20):
                digest.update(block)
            return FoundFile(path, stamp, digest.hexdigest())
    except OSError as error:
        return _failed(path, error)
