import base64
import contextlib
import re
import time

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def verify(public_key, webhook_id, timestamp, signatures, body):
    key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key.removeprefix("whpk_")))
    if not re.fullmatch(r"[0-9]{1,12}", timestamp or "") or abs(time.time() - int(timestamp)) > 300:
        return False

    content = f"{webhook_id}.{timestamp}.".encode() + body
    for signature in re.findall(r"v1a,([A-Za-z0-9+/]{86}==)", signatures or "")[:16]:
        with contextlib.suppress(InvalidSignature):
            key.verify(base64.b64decode(signature), content)
            return True
    return False
