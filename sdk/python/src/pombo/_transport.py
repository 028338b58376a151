import contextlib
import itertools
import json
import random
import socket
import time
import urllib.request
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError

FIRST_BACKOFF = 0.25
LONGEST_BACKOFF = 8
LONGEST_RETRY_AFTER = 60  # a longer wait is the caller's to decide on
NOT_POMBO = "the answer is not pombo's; check the URL"


class PomboError(Exception):
    """A call that failed.

    status is None if no answer came. in_doubt says that the change may have been made all the same,
    as after a timeout.
    """

    def __init__(self, message: str, status: int | None = None, in_doubt: bool = False, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.in_doubt, self.retry_after = status, in_doubt, retry_after


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the key to another host, and turn a POST into a GET."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class Transport:
    def __init__(self, retries: int, timeout: float) -> None:
        self._retries, self._timeout = retries, timeout
        self._opener = urllib.request.build_opener(NoRedirects)

    def send(self, request: urllib.request.Request, repeatable: bool) -> Any:
        """Tries a request until it succeeds, or until another try would be useless or unsafe.

        repeatable says that sending it twice does no more than sending it once.
        """
        in_doubt = False
        for failures in itertools.count():
            try:
                return self._try(request)
            except PomboError as error:
                in_doubt = error.in_doubt = in_doubt or (error.in_doubt and request.method != "GET")
                temporary = error.status is None or error.status >= 500 or error.status in (408, 429)
                worth_waiting = failures < self._retries and error.retry_after <= LONGEST_RETRY_AFTER
                if not temporary or not worth_waiting or (in_doubt and not repeatable):
                    raise
                # The jitter keeps clients that failed together from coming back together.
                backoff = min(FIRST_BACKOFF * 2**failures, LONGEST_BACKOFF)
                time.sleep(max(backoff, error.retry_after) + random.uniform(0, backoff / 4))

    def _try(self, request: urllib.request.Request) -> Any:
        try:
            with self._opener.open(request, timeout=self._timeout) as response:
                body = response.read()
        except HTTPError as error:
            with error:
                raise refusal(error) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            never_sent = isinstance(cause, ConnectionRefusedError | socket.gaierror)
            raise PomboError(f"no answer from pombo: {cause}", in_doubt=not never_sent) from error
        try:
            return json.loads(body) if "json" in response.headers.get_content_type() else body.decode() or None
        except ValueError:
            raise PomboError(NOT_POMBO, response.status) from None


def refusal(response: HTTPError) -> PomboError:
    detail = "redirected; give pombo's final URL" if response.code < 400 else response.reason
    with contextlib.suppress(ValueError, LookupError, TypeError, OSError, HTTPException):  # a proxy's page has none
        detail = json.load(response)["detail"]
    wait = seconds_until(response.headers.get("Retry-After", ""))
    return PomboError(f"{detail} (HTTP {response.code})", response.code, response.code >= 500, wait)


def seconds_until(retry_after: str) -> float:
    with contextlib.suppress(ValueError):
        return float(retry_after)
    with contextlib.suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
