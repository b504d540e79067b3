"""A lingering close (RFC 9112, section 9.6) for responses that precede the end of the request."""

import asyncio
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

LINGER_TIMEOUT = 5  # seconds


class LingeringCloseMiddleware:
    """Send an early response at once, but discard the rest of the body before completing it.

    Closing a socket that has unread data resets the connection, so a client that is still
    uploading would get a broken pipe instead of the 401 or 413.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI connection."""
        has_unread_body = True

        async def receive_message() -> Message:
            nonlocal has_unread_body
            message = await receive()
            has_unread_body = message.get("more_body", False)
            return message

        async def send_message(message: Message) -> None:
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if is_last and has_unread_body:
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(LINGER_TIMEOUT):
                        while has_unread_body:
                            await receive_message()
                message = {"type": "http.response.body"}
            await send(message)

        await self.app(scope, receive_message, send_message)
