import hmac
import re
import time


def verify(secret, header, body):
    if not secret:
        raise ValueError("the webhook secret is empty")
    fields = [field.partition("=") for field in (header or "").split(",")]
    signed_at = next((value for name, _, value in fields if name == "t"), "")
    if not re.fullmatch(r"[0-9]{1,12}", signed_at) or abs(time.time() - int(signed_at)) > 300:
        return False

    expected = hmac.new(secret.encode(), f"{signed_at}.".encode() + body, "sha256").hexdigest().encode()
    return any(name == "v1" and hmac.compare_digest(value.encode(), expected) for name, _, value in fields)
