import hashlib
import re
import time
from collections.abc import Iterable, Sequence
from typing import Protocol

from ._events import Event, MalformedEvent, is_name, parse_body, read_envelopes
from ._signatures import SCHEMES, Claim, Profile, SignatureError


class Headers(Protocol):
    """A request's headers, as a dict or any framework has them."""

    def items(self) -> Iterable[tuple[str, str]]: ...


class Verifier:
    """Tells a subscription's requests from forgeries, and reads the events in them.

    secret is the subscription's, or its public key for ed25519; give several during a rotation.
    raw says that the body is not pombo's envelope. tenant is then given to its events, which keeps
    their ids apart from other tenants' in a store. A signature's time may lie tolerance seconds
    from now, either way.
    """

    def __init__(
        self,
        secret: str | Sequence[str],
        *,
        profile: Profile = "pombo",
        raw: bool = False,
        tenant: str = "",
        tolerance: float = 300,
    ) -> None:
        if profile not in SCHEMES:
            raise ValueError(f"profile: must be one of {', '.join(SCHEMES)}")
        # pombo trims a secret too, and one from a file often ends in a line break.
        secrets = [each.lstrip("\ufeff").strip() for each in ([secret] if isinstance(secret, str) else secret or [])]
        if not secrets or "" in secrets or "whsec_" in secrets:
            raise ValueError("secret: is empty")
        # Anyone can make an HMAC with a public key.
        if any(each.startswith("whpk_") != (profile == "ed25519") for each in secrets):
            raise ValueError("secret: the ed25519 profile takes a whpk_ public key, and no other profile does")
        self._scheme = SCHEMES[profile]
        self._checks = [check for each in secrets for check in self._scheme.checks_for(each)]
        self._profile, self._raw, self._tenant, self._tolerance = profile, raw, tenant, tolerance

    def verify(self, headers: Headers, body: bytes, now: float | None = None) -> list[Event]:
        """Returns a request's events: one, or those of a batch in order. Raises SignatureError or MalformedEvent."""
        by_name = {name.lower(): value for name, value in headers.items()}
        claim = self._authenticate(by_name, body, time.time() if now is None else now)
        if not self._raw:
            return read_envelopes(body, claim.id)

        unsigned_id = by_name.get("x-github-delivery" if self._profile == "github" else "webhook-id")
        event_id = claim.id or unsigned_id or hashlib.sha256(body).hexdigest()
        if not is_name(event_id):
            raise MalformedEvent("the id must be printable text of at most 256 bytes")
        return [Event(id=event_id, tenant=self._tenant, data=parse_body(body), body=body)]

    def _authenticate(self, headers: dict[str, str], body: bytes, now: float) -> Claim:
        if not (signature := headers.get(self._scheme.header)):
            raise SignatureError("no_signature", f"the request has no {self._scheme.header} header")
        claim = self._scheme.read(signature, headers)
        if claim.id == "" or (claim.timestamp is not None and not re.fullmatch(r"[0-9]{1,18}", claim.timestamp)):
            raise SignatureError(
                "malformed_header", "the id or the timestamp is missing, or the timestamp is not in Unix seconds"
            )

        prefix = "".join(f"{field}." for field in (claim.id, claim.timestamp) if field is not None)
        content = prefix.encode(errors="replace") + body
        if not any(check(content, claim.signatures) for check in self._checks):
            raise SignatureError(
                "mismatch",
                "the signature does not match: check the secret, and that the body is the raw bytes received",
            )
        age = 0 if claim.timestamp is None else int(now) - int(claim.timestamp)
        if age > self._tolerance:
            raise SignatureError("too_old", f"the signature was made {age} s ago")
        if -age > self._tolerance:
            raise SignatureError("too_new", f"the signature is {-age} s ahead; check both clocks")
        return claim
