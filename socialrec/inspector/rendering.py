"""From a template to a response in which a stranger's text can only be text."""

import base64
import hashlib
from datetime import datetime
from importlib.resources import files
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from socialrec.jsonable import to_json
from socialrec.platforms import label_of
from socialrec.reports import changes, signals, words
from socialrec.reports.related import CAVEAT
from socialrec.reports.sharing import MAX_EVIDENCE
from socialrec.reports.signals import reuse
from socialrec.reports.things import without_scheme
from socialrec.reports.who import HOW

_SAFE = {
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}


def download(body: bytes, name: str) -> Response:
    """A stranger's bytes are saved and never shown, so they cannot run in our origin."""
    headers = {
        "Content-Disposition": f'attachment; filename="{name}"',
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return Response(body, headers=_SAFE | headers, media_type="application/octet-stream")


def who_path(url: str) -> str:
    return "/links?" + urlencode({"url": url})


def token_path(address: str) -> str:
    return f"/token/{address}"


def _time(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M:%S}" if time else "unknown"


def _fact(value: object) -> str:
    if isinstance(value, datetime):
        return _time(value)
    return value if isinstance(value, str) else to_json(value)


def _with_code(text: str) -> Markup:
    """Our own advice, which has commands between backticks."""
    parts = text.split("`")
    return Markup().join(Markup("<code>{}</code>").format(each) if odd % 2 else each for odd, each in enumerate(parts))


def _asset(name: str) -> tuple[Markup, str]:
    """Its text, and how a policy names it."""
    text = files(__package__).joinpath(name).read_text(encoding="utf-8")
    return Markup(text), f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


class Renderer:
    def __init__(self) -> None:
        (style, style_hash), (script, script_hash) = _asset("style.css"), _asset("live.js")
        self._policy = (
            f"default-src 'none'; style-src {style_hash}; img-src data:; form-action 'self'; "
            "base-uri 'none'; frame-ancestors 'none'"
        )
        self._script_policy = f"; script-src {script_hash}; connect-src 'self'"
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
            "apart": words.apart,
            "listed": words.listed,
            "outcome": words.outcome,
            "kind": words.kind_words,
            "status": words.status_words,
            "reason": words.reason_words,
            "change": changes.in_words,
            "bare": without_scheme,
            "with_code": _with_code,
            "who_path": who_path,
            "token_path": token_path,
        }
        self._templates.tests |= {
            "web_url": lambda url: url.startswith(("https://", "http://")),
            "standing_out": signals.stands_out,
        }
        self._templates.globals |= {
            "style": style,
            "script": script,
            "CAVEAT": CAVEAT,
            "MAX_EVIDENCE": MAX_EVIDENCE,
            "KINDS": signals.KINDS,
            "REUSE": reuse.KINDS,
            "HOW": HOW,
        }

    def page(self, name: str, *, status: int = 200, has_script: bool = False, **values: object) -> HTMLResponse:
        html = self._templates.get_template(f"{name}.html").render({"query": "", "advice": None} | values)
        policy = self._policy + self._script_policy * has_script
        return HTMLResponse(html, status, _SAFE | {"Content-Security-Policy": policy})
