"""Reads the two public pages of a Telegram name: the feed of a channel, and the card of anything."""

import re
from decimal import Decimal

from selectolax.lexbor import LexborNode

from socialrec.model import Document, Result, Row, Status
from socialrec.platforms import markup, rows
from socialrec.platforms.replies import NOT_FOUND
from socialrec.platforms.telegram.portals import Button, guard_of
from socialrec.platforms.telegram.urls import NAME

MAX_POSTS = 20
MAX_POST_TEXT = 4096
"""Telegram's own limit, so an address at the end of a post is kept."""
MAX_POSTS_TEXT = 16_000
MAX_LINKS = 50

_MOST_BYTES_A_CHARACTER = 4
_OPENS_POST = re.compile(r'(?=<div class="tgme_widget_message_wrap[ "])')
_EMOJI_MARKUP = re.compile(r"</?(?:tg-emoji|i|b)(?:\s[^<>]{0,400})?>")
_COUNT = re.compile(r"(no|\d{1,15}(?:\.\d{1,3})?)([KM]?)([a-z]*)")
_FACTORS = {"": 1, "K": 10**3, "M": 10**6}
_METRICS = {
    "subscriber": "members",
    "member": "members",
    "online": "online",
    "monthlyuser": "monthly_users",
    "photo": "photos",
    "video": "videos",
    "file": "files",
    "link": "links",
}


def read_page(name: str, html: str) -> Result | None:
    """None means that the page is neither a feed nor a card, which says nothing about the name."""
    tree = markup.parse(_within_limit(html.replace("<br/>", "\n").replace("<br>", "\n"))).tree
    if info := tree.css_first(".tgme_channel_info"):
        row = _feed(name, info, tree.css(".tgme_widget_message[data-post]"))
    elif card := tree.css_first(".tgme_page"):
        if not card.css_first(".tgme_page_title"):
            if "you can view posts by" in _text(card, ".tgme_page_description"):
                return Result(Status.BLOCKED, "hidden_from_web")
            if card.css_first(".tgme_page_icon"):
                return NOT_FOUND
        row = _card(name, card)
    else:
        return None
    return Result(Status.OK, rows=(row,)) if row else None


def _within_limit(html: str) -> str:
    """A feed lists its oldest post first, so the parser's own cut would lose the newest. This drops the oldest."""
    if len(html) * _MOST_BYTES_A_CHARACTER <= markup.MAX_MARKUP:
        return html
    # A picture stands for each emoji, and is most of a large feed.
    head, *posts = _OPENS_POST.split(_EMOJI_MARKUP.sub("", html))
    room, kept = markup.MAX_MARKUP - len(head.encode(errors="replace")), list[str]()
    for post in reversed(posts):
        room -= len(post.encode(errors="replace"))
        if room < 0 and kept:
            break
        kept.append(post)
    return head + "".join(reversed(kept))


def _feed(name: str, info: LexborNode, messages: list[LexborNode]) -> Row | None:
    title = _text(info, ".tgme_channel_info_header_title")
    if not title:
        return None
    description, links = _rich_text(info, ".tgme_channel_info_description")
    counters = [counter.text() for counter in info.css(".tgme_channel_info_counter")]
    posts: list[Document] = []
    buttons: list[Button] = []
    room = MAX_POSTS_TEXT
    for message in messages[::-1][:MAX_POSTS]:
        # The text of a post that this one replies to has the same class.
        text, text_links = _rich_text(message, ".tgme_widget_message_text:not(.js-message_reply_text)")
        own_buttons = [
            Button(button.text(), button.attrs.sget("href"), text)
            for button in message.css(".tgme_widget_message_inline_button[href]")[:MAX_LINKS]
        ]
        links += [*text_links, *(button.url for button in own_buttons)]
        buttons += own_buttons
        kept = text[: min(room, MAX_POST_TEXT)]
        room -= len(kept)
        posts.append(
            {
                "id": rows.count(message.attrs.sget("data-post").rpartition("/")[2]),
                "published_at": rows.when(_attribute(message, "time[datetime]", "datetime")),
                "views": _count(_text(message, ".tgme_widget_message_views"))[0],
                "text": kept,
            }
        )
    guard = guard_of(buttons, len(messages))
    return rows.venue(
        NAME,
        name,
        "portal" if guard else "channel",
        url=f"https://t.me/{name}",
        title=title,
        description=description,
        outbound_urls=list(dict.fromkeys(links))[:MAX_LINKS],
        metrics=_metrics(counters),
        data={
            "verified": info.css_first(".verified-icon") is not None,
            "avatar_url": _attribute(info, ".tgme_page_photo_image img", "src"),
            "rounded_counts": True,
            "posts": posts,
            **(guard or {}),
        },
    )


def _card(name: str, card: LexborNode) -> Row | None:
    title = _text(card, ".tgme_page_title > span") or _text(card, ".tgme_page_title")
    extras = ",".join(extra.text().strip() for extra in card.css(".tgme_page_extra"))
    action = _text(card, ".tgme_action_button_new")
    description, links = _rich_text(card, ".tgme_page_description")
    metrics = _metrics(extras.split(","))
    verified = card.css_first(".verified-icon") is not None
    avatar = _attribute(card, "img.tgme_page_photo_image", "src")
    if "members" in metrics:
        return rows.venue(
            NAME,
            name,
            "channel" if "subscriber" in extras else "group",
            url=f"https://t.me/{name}",
            title=title,
            description=description,
            outbound_urls=links[:MAX_LINKS],
            metrics=metrics,
            data={"verified": verified, "avatar_url": avatar, "rounded_counts": False},
        )
    if title and action in ("Start Bot", "Send Message"):
        return rows.account(
            NAME,
            name,
            handle=name,
            name=title,
            bio=description,
            avatar_url=avatar,
            outbound_urls=links[:MAX_LINKS],
            metrics=metrics,
            data={"verified": verified, "bot": action == "Start Bot"},
        )
    return None


def _text(parent: LexborNode, selector: str) -> str:
    node = parent.css_first(selector)
    return node.text().strip() if node else ""


def _attribute(parent: LexborNode, selector: str, name: str) -> str | None:
    node = parent.css_first(selector)
    return node.attrs.get(name) if node else None


def _rich_text(parent: LexborNode, selector: str) -> tuple[str, list[str]]:
    """The text of an element and its links. The relative ones are hashtags."""
    node = parent.css_first(selector)
    if node is None:
        return "", []
    return node.text().strip(), [url for url in markup.hrefs(node) if url.startswith("http")]


def _count(text: str) -> tuple[int | None, str]:
    """The number and the singular unit in `11.3M subscribers`, `97 957 members` or `no members`."""
    found = _COUNT.fullmatch("".join(text.split()))
    if not found:
        return None, ""
    digits, factor, unit = found.groups()
    return 0 if digits == "no" else int(Decimal(digits) * _FACTORS[factor]), unit.removesuffix("s")


def _metrics(texts: list[str]) -> dict[str, int | None]:
    return {_METRICS[unit]: number for number, unit in map(_count, texts) if unit in _METRICS}
