"""The database: a connection, its migrations, and one file of queries for each kind of row."""

from afterwit.store.database import NO_LIMIT, Row, Store, encoded, new_id, open_store

__all__ = ["NO_LIMIT", "Row", "Store", "encoded", "new_id", "open_store"]
