"""The geometry of a token's picture: the token, its links, and the tokens that share them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import attrs

from socialrec.inspector.rendering import token_path, who_path
from socialrec.platforms import label_of
from socialrec.reports.neighbours import Shared
from socialrec.reports.token import EntryReport, TokenReport
from socialrec.reports.words import shortened

_LINK_HEIGHT, _CHIP_HEIGHT, _GAP, _PADDING = 46, 26, 8, 6
_CHARACTER = 7.3
_SHARES = {
    "post_reused": "same post",
    "author_reused": "same author",
    "author_claimed": "author's profile",
    "account_reused": "same account",
    "handle_reused": "same handle",
    "telegram_reused": "same Telegram",
    "community_reused": "same community",
    "page_reused": "same page",
    "site_reused": "same site",
    "tracker_reused": "same tracker",
    "image_reused": "same image",
}


@attrs.frozen
class _Layout:
    """Each part is (x, width)."""

    name: str
    width: int
    token: tuple[int, int]
    link: tuple[int, int]
    label: tuple[int, int]
    chips: tuple[tuple[int, int], ...]
    stacked: bool
    """Whether the parts go below each other, as in a tree of folders."""


_WIDE = _Layout("wide", 1060, (1, 120), (170, 280), (495, 130), ((628, 118), (752, 118), (876, 118), (996, 63)), False)
_NARROW = _Layout("narrow", 330, (1, 160), (28, 301), (52, 200), ((48, 112), (164, 112), (272, 58)), True)


@attrs.frozen
class Box:
    x: int
    y: float
    width: int
    height: int
    style: str
    lines: Sequence[str]
    title: str
    href: str | None = None


@attrs.define
class Picture:
    name: str
    width: int
    height: float = 0
    boxes: list[Box] = attrs.field(factory=list)
    edges: list[str] = attrs.field(factory=list)


def pictures(token: TokenReport, shared: Sequence[Shared]) -> list[Picture]:
    """One for wide screens and one for narrow ones, since a picture that is only scaled cannot be read."""
    by_entry: dict[str | None, list[Shared]] = defaultdict(list)
    for each in shared:
        by_entry[each.entry_url].append(each)
    if not token.entries and not shared:
        return []
    return [_draw(layout, token, by_entry) for layout in (_WIDE, _NARROW)]


def _draw(layout: _Layout, token: TokenReport, shared: dict[str | None, list[Shared]]) -> Picture:
    picture, links = Picture(layout.name, layout.width), []
    row_height = _CHIP_HEIGHT * (1 + layout.stacked) + _GAP
    y: float = 1 + (_LINK_HEIGHT + _GAP) * layout.stacked
    for entry in (*token.entries, *([None] if token.image else [])):
        rows = shared[entry.url if entry else None]
        rows_height = len(rows) * row_height - _GAP
        if layout.stacked:
            height, link_y, rows_y = _LINK_HEIGHT + _GAP + rows_height, y, y + _LINK_HEIGHT + _GAP
        else:
            height = max(_LINK_HEIGHT, rows_height)
            link_y, rows_y = y + (height - _LINK_HEIGHT) / 2, y + (height - rows_height) / 2
        link = _link(layout, link_y, token, entry)
        links.append(link)
        for place, row in enumerate(rows):
            label, *chips = _row(layout, rows_y + place * row_height, token, entry, row)
            picture.boxes += [label, *chips]
            picture.edges.append(_edge(layout, link, label))
        y += height + 2 * _GAP
    picture.height = y - 2 * _GAP + 1
    top = 1 if layout.stacked else (picture.height - _LINK_HEIGHT) / 2
    root = _box(layout.token, top, "this", [token.symbol or "?", token.address], token.address)
    picture.boxes += [root, *links]
    picture.edges += [_edge(layout, root, link) for link in links]
    return picture


def _box(
    column: tuple[int, int], y: float, style: str, lines: Sequence[str], title: str, href: str | None = None
) -> Box:
    x, width = column
    height = _LINK_HEIGHT if len(lines) > 1 else _CHIP_HEIGHT
    fitting = [shortened(line, int((width - _PADDING) / _CHARACTER)) for line in lines]
    return Box(x, y, width, height, style, fitting, title, href)


def _link(layout: _Layout, y: float, token: TokenReport, entry: EntryReport | None) -> Box:
    if entry is None:
        url, what, style, href = token.image or "", "Image", "ok", "#image"
    else:
        url, style = entry.resolved_url or entry.url, "ok" if entry.objects else "other"
        what = (
            entry.objects[0].label if entry.objects else f"{label_of(entry.platform)}, {entry.status or 'not seen yet'}"
        )
        href = f"#link-{token.entries.index(entry) + 1}"
    return _box(layout.link, y, f"link {style}", [what, url.partition("://")[2].removeprefix("www.")], url, href)


def _row(layout: _Layout, y: float, token: TokenReport, entry: EntryReport | None, shared: Shared) -> list[Box]:
    everyone = who_path(sharers_url(token, entry, shared.name, shared.key))
    boxes = [_box(layout.label, y, "label", [_SHARES[shared.name]], shared.key, everyone)]
    y += _CHIP_HEIGHT * layout.stacked
    shown = shared.first[: len(layout.chips) - 1]
    for column, other in zip(layout.chips, shown, strict=False):
        when = _when(other.launched_at, token.launched_at)
        # Copycats keep the symbol, so the start of the address tells them apart.
        name = f"{shortened(other.symbol or '', 7)} {other.address[:4]}"
        title = f"{other.symbol or ''} {other.address}"
        boxes.append(_box(column, y, f"chip {when}", [name], title, token_path(other.address)))
    if more := shared.others - len(shown):
        boxes.append(_box(layout.chips[-1], y, "chip more", [f"+{more:,}"], f"{more:,} more", everyone))
    return boxes


def sharers_url(token: TokenReport, entry: EntryReport | None, signal: str, subject: str) -> str:
    """What to ask `who` for the tokens behind a signal of reuse."""
    if entry is None:
        return token.image or ""
    if signal == "tracker_reused":
        return subject
    if signal == "site_reused":
        return f"https://{subject.partition(':')[2]}/"
    return subject if signal.startswith("author_") else entry.resolved_url or entry.url


def _when(other: datetime | None, own: datetime | None) -> str:
    return "earlier" if other and own and other < own else "later"


def _edge(layout: _Layout, parent: Box, child: Box) -> str:
    end_x, end_y = child.x, child.y + child.height / 2
    if layout.stacked:
        return f"M{parent.x + 14} {parent.y + parent.height}V{end_y - 8}q0 8 8 8H{end_x}"
    x, y = parent.x + parent.width, parent.y + parent.height / 2
    middle = (x + end_x) / 2
    return f"M{x} {y}C{middle} {y} {middle} {end_y} {end_x} {end_y}"
