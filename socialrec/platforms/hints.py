"""One name for what a URL names, however it is spelled."""

from collections.abc import Iterable

from socialrec.platforms.links import classify


def target_ids(urls: Iterable[str]) -> list[str]:
    """They are stored on a token as hints, by which `who` finds it. A URL that names nothing has none."""
    links = map(classify, urls)
    return [link.target.id if link.target else f"{link.kind}:{link.key}" for link in links if link.target or link.key]
