import base64
import contextlib
import hmac
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

Profile = Literal["pombo", "svix", "stripe", "github", "ed25519"]
Reason = Literal["no_signature", "malformed_header", "mismatch", "too_old", "too_new"]

# Reports whether one key made any of the signatures of some content.
Check = Callable[[bytes, list[str]], bool]

# Each Ed25519 signature takes a pass over the body, so a forged header must not hold many.
MAX_ED25519_SIGNATURES = 8


class SignatureError(Exception):
    """A request that is not authentic. too_old and too_new are given only for a genuine signature."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Claim(NamedTuple):
    """What a request's headers say of it. The id and the time are there only if the signatures cover them."""

    signatures: list[str]
    timestamp: str | None = None
    id: str | None = None


class Scheme(NamedTuple):
    header: str
    read: Callable[[str, Mapping[str, str]], Claim]
    checks_for: Callable[[str], list[Check]]


def values_after(prefix: str, fields: list[str]) -> list[str]:
    return [field.removeprefix(prefix) for field in fields if field.startswith(prefix)]


def hmac_check(key: bytes, encode: Callable[[bytes], bytes]) -> Check:
    def check(content: bytes, signatures: list[str]) -> bool:
        expected = encode(hmac.digest(key, content, "sha256"))
        return any(hmac.compare_digest(given.encode(errors="replace"), expected) for given in signatures)

    return check


def hex_checks(secret: str) -> list[Check]:
    return [hmac_check(secret.encode(), lambda digest: digest.hex().encode())]


def standard_checks(secret: str) -> list[Check]:
    # pombo decodes a whsec_ secret only if its padding is right. Other senders decode it anyway.
    keys = []
    if match := re.fullmatch(r"whsec_([A-Za-z0-9+/]+)=*", secret):
        with contextlib.suppress(ValueError):
            keys.append(base64.b64decode(match[1] + "=="))
    if not keys or not re.fullmatch(r"whsec_([^=]{4})*([^=]{2}==|[^=]{3}=)?", secret):
        keys.append(secret.encode())
    return [hmac_check(key, base64.b64encode) for key in keys]


def ed25519_checks(public_key: str) -> list[Check]:
    # Only this profile needs cryptography, which the extra "ed25519" installs.
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key.removeprefix("whpk_") + "=="))
    except ValueError:
        raise ValueError("secret: whpk_ must be followed by the base64 of a 32-byte Ed25519 public key") from None

    def check(content: bytes, signatures: list[str]) -> bool:
        for signature in signatures[:MAX_ED25519_SIGNATURES]:
            with contextlib.suppress(InvalidSignature, ValueError):
                key.verify(base64.b64decode(signature), content)
                return True
        return False

    return [check]


def standard(prefix: str, version: str, checks_for: Callable[[str], list[Check]]) -> Scheme:
    def read(signature: str, headers: Mapping[str, str]) -> Claim:
        signatures = values_after(version, signature.split(" "))
        return Claim(signatures, headers.get(f"{prefix}-timestamp", ""), headers.get(f"{prefix}-id", ""))

    return Scheme(f"{prefix}-signature", read, checks_for)


def read_stripe(signature: str, _: Mapping[str, str]) -> Claim:
    fields = re.split(", ?", signature)
    return Claim(values_after("v1=", fields), ",".join(values_after("t=", fields)))


SCHEMES: dict[Profile, Scheme] = {
    # Of pombo's two signatures, this is the one that covers the id and that no operator can rename.
    "pombo": standard("webhook", "v1,", standard_checks),
    "svix": standard("svix", "v1,", standard_checks),
    "stripe": Scheme("stripe-signature", read_stripe, hex_checks),
    "github": Scheme("x-hub-signature-256", lambda value, _: Claim(values_after("sha256=", [value])), hex_checks),
    "ed25519": standard("webhook", "v1a,", ed25519_checks),
}
