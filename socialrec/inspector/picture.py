"""The geometry of a token's picture: a tree of the things that it shares, and the tokens that they lead to."""

from collections.abc import Iterator, Sequence
from datetime import datetime

import attrs

from socialrec.inspector.rendering import token_path, who_path
from socialrec.reports.related import RelatedReport, Relative, Tie
from socialrec.reports.words import counted, kind_words, shortened

_HEIGHT, _GAP, _PADDING, _CHARACTER = 40, 8, 14, 7.3
_WIDE, _NARROW, _INDENT = 1060, 330, 18
_MOST_TOKENS, _MOST_TO_A_THING = 14, 4


@attrs.define
class _Node:
    style: str
    lines: tuple[str, str]
    title: str
    href: str | None = None
    children: list[_Node] = attrs.field(factory=list)

    @property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)


@attrs.frozen
class Box:
    x: float
    y: float
    width: float
    style: str
    lines: Sequence[str]
    title: str
    href: str | None
    height: int = _HEIGHT


@attrs.define
class Picture:
    name: str
    width: int
    height: float = 1
    boxes: list[Box] = attrs.field(factory=list)
    edges: list[str] = attrs.field(factory=list)

    def place(self, node: _Node, x: float, y: float, width: float) -> Box:
        lines = [shortened(line, int((width - _PADDING) / _CHARACTER)) for line in node.lines]
        self.boxes.append(Box(round(x, 1), y, round(width, 1), node.style, lines, node.title, node.href))
        return self.boxes[-1]

    def next_row(self) -> float:
        self.height += _HEIGHT + _GAP
        return self.height - _HEIGHT - _GAP


def pictures(report: RelatedReport, launched_at: datetime | None) -> list[Picture]:
    """One for wide screens and one for narrow ones, since a picture that is only scaled cannot be read."""
    root = _Node("this", (report.symbol or "(no symbol)", "this token"), report.address)
    root.children = [*_branches(report, launched_at), *_crowds(report)]
    if not root.children:
        return []
    wide, narrow = Picture("wide", _WIDE), Picture("narrow", _NARROW)
    _left_to_right(wide, root, 1, min(_WIDE / root.depth, 300))
    _indented(narrow, root, 1)
    return [wide, narrow]


def _branches(report: RelatedReport, launched_at: datetime | None) -> list[_Node]:
    """Each token hangs from the last thing of its path. One that others hang from is drawn with them."""
    by_address, drawn = {each.address: each for each in report.related}, list[Relative]()
    for each in report.related:
        chain = [by_address.get(tie.shared_with) for tie in each.path[1:]] + [each]
        new = [one for one in chain if one and one not in drawn]
        is_full = sum(one.path[-1] == each.path[-1] for one in drawn) >= _MOST_TO_A_THING
        if all(chain) and not is_full and len(drawn) + len(new) <= _MOST_TOKENS:
            drawn += new

    def below(address: str) -> list[_Node]:
        ties = dict.fromkeys(each.path[-1] for each in drawn if each.path[-1].shared_with == address)
        return [
            _thing(tie, [_token(each, launched_at, below(each.address)) for each in drawn if each.path[-1] == tie])
            for tie in ties
        ]

    return below(report.address)


def _thing(tie: Tie, tokens: list[_Node]) -> _Node:
    # In a small box, the end of an account's URL says the most.
    name = tie.name.rpartition("/")[2] if tie.kind in ("account", "author", "telegram") else tie.name
    lines = f"{kind_words(tie.kind)} · {tie.tokens:,}", name
    return _Node("thing", lines, f"{tie.name}: {counted(tie.tokens, 'token')}", who_path(tie.query), tokens)


def _token(token: Relative, launched_at: datetime | None, things: list[_Node]) -> _Node:
    when = "earlier" if token.launched_at and launched_at and token.launched_at < launched_at else "later"
    # Copycats keep the symbol, so the start of the address tells them apart.
    note = "graduated" if token.graduated else "copy?" if token.may_be_copy else ""
    lines = token.symbol or "(no symbol)", f"{token.address[:4]}… {note}"
    return _Node(f"token {when}", lines, f"{token.symbol or ''} {token.address}", token_path(token.address), things)


def _crowds(report: RelatedReport) -> Iterator[_Node]:
    for crowd in report.crowds:
        lines = f"crowd · {crowd.tokens:,}", crowd.name
        yield _Node("crowd", lines, f"{crowd.name} ties nobody", who_path(crowd.query))


def _left_to_right(picture: Picture, node: _Node, x: float, step: float) -> Box:
    children = [_left_to_right(picture, child, x + step, step) for child in node.children]
    y = (children[0].y + children[-1].y) / 2 if children else picture.next_row()
    box = picture.place(node, x, y, step * 0.86)
    start, middle = f"{box.x + box.width} {y + _HEIGHT / 2}", round(x + step * 0.93, 1)
    for child in children:
        end = child.y + _HEIGHT / 2
        picture.edges.append(f"M{start}C{middle} {y + _HEIGHT / 2} {middle} {end} {child.x} {end}")
    return box


def _indented(picture: Picture, node: _Node, x: float) -> Box:
    box = picture.place(node, x, picture.next_row(), _NARROW - x - 1)
    for child in [_indented(picture, child, x + _INDENT) for child in node.children]:
        picture.edges.append(f"M{x + 8} {box.y + _HEIGHT}V{child.y + _HEIGHT / 2 - 6}q0 6 6 6H{child.x}")
    return box
