import base64
import hmac
import re
import time


def verify(standard_secret, webhook_id, timestamp, signatures, body):
    key = base64.b64decode(standard_secret.removeprefix("whsec_"))
    if not key:
        raise ValueError("the webhook secret is empty")
    if not re.fullmatch(r"[0-9]{1,12}", timestamp or "") or abs(time.time() - int(timestamp)) > 300:
        return False

    expected = b"v1," + base64.b64encode(hmac.digest(key, f"{webhook_id}.{timestamp}.".encode() + body, "sha256"))
    return any(hmac.compare_digest(given.encode(), expected) for given in (signatures or "").split())
