import { createHmac, timingSafeEqual } from "node:crypto";

export function verify(secret, header, body) {
  if (!secret) throw new Error("the webhook secret is empty");
  const expected = Buffer.from("sha256=" + createHmac("sha256", secret).update(body).digest("hex"));
  const given = Buffer.from(header ?? "");
  return given.length === expected.length && timingSafeEqual(given, expected);
}
