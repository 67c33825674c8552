"""The throughput chart. Its colours are mid-tones on no background, so that it reads on light and on dark."""

from html import escape
from itertools import groupby

_WIDTH, _LEFT, _LONGEST_BAR, _LINE = 720, 190, 460, 28
_TEXT, _OURS, _PEER = "#768390", "#2f81f7", "#8b949e"
_LABELS = {"socialrec": "socialrec (crash-safe)", "aiohttp": "bare aiohttp (ceiling)"}


def bar_chart(rows: list[dict], conditions: dict[str, str]) -> str:
    fastest = max(row["a second"] for row in rows)
    shapes, y = [], 0
    for latency, group in groupby(rows, key=lambda row: row["latency ms"]):
        y += _LINE
        when = f"after {latency} ms" if latency else "at once"
        shapes.append(f'<text x="0" y="{y}" font-weight="600">Tokens a second, providers answering {when}</text>')
        for row in sorted(group, key=lambda row: -row["a second"]):
            y += _LINE
            length = round(_LONGEST_BAR * row["a second"] / fastest)
            paint = f'fill="{_OURS}"' if row["engine"] == "socialrec" else f'fill="{_PEER}" fill-opacity="0.6"'
            shapes += [
                f'<text x="{_LEFT - 10}" y="{y}" text-anchor="end">{_LABELS.get(row["engine"], row["engine"])}</text>',
                f'<rect x="{_LEFT}" y="{y - 15}" width="{length}" height="20" rx="2" {paint}/>',
                f'<text x="{_LEFT + length + 8}" y="{y}">{row["a second"]:,.0f}</text>',
            ]
        y += _LINE // 2
    y += _LINE // 2
    note = escape(f"{rows[0]['count']:,} {conditions['input']}; {conditions['hardware']}")
    shapes.append(f'<text x="0" y="{y}" font-size="11">{note}</text>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" viewBox="0 0 {_WIDTH} {y + 10}" role="img"',
            f'font-family="system-ui, sans-serif" font-size="14" fill="{_TEXT}">',
            "<title>Tokens a second of socialrec and its peers</title>",
            *shapes,
            "</svg>\n",
        ]
    )
