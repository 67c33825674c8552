"""MongoDB: replies, observations, changes, the six public collections and the working state."""

from socialrec.store.database import Database
from socialrec.store.opening import open_database

__all__ = ["Database", "open_database"]
