"""Receive webhooks in Django."""

import contextlib
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from ._events import Event
from ._receiver import Handler, Receiver, read_body, run_to_end


def view(receiver: Receiver) -> Callable[[HttpRequest], HttpResponse]:
    """Returns a view for urlpatterns. With ATOMIC_REQUESTS, each event has a transaction of its own."""
    # The request's transaction would commit after the id is marked, and even if the handler had failed.
    atomic = [alias for alias, database in settings.DATABASES.items() if database.get("ATOMIC_REQUESTS")]

    def run_atomically(handle: Handler, event: Event) -> None:
        with contextlib.ExitStack() as transactions:
            for alias in atomic:
                transactions.enter_context(transaction.atomic(alias))
            run_to_end(handle, event)

    def pombo_webhook(request: HttpRequest) -> HttpResponse:
        body = read_body(request.read, receiver.max_body_bytes)
        status, text = receiver.receive(request.headers, body, run_atomically)
        return HttpResponse(text, status=status, content_type="text/plain")

    decorated: Any = csrf_exempt(require_POST(pombo_webhook))
    decorated.login_required = False  # the signature stands in for a login
    for alias in atomic:
        decorated = transaction.non_atomic_requests(alias)(decorated)
    return decorated  # type: ignore[no-any-return]
