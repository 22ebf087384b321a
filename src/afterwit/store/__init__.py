"""The database: a connection, its migrations, and one file of queries for each kind of row."""

from afterwit.store.database import Row, Store, marks, new_id, open_store

__all__ = ["Row", "Store", "marks", "new_id", "open_store"]
