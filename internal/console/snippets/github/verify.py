import hmac


def verify(secret, header, body):
    if not secret:
        raise ValueError("the webhook secret is empty")
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest((header or "").encode(), expected.encode())
