import { createHmac, timingSafeEqual } from "node:crypto";

export function verify(secret, header, body) {
  if (!secret) throw new Error("the webhook secret is empty");
  const fields = (header ?? "").split(",").map((field) => field.split("="));
  const time = fields.find(([name]) => name === "t")?.[1];
  if (!/^\d{1,12}$/.test(time) || Math.abs(Date.now() / 1000 - time) > 300) return false;

  const expected = Buffer.from(createHmac("sha256", secret).update(`${time}.`).update(body).digest("hex"));
  return fields.some(([name, value = ""]) => {
    const given = Buffer.from(value);
    return name === "v1" && given.length === expected.length && timingSafeEqual(given, expected);
  });
}
