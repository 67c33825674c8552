"""The built-in MongoDB, for when no server is named. Start at `mongo` under trio, or at `server` without."""
