"""Receive webhooks in Flask."""

from collections.abc import Callable

from flask import Response, request

from ._receiver import Receiver, read_body


def view(receiver: Receiver) -> Callable[[], Response]:
    """Returns a view for app.add_url_rule, which answers POST."""

    def pombo_webhook() -> Response:
        limit, size = receiver.max_body_bytes, request.content_length
        # get_data also has a body that a before_request function has read, but it knows no limit.
        body = request.get_data() if size is not None and size <= limit else read_body(request.stream.read, limit)
        status, text = receiver.receive(request.headers, body)
        return Response(text, status, mimetype="text/plain")

    vars(pombo_webhook)["methods"] = ["POST"]
    return pombo_webhook
