"""Login pages and redirectors, which carry the real link in their query."""

from socialrec.urls.typed import urls_in_value
from socialrec.urls.url import Url, resolve


def wrapped_url(url: Url, *names: str) -> str | None:
    """The URL in the first of these parameters that holds one. A path is one on the wrapper's own host."""
    for name in names:
        value = url.param(name)
        if value and value.startswith("/"):
            value = resolve(url.text, value)
        if value and (found := urls_in_value(value, has_plain_paths=lambda _: False)):
            return found[0].text
    return None
