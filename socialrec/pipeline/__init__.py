"""intake -> passes -> URL-lock actor -> provider pools -> writer actor. See docs/architecture.md."""
