"""An index's raw bags, read in the gateway for concepts and exports."""

from __future__ import annotations

from sqlalchemy import Connection, Row, select

from patchseek.blobs import map_bags
from patchseek.index import Index
from patchseek.store import Store
from patchseek_gateway.catalogue.tables import shards


def stored_bags(connection: Connection, store: Store, index: Row) -> Index:
    """Mapped and not read, so it costs no memory, and outlives a merge of its shards."""
    blobs = select(shards.c.blob).where(shards.c["index"] == index.key).order_by(shards.c.first_row)
    return Index([map_bags(store, blob) for blob in connection.scalars(blobs).all()], index.metric)
