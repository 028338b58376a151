import { createHmac, createPublicKey, timingSafeEqual, verify } from "node:crypto";

/** The signing profiles that are built into pombo. */
export type Profile = "pombo" | "svix" | "stripe" | "github" | "ed25519";

/** A request that is not authentic. `too_old` and `too_new` are given only for a genuine signature. */
export class SignatureError extends Error {
  override name = "SignatureError";

  constructor(
    readonly reason: "no_signature" | "malformed_header" | "mismatch" | "too_old" | "too_new",
    message: string,
  ) {
    super(message);
  }
}

/** What a request's headers say of it. The id and the time are there only if the signatures cover them. */
export interface Claim {
  id?: string;
  timestamp?: string;
  signatures: string[];
}

/** Reports whether one key made any of the signatures. */
type Check = (content: Buffer, signatures: string[]) => boolean;

interface Scheme {
  header: string;
  read(signature: string, header: (name: string) => string): Claim;
  checksFor(secret: string): Check[];
}

// Each Ed25519 signature takes a pass over the body, so a forged header must not hold many.
const maxEd25519Signatures = 8;

const paddedBase64 = /^([^=]{4})*([^=]{2}==|[^=]{3}=)?$/;

export const schemes: Record<Profile, Scheme> = {
  // Of pombo's two signatures, this is the one that covers the id and that no operator can rename.
  pombo: standard("webhook", "v1,", standardChecks),
  svix: standard("svix", "v1,", standardChecks),
  ed25519: standard("webhook", "v1a,", (publicKey) => [ed25519Check(publicKey)]),
  stripe: {
    header: "stripe-signature",
    read(signature) {
      const fields = signature.split(/, ?/);
      return { timestamp: valuesAfter("t=", fields).join(), signatures: valuesAfter("v1=", fields) };
    },
    checksFor: (secret) => [hmacCheck(Buffer.from(secret), "hex")],
  },
  github: {
    header: "x-hub-signature-256",
    read: (signature) => ({ signatures: valuesAfter("sha256=", [signature]) }),
    checksFor: (secret) => [hmacCheck(Buffer.from(secret), "hex")],
  },
};

function standard(prefix: string, version: string, checksFor: Scheme["checksFor"]): Scheme {
  return {
    header: `${prefix}-signature`,
    read: (signature, header) => ({
      id: header(`${prefix}-id`),
      timestamp: header(`${prefix}-timestamp`),
      signatures: valuesAfter(version, signature.split(" ")),
    }),
    checksFor,
  };
}

function valuesAfter(prefix: string, fields: string[]): string[] {
  return fields.filter((field) => field.startsWith(prefix)).map((field) => field.slice(prefix.length));
}

/** pombo decodes a `whsec_` secret only if its padding is right. Other senders decode it anyway. */
function standardChecks(secret: string): Check[] {
  const encoded = /^whsec_([A-Za-z0-9+/]{2,}=*)$/.exec(secret)?.[1];
  const keys = encoded ? [Buffer.from(encoded, "base64")] : [];
  if (!encoded || !paddedBase64.test(encoded)) keys.push(Buffer.from(secret));
  return keys.map((key) => hmacCheck(key, "base64"));
}

function hmacCheck(key: Buffer, encoding: "hex" | "base64"): Check {
  return (content, signatures) => {
    const expected = Buffer.from(createHmac("sha256", key).update(content).digest(encoding));
    return signatures.some((signature) => {
      const given = Buffer.from(signature);
      return given.length === expected.length && timingSafeEqual(given, expected);
    });
  };
}

function ed25519Check(publicKey: string): Check {
  const raw = Buffer.from(publicKey.slice("whpk_".length), "base64");
  if (raw.length !== 32) throw new TypeError("secret: whpk_ must be followed by the base64 of a 32-byte Ed25519 public key");
  const key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: raw.toString("base64url") } });
  return (content, signatures) =>
    signatures.slice(0, maxEd25519Signatures).some((signature) => verify(null, content, key, Buffer.from(signature, "base64")));
}
