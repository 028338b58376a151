import { createPublicKey, verify as verifySignature } from "node:crypto";

export function verify(publicKey, id, timestamp, signatures, body) {
  const x = Buffer.from(publicKey.replace(/^whpk_/, ""), "base64").toString("base64url");
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
  if (!/^\d{1,12}$/.test(timestamp) || Math.abs(Date.now() / 1000 - timestamp) > 300) return false;

  const content = Buffer.concat([Buffer.from(`${id}.${timestamp}.`), body]);
  return (signatures ?? "")
    .split(" ", 16)
    .some((field) => field.startsWith("v1a,") && verifySignature(null, content, key, Buffer.from(field.slice(4), "base64")));
}
