"""The live service: a recorder with its consumers, its timer and an HTTP API around it."""
