"""Prints bench/results/*.json as Markdown, and draws docs/images/throughput.svg."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.chart import bar_chart

_RESULTS = Path(__file__).parent / "results"
_CHART = Path(__file__).parent.parent / "docs" / "images" / "throughput.svg"


def main() -> None:
    results = {path.stem: json.loads(path.read_text()) for path in sorted(_RESULTS.glob("*.json"))}
    if not results:
        sys.exit(f"There are no results in {_RESULTS}. Run `make bench` first.")
    told: dict[str, str] = {}
    for name, result in results.items():
        print(f"## {name}\n")
        if isinstance(result, dict) and result.keys() == {"title", "conditions", "rows"}:
            print(f"{result['title']}\n")
            print(
                *(f"- {key}: {text}" for key, text in result["conditions"].items() if told.get(key) != text),
                sep="\n",
            )
            told = result["conditions"]
            print(f"\n{table(result['rows'])}\n")
        else:
            print(f"{table([{'figure': path, 'value': value} for path, value in _leaves(result)])}\n")
    if race := results.get("race"):
        _CHART.parent.mkdir(exist_ok=True)
        _CHART.write_text(bar_chart(race["rows"], race["conditions"]))


def table(rows: list[dict]) -> str:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    rule = ["---" if any(isinstance(row.get(key), str) for row in rows) else "--:" for key in columns]
    lines = [columns, rule, *([_cell(row.get(key, "")) for key in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{0 if abs(value) >= 100 else 2 if abs(value) >= 1 else 3}f}"
    return f"{value:,}" if type(value) is int else str(value).replace("|", "\\|")


def _leaves(value: object, *path: str) -> Iterator[tuple[str, object]]:
    """Each plain value of a document of any shape, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _leaves(member, *path, str(key))
    else:
        yield " / ".join(path), value


if __name__ == "__main__":
    main()
