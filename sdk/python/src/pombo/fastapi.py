"""Receive webhooks in FastAPI or Starlette."""

import inspect
from collections.abc import Awaitable, Callable

import anyio
import anyio.from_thread
import anyio.to_thread
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from ._events import Event
from ._receiver import Handler, Receiver, wait_for

THREADS = 40


def endpoint(receiver: Receiver) -> Callable[[Request], Awaitable[PlainTextResponse]]:
    """Returns an endpoint for app.post. An async handler runs on the app's event loop, and any other in a thread."""
    # With the app's own threads, receivers could hold them all while their async handlers wait for one.
    limiter = anyio.CapacityLimiter(THREADS)

    async def pombo_webhook(request: Request) -> PlainTextResponse:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > receiver.max_body_bytes:
                break
        status, text = await anyio.to_thread.run_sync(
            receiver.receive, request.headers, bytes(body), _run_on_loop, limiter=limiter
        )
        return PlainTextResponse(text, status)

    return pombo_webhook


def _run_on_loop(handle: Handler, event: Event) -> None:
    if inspect.isawaitable(result := handle(event)):
        anyio.from_thread.run(wait_for, result)
