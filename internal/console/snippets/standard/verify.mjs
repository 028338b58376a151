import { createHmac, timingSafeEqual } from "node:crypto";

export function verify(standardSecret, id, timestamp, signatures, body) {
  const key = Buffer.from(standardSecret.replace(/^whsec_/, ""), "base64");
  if (key.length === 0) throw new Error("the webhook secret is empty");
  if (!/^\d{1,12}$/.test(timestamp) || Math.abs(Date.now() / 1000 - timestamp) > 300) return false;

  const expected = Buffer.from("v1," + createHmac("sha256", key).update(`${id}.${timestamp}.`).update(body).digest("base64"));
  return (signatures ?? "").split(" ").some((signature) => {
    const given = Buffer.from(signature);
    return given.length === expected.length && timingSafeEqual(given, expected);
  });
}
