"""URLs as such. Nothing here knows a platform; `socialrec.platforms.links` does."""

from socialrec.urls.url import MAX_URL_LENGTH, Url, resolve

__all__ = ["MAX_URL_LENGTH", "Url", "resolve"]
