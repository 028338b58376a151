import re
from collections.abc import Iterable
from typing import Any, Unpack, cast
from urllib.parse import quote, urlencode
from urllib.request import Request

from . import schema
from ._new_event import NewEvent, encode_event, to_json
from ._operations import Operations
from ._transport import NOT_POMBO, PomboError, Transport


class Pombo:
    """A client of pombo's API, safe to share between threads. A call that fails raises PomboError.

    key is an API key, or a tenant's token. A call is tried again up to retries times, where that is
    safe. The default timeout, in seconds, outlasts a test of an endpoint.
    """

    def __init__(self, url: str, key: str, *, retries: int = 4, timeout: float = 75) -> None:
        # Neither error quotes its value, as those of urllib would.
        if not re.fullmatch(r"(?i)https?://[^\s/@?#]+(/[^\s?#]*)?", url.strip()):
            raise ValueError("url: must be like https://pombo.example.com")
        if not re.fullmatch(r"[!-~]+", key.strip()):
            raise ValueError("key: is empty, or is not printable ASCII")
        self._url = url.strip().rstrip("/")
        self._headers = {"Authorization": f"Bearer {key.strip()}", "User-Agent": "pombo-python"}
        self._transport = Transport(retries, timeout)
        self.api = Operations(self._call)

    def publish(self, tenant: str, event: NewEvent) -> schema.Receipt:
        """Stores an event, and returns once it is durable."""
        answer = self._send("POST", f"/v1/tenants/{segment(tenant)}/events", encode_event(event), repeatable=True)
        return checked([answer], [event])[0]

    def publish_batch(self, tenant: str, events: Iterable[NewEvent]) -> list[schema.Receipt]:
        """Stores all of a tenant's events or none, and returns their receipts in order."""
        path = f"/v1/tenants/{segment(tenant)}/events/batch"
        return self._publish_batch(path, [(event, encode_event(event)) for event in events])

    def publish_across_tenants(self, events: Iterable[tuple[str, NewEvent]]) -> list[schema.Receipt]:
        """Works like publish_batch, for pairs of a tenant and an event."""
        encoded = [(event, encode_event(event, tenant=tenant)) for tenant, event in events]
        return self._publish_batch("/v1/events", encoded)

    def portal_link(self, tenant: str, **options: Unpack[schema.NewToken]) -> str:
        """Returns a link that opens the tenant's portal, signed in."""
        return self.api.create_token(tenant, options)["portal_url"]

    def _publish_batch(self, path: str, events: list[tuple[NewEvent, str]]) -> list[schema.Receipt]:
        if not events:
            return []
        body = '{"events":[' + ",".join(text for _, text in events) + "]}"
        answer = self._send("POST", path, body, repeatable=True)
        return checked(answer.get("data") if isinstance(answer, dict) else None, [event for event, _ in events])

    def _call(
        self, method: str, path: str, names: dict[str, str], query: dict[str, Any], headers: dict[str, Any], body: Any
    ) -> Any:
        path = path.format_map({name: segment(value) for name, value in names.items()})
        given = {name: to_json(v) if isinstance(v, bool) else v for name, v in query.items() if v is not None}
        if given:
            path += "?" + urlencode(given, doseq=True)
        headers = {name: value for name, value in headers.items() if value is not None}
        return self._send(method, path, None if body is None else to_json(body), method == "GET", **headers)

    def _send(self, method: str, path: str, body: str | None, repeatable: bool, **headers: str) -> Any:
        request = Request(self._url + path, headers=self._headers | headers, method=method)
        if body is not None:
            request.data = body.encode()
            request.add_header("Content-Type", "application/json")
        return self._transport.send(request, repeatable)


def segment(name: str) -> str:
    # These would turn the path into that of another call.
    if name in ("", ".", ".."):
        raise ValueError(f"{name!r} cannot be part of a path")
    return quote(name, safe="")


def checked(receipts: Any, events: list[NewEvent]) -> list[schema.Receipt]:
    """Keeps another server's 200 from passing for a stored event."""
    ids = [each.get("id") for each in receipts if isinstance(each, dict)] if isinstance(receipts, list) else None
    if ids != [str(event.id) for event in events]:
        raise PomboError(NOT_POMBO)
    return cast("list[schema.Receipt]", receipts)
