"""From a template to a response in which a stranger's text can only be text."""

import base64
import hashlib
from datetime import datetime
from importlib.resources import files
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse

from socialrec.jsonable import to_json
from socialrec.platforms import label_of
from socialrec.reports import signals, words
from socialrec.reports.signals import reuse
from socialrec.reports.who import HOW


def who_path(url: str, after: str | None = None) -> str:
    return "/links?" + urlencode({"url": url, "after": after} if after else {"url": url})


def token_path(address: str) -> str:
    return f"/token/{address}"


def _time(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}" if time else "unknown"


def _fact(value: object) -> str:
    if isinstance(value, datetime):
        return _time(value)
    return value if isinstance(value, str) else to_json(value)


class Renderer:
    def __init__(self) -> None:
        style = files(__package__).joinpath("style.css").read_text(encoding="utf-8")
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        self._headers = {
            "Content-Security-Policy": (
                f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; form-action 'self'; "
                "base-uri 'none'; frame-ancestors 'none'"
            ),
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
            "X-DNS-Prefetch-Control": "off",
            "Cache-Control": "no-store",
        }
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            auto_reload=False,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters |= {
            "number": "{:,}".format,
            "usd": words.usd,
            "time": _time,
            "fact": _fact,
            "counted": words.counted,
            "shortened": words.shortened,
            "describe": signals.describe,
            "label": label_of,
            "who_path": who_path,
            "token_path": token_path,
        }
        self._templates.tests |= {
            "web_url": lambda url: url.startswith(("https://", "http://")),
            "standing_out": signals.stands_out,
        }
        self._templates.globals |= {
            "style": Markup(style),
            "KINDS": signals.KINDS,
            "REUSE": reuse.KINDS,
            "HOW": HOW,
        }

    def page(self, name: str, *, status: int = 200, query: str = "", **values: object) -> HTMLResponse:
        html = self._templates.get_template(f"{name}.html").render(query=query, **values)
        return HTMLResponse(html, status, self._headers)
