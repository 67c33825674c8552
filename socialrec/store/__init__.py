"""MongoDB: replies, observations, changes, the six public collections and the working state."""

lazy from socialrec.store.database import Database
lazy from socialrec.store.opening import open_database

__all__ = ["Database", "open_database"]
