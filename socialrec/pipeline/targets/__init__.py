"""The URL-lock actor, which decides for each target: reuse, wait or look up."""
