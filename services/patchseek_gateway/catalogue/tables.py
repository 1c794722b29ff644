"""The catalogue's tables. A change here needs a migration."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData()


def _owner(name: str, target: str, primary_key: bool = False) -> Column:
    return Column(
        name, ForeignKey(target, ondelete="CASCADE"), primary_key=primary_key, nullable=False
    )


# Paths are bytes, since a file name need not be valid text.
collections = Table(
    "collections",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("folder", LargeBinary, nullable=False, unique=True),
    Column("default_index", Integer),
)

# One row per content. `id` starts as the digest's head, and follows a file whose tags are edited.
# The columns from `width` on are filled once a worker has read the image.
images = Table(
    "images",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("upload_name", Text),
    Column("width", Integer),
    Column("height", Integer),
    Column("orientation", Integer),
    Column("pixel_digest", Text, index=True),
    Column("taken", Text),
    Column("camera", Text),
    Column("glimpse", LargeBinary),
)

# A file has either an image, or a `problem` ("skipped" or "failed") and its reason.
# `fresh` and `previous` serve scanning.edits. `folded` is the path as filters compare it.
files = Table(
    "files",
    metadata,
    Column("key", Integer, primary_key=True),
    _owner("collection", "collections.key"),
    Column("path", LargeBinary, nullable=False),
    Column("uploaded", Boolean, nullable=False, default=False),
    Column("folded", Text, nullable=False),
    Column("stamp", Text),
    Column("image", ForeignKey("images.key")),
    Column("problem", Text),
    Column("reason", Text),
    Column("fresh", Boolean, nullable=False, default=False),
    Column("previous", ForeignKey("images.key")),
    UniqueConstraint("collection", "path", "uploaded"),
    Index("files_by_image", "image", "collection"),
    Index("files_fresh", "image", sqlite_where=text("fresh = 1")),
)

indexes = Table(
    "indexes",
    metadata,
    Column("key", Integer, primary_key=True),
    _owner("collection", "collections.key"),
    Column("generator", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("metric", Text, nullable=False),
    Column("shape", Text),
    Column("rows", Integer, nullable=False, default=0),
    UniqueConstraint("collection", "fingerprint"),
    sqlite_autoincrement=True,
)

# The ledger. `state` is "queued", "stored" or "failed". A stored entry keeps its row for good:
# when its last file goes it stays as a tombstone, with `present` false.
entries = Table(
    "entries",
    metadata,
    _owner("index", "indexes.key", primary_key=True),
    Column("image", ForeignKey("images.key"), primary_key=True),
    Column("state", Text, nullable=False, default="queued"),
    Column("present", Boolean, nullable=False, default=True),
    Column("row", Integer),
    Column("reason", Text),
    Index("entries_by_row", "index", "row", unique=True),
    Index("entries_by_state", "index", "state", "present", "image"),
    sqlite_with_rowid=False,
)

shards = Table(
    "shards",
    metadata,
    _owner("index", "indexes.key", primary_key=True),
    Column("first_row", Integer, primary_key=True),
    Column("rows", Integer, nullable=False),
    Column("blob", Text, nullable=False),
)

# `full_rows` is the index's size when the learner last prepared it from nothing.
preparations = Table(
    "preparations",
    metadata,
    _owner("index", "indexes.key", primary_key=True),
    Column("learner", Text, primary_key=True),
    Column("rows", Integer, nullable=False),
    Column("full_rows", Integer, nullable=False),
    Column("blob", Text, nullable=False),
    Column("made", Float, nullable=False),
)

# Bags that no index holds: of query uploads, and of drawn boxes (`box` is "" for none).
loose_bags = Table(
    "loose_bags",
    metadata,
    Column("fingerprint", Text, primary_key=True),
    Column("image", ForeignKey("images.key"), primary_key=True),
    Column("box", Text, primary_key=True),
    Column("blob", Text, nullable=False),
    Column("position", Integer, nullable=False),
)

# `content` is the concept's file, and `summary` what a list shows of it.
# A deleted concept stays, unlisted, for as long as a session uses it.
concepts = Table(
    "concepts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("listed", Boolean, nullable=False, default=True),
    Column("created", Float, nullable=False),
    Column("summary", JSON, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# A session names its generator and not an index, so it outlives any index.
sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("collection", ForeignKey("collections.key"), nullable=False),
    Column("generator", Text, nullable=False),
    Column("generator_options", JSON, nullable=False),
    Column("learner", Text, nullable=False),
    Column("learner_options", JSON, nullable=False),
    Column("created", Float, nullable=False),
    Column("updated", Float, nullable=False),
    Column("concept", ForeignKey("concepts.id")),
)

marks = Table(
    "marks",
    metadata,
    _owner("session", "sessions.id", primary_key=True),
    Column("is_example", Boolean, primary_key=True),
    Column("image", ForeignKey("images.key"), primary_key=True, index=True),
    Column("label", Text, nullable=False),
    Column("boxes", JSON(none_as_null=True)),
    Column("round", Integer, nullable=False),
    Column("position", Integer, nullable=False),
)

# A ranking as it stood when a sample was first drawn from it: `ranked` holds image keys, best
# first, as little-endian 32-bit integers. `batches` lists the ranks drawn, request by request.
samples = Table(
    "samples",
    metadata,
    _owner("session", "sessions.id", primary_key=True),
    Column("created", Float, nullable=False),
    Column("filters", JSON, nullable=False),
    Column("batches", JSON, nullable=False),
    Column("ranked", LargeBinary, nullable=False),
)
