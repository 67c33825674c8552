"""`/openapi.json`. msgspec makes its schemas from the classes that the routes return."""

import json
import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from importlib import metadata
from typing import Annotated, Any, Literal, get_args, get_type_hints

import attrs
import msgspec
from msgspec import Meta
from starlette.routing import Route

from socialrec.api.operation import REOPENABLE
from socialrec.model import Document
from socialrec.reports.related import RelatedReport
from socialrec.reports.token import TokenReport
from socialrec.reports.who import WhoReport
from socialrec.service import stream
from socialrec.service.access import OPEN_PATHS
from socialrec.service.asking import DEFAULT_PAGE, MAX_BODY, MAX_PAGE
from socialrec.service.shapes import Error, Health, Job, Readiness, TokenPage

_JSON = "application/json"
_PUBLIC_NAMES = {"TokenReport": "Token", "EntryReport": "Entry", "Seen": "Object"}
_OWN_SCHEMAS: dict[type, Document] = {object: {"description": "Any value."}}
_ERRORS = (
    "400 bad input, 401 or 403 no access, 404 not found, 413 body too long, 429 too many jobs, "
    "502 the upstream failed, 503 MongoDB is away."
)


@attrs.frozen
class Operation:
    id: str
    summary: str
    returns: Any
    given: Mapping[str, Any] = attrs.field(factory=dict, kw_only=True)
    """The types of its query parameters or, for a POST, of the fields of its body."""
    required: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    statuses: tuple[int, ...] = attrs.field(default=(200,), kw_only=True)
    media: str = attrs.field(default=_JSON, kw_only=True)


def _told(kind: Any, description: str, **limits: Any) -> Any:
    return Annotated[kind, Meta(description=description, **limits)]


_RANGE = {"from": _told(datetime, "From this time on.", tz=True), "to": _told(datetime, "Before this time.", tz=True)}
_LIMIT = {"limit": _told(int, "The size of a page.", ge=1, le=MAX_PAGE, extra_json_schema={"default": DEFAULT_PAGE})}
_PAGE = _LIMIT | {"after": _told(str, "The `next` of the page before.")}
_REOPENABLE: Any = Literal[tuple(sorted(status.value for status in REOPENABLE))]

OPERATIONS = {
    "/healthz": Operation("alive", "Whether the process answers", Health),
    "/readyz": Operation(
        "ready", "Whether MongoDB and RabbitMQ are connected, and not blocked", Readiness, statuses=(200, 503)
    ),
    "/metrics": Operation("metrics", "This worker's Prometheus metrics", str, media="text/plain"),
    "/v1/tokens": Operation(
        "listTokens", "Tokens by social_recorded_at, oldest first", TokenPage, given=_RANGE | _PAGE
    ),
    "/v1/tokens/{address}": Operation(
        "getToken",
        "A token with its entries, objects and signals",
        TokenReport,
        given={"as_of": _told(str, "A span such as 5m, a time, or now.")},
    ),
    "/v1/tokens/{address}/related": Operation(
        "related",
        "The tokens that share a wallet, links or more with a token, strongest first",
        RelatedReport,
        given={"limit": _PAGE["limit"]},
    ),
    "/v1/who": Operation(
        "who",
        "The tokens that link a target, however they spelled it",
        WhoReport,
        given={"url": _told(str, "A link, a host, @name, $SYMBOL, an image's URL or a wallet.")} | _PAGE,
        required=("url",),
    ),
    stream.PATH: Operation(
        "stream",
        "Finished tokens and changes, as server-sent events without end",
        str,
        given={
            "after": _told(str, "The id of the last event read."),
            "last": _told(int, "Begin so far back."),
        },
        media="text/event-stream",
    ),
    "/v1/social-reconcile/reconcile": Operation(
        "reconcile",
        "Start a job that records the launches of a time range",
        Job,
        given=_RANGE | {"limit": _told(int, "Stop after this many tokens that were not stored yet.", ge=1)},
        required=("from", "to"),
        statuses=(202,),
    ),
    "/v1/social-reconcile/retry": Operation(
        "retry",
        "Start a job that takes up what is unfinished on all stored tokens",
        Job,
        given={"reopen": _told(list[_REOPENABLE], "Also look up entries with these statuses, at once.")},
        statuses=(202,),
    ),
    "/v1/jobs/{id}": Operation("getJob", "Poll a job", Job),
    "/v1/social-record-test": Operation(
        "recordNow",
        "Record one token now. The body is a row, as in an input file",
        TokenReport,
        given={"address": str, "symbol": str, "links": _told(list[str], "With no links, the upstream is asked.")},
        required=("address",),
    ),
}


def describe(routes: Iterable[Route]) -> Document:
    schemas: Document = {}

    def schema_of(kind: Any) -> Document:
        [schema], components = msgspec.json.schema_components(
            [kind], ref_template="#/components/schemas/{name}", schema_hook=_OWN_SCHEMAS.__getitem__
        )
        _mark_times(kind, components)
        schemas.update(components)
        return dict(schema)

    def path_item(route: Route) -> Document:
        operation, is_post = OPERATIONS[route.path], "POST" in (route.methods or ())
        given = {name: schema_of(kind) for name, kind in operation.given.items()}
        parameters = [_parameter(name, "path", schema_of(str), True) for name in route.param_convertors]
        content = {operation.media: {"schema": schema_of(operation.returns)}}
        responses = {str(each): {"description": operation.summary, "content": content} for each in operation.statuses}
        item: Document = {"operationId": operation.id, "summary": operation.summary}
        if is_post:
            body = {"type": "object", "properties": given, "required": operation.required}
            item["requestBody"] = {"required": bool(operation.required), "content": {_JSON: {"schema": body}}}
            item["security"] = [{"bearer": []}]
        else:
            parameters += [_parameter(name, "query", own, name in operation.required) for name, own in given.items()]
        if route.path in OPEN_PATHS:
            item["security"] = []
        else:
            responses["default"] = {"description": _ERRORS, "content": {_JSON: {"schema": schema_of(Error)}}}
        return {"post" if is_post else "get": item | {"parameters": parameters, "responses": responses}}

    about = f"A body may have {MAX_BODY:,} bytes. Reading needs no token on loopback; spending always does."
    basic = "Any user name, with the token as the password. For reading only."
    document = {
        "openapi": "3.1.0",
        "info": {"title": "socialrec", "version": metadata.version("socialrec"), "description": about},
        "security": [{}, {"bearer": []}, {"basic": []}],
        "paths": {route.path: path_item(route) for route in routes},
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "basic": {"type": "http", "scheme": "basic", "description": basic},
            },
        },
    }
    own_names = rf'(?<=["/])({"|".join(_PUBLIC_NAMES)})(?=")'
    return dict(json.loads(re.sub(own_names, lambda name: _PUBLIC_NAMES[name[0]], json.dumps(document))))


def _parameter(name: str, place: str, schema: Document, is_required: bool) -> Document:
    return {"name": name, "in": place, "required": is_required, "schema": schema}


def _mark_times(kind: Any, components: Document) -> None:
    """msgspec gives a time its format only if it is annotated as having a zone. All of ours have one."""
    fields = get_type_hints(kind) if isinstance(kind, type) and attrs.has(kind) else {}
    for name, hint in fields.items():
        if datetime in (hint, *get_args(hint)):
            components[kind.__name__]["properties"][name]["format"] = "date-time"
    for inner in (*fields.values(), *get_args(kind)):
        _mark_times(inner, components)
