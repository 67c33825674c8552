"""The links in a token's description."""

import re

import attrs

from socialrec.inputs.limits import MAX_DESCRIPTION, MAX_LINKS
from socialrec.inputs.links import DESCRIPTION, FieldText
from socialrec.inputs.tools import is_tool
from socialrec.model import TokenRow
from socialrec.platforms.links import classify_raw, urls_in_text
from socialrec.urls.url import parse

_LABEL = r"\b(?:web|website|site|homepage|visit|visit us at)\W{1,4}"
# Prose glues a link to its label, as in `TG:t.me/frog` and `[chat](t.me/frog)`.
_GLUE = re.compile(r"(?<![^\s|])([^\s/.:]{1,20}:)(?=[\w-]+\.)|(\]\()")
_EMOJI = re.compile("[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff]")


def with_description_links(row: TokenRow) -> TokenRow:
    """The row with the links of its description after the others.

    One whose links are None stays so, or no upstream would be asked. Call this again once it has answered.
    """
    if row.links is None or not row.description:
        return row
    links = links_with_description(row.links, row.description)
    return row if links == row.links else attrs.evolve(row, links=links)


def links_with_description(links: tuple[FieldText, ...], description: str) -> tuple[FieldText, ...]:
    if "." not in description:
        return links
    text = _GLUE.sub(r"\1\2 ", _EMOJI.sub(" ", description[:MAX_DESCRIPTION].replace("&amp;", "&")))
    seen = {raw for _, raw in links}
    found = [
        (DESCRIPTION, url) for url in dict.fromkeys(urls_in_text(text)) if url not in seen and _is_meant(url, text)
    ]
    return (*links, *found[: max(0, MAX_LINKS - len(links))])


def _is_meant(written: str, text: str) -> bool:
    """A bare name such as `pump.fun` or `Amazon.com` is only a mention, and `moon.buy` a missing space."""
    link = classify_raw(written)
    if link is None or (url := parse(link.url)) is None:
        return False
    is_home = url.path == "/" and not url.query
    is_known = is_tool(url.host) or link.kind == "unsupported"
    if is_home and is_known:
        return False
    bare = written.partition("://")[2]
    if written.lower() in text.lower() or bare.lower().startswith("www."):
        return True
    if is_home:
        return re.search(_LABEL + re.escape(bare), text, re.IGNORECASE) is not None
    return not is_tool(url.host) or len(url.path) > 32  # `pump.fun/raydium` names two tools.
