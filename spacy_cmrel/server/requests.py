"""Reading and validating an HTTP request. Each failure is an HTTPException that quotes no text."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Coroutine
from dataclasses import dataclass
from secrets import compare_digest
from typing import Any

from fastapi import HTTPException, Request
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from ..annotations.record import MAX_CHARACTERS
from .schemas import ExtractRequest


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The server's limits. The first four apply to one request, and the last two to the queue."""

    max_body_bytes: int = 8 * 2**20  # holds max_characters even as \uXXXX escapes
    max_characters: int = MAX_CHARACTERS
    max_texts: int = 10_000
    body_timeout: float = 60  # seconds
    max_queued_requests: int = 256
    max_queued_characters: int = 2 * MAX_CHARACTERS


def validate_token(request: Request, token: str) -> None:
    """Raise a 401 unless the Authorization header has token as its bearer token."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not compare_digest(credentials.encode(), token.encode()):
        detail = "The Authorization header must be 'Bearer TOKEN', with the server's token."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


async def read_texts(request: Request, limits: Limits) -> list[str]:
    """Return the texts of an ExtractRequest body. Raises a 408, 413 or 422."""
    # A page on another origin cannot send this content type without a CORS preflight, which fails.
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    body = await _read_body(request, limits)
    if media_type != "application/json":
        raise HTTPException(422, "The Content-Type header must be application/json.")
    try:
        texts = ExtractRequest.model_validate_json(body.removeprefix(BOM_UTF8)).texts
    except ValidationError as error:
        cause = error.errors(include_url=False, include_input=False)[0]
        location = ".".join(map(str, ("body", *cause["loc"])))[:100]
        detail = f'The body must be {{"texts": [...]}}, in UTF-8. {location}: {cause["msg"]}.'
        raise HTTPException(422, detail) from None
    _validate_count(len(texts), limits.max_texts, "texts")
    _validate_count(sum(map(len, texts)), limits.max_characters, "characters")
    return texts


async def _read_body(request: Request, limits: Limits) -> bytearray:
    _validate_count(int(request.headers.get("content-length", 0)), limits.max_body_bytes, "bytes")
    body = bytearray()
    try:
        async with asyncio.timeout(limits.body_timeout):  # a stalled upload would block shutdown
            async for chunk in request.stream():
                body += chunk
                _validate_count(len(body), limits.max_body_bytes, "bytes")
    except TimeoutError:
        detail = f"The body did not arrive within {limits.body_timeout} seconds."
        raise HTTPException(408, detail, {"Connection": "close"}) from None
    return body


def _validate_count(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise HTTPException(413, f"A request may have at most {limit:,} {unit}; got {count:,}.")


async def cancel_on_disconnect[T](request: Request, coroutine: Coroutine[Any, Any, T]) -> T:
    """Return coroutine's result. If the client disconnects, cancel it and raise ClientDisconnect.

    The body must have been read, so that the only message left to receive is the disconnection.
    """
    task = asyncio.create_task(coroutine)
    disconnection = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((task, disconnection), return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        task.cancel()
        disconnection.cancel()
