"""JSON replies, errors among them."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from socialrec.errors import UpstreamError, UsageError
from socialrec.jsonable import to_json
from socialrec.service.shapes import Error

SAFE_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def json_reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(value), status, SAFE_HEADERS | dict(headers or {}), "application/json")


def error_reply(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_reply(Error(message), status, headers)


async def reply_to_error(_: Request, error: Exception) -> Response:
    """For an HTTPException, or a SocialrecError, whose message holds no secret."""
    if isinstance(error, HTTPException):
        return error_reply(error.status_code, error.detail, error.headers)
    status = 400 if isinstance(error, UsageError) else 502 if isinstance(error, UpstreamError) else 503
    return error_reply(status, str(error))
