import { createHash } from "node:crypto";
import { isName, MalformedEvent, parseBody, readEnvelopes, type WebhookEvent } from "./events.js";
import { schemes, SignatureError, type Claim, type Profile } from "./signatures.js";

export interface VerifierOptions {
  /** The subscription's secret, or its public key for `ed25519`. Give several during a rotation. */
  secret: string | readonly string[];
  /** One of the subscription's signing profiles; `pombo` by default. */
  profile?: Profile;
  /** The subscription's body is not pombo's envelope. */
  raw?: boolean;
  /** The tenant of a raw body's events, which keeps its ids apart from other tenants' in a store. */
  tenant?: string;
  /** How far a signature's time may lie from now, either way; 300 by default. */
  toleranceSeconds?: number;
}

/** A request's headers, from the fetch API or from Node's http module. */
export type RequestHeaders = Headers | Record<string, string | string[] | undefined>;

/** Tells a subscription's requests from forgeries, and reads the events in them. */
export class Verifier {
  readonly #scheme;
  readonly #checks;
  readonly #options;

  constructor({ secret, profile = "pombo", raw = false, tenant = "", toleranceSeconds = 300 }: VerifierOptions) {
    if (!Object.hasOwn(schemes, profile)) throw new TypeError(`profile: must be one of ${Object.keys(schemes).join(", ")}`);
    if (!(toleranceSeconds >= 0)) throw new TypeError("toleranceSeconds: must be a number, and not negative");
    // pombo trims a secret too, and one from a file often ends in a line break.
    const secrets = [secret ?? ""].flat().map((each) => each.trim());
    if (secrets.length === 0 || secrets.some((each) => each === "" || each === "whsec_")) throw new TypeError("secret: is empty");
    // Anyone can make an HMAC with a public key.
    if (secrets.some((each) => each.startsWith("whpk_") !== (profile === "ed25519"))) {
      throw new TypeError("secret: the ed25519 profile takes a whpk_ public key, and no other profile does");
    }
    this.#scheme = schemes[profile];
    this.#checks = secrets.flatMap((each) => this.#scheme.checksFor(each));
    this.#options = { profile, raw, tenant, toleranceSeconds };
  }

  /** Returns a request's events: one, or those of a batch in order. Throws SignatureError or MalformedEvent. */
  verify(headers: RequestHeaders, body: Uint8Array, now = new Date()): WebhookEvent[] {
    if (!(body instanceof Uint8Array)) throw new TypeError("body: must be the request's bytes, before any parser");
    const header = headerGetter(headers);
    const claim = this.#authenticate(header, body, now);
    const { profile, raw, tenant } = this.#options;
    if (!raw) return readEnvelopes(body, claim.id);

    const unsignedId = header(profile === "github" ? "x-github-delivery" : "webhook-id");
    const id = claim.id ?? (unsignedId || createHash("sha256").update(body).digest("hex"));
    if (!isName(id)) throw new MalformedEvent("the id must be printable text of at most 256 bytes");
    return [{ id, tenant, type: "", timestamp: "", data: parseBody(body), test: false, body }];
  }

  #authenticate(header: (name: string) => string, body: Uint8Array, now: Date): Claim {
    const signature = header(this.#scheme.header);
    if (!signature) throw new SignatureError("no_signature", `the request has no ${this.#scheme.header} header`);
    const claim = this.#scheme.read(signature, header);
    const { id, timestamp } = claim;
    if (id === "" || (timestamp !== undefined && !/^\d{1,18}$/.test(timestamp))) {
      throw new SignatureError("malformed_header", "the id or the timestamp is missing, or the timestamp is not in Unix seconds");
    }

    const prefix = [id, timestamp].map((field) => (field === undefined ? "" : `${field}.`)).join("");
    const content = Buffer.concat([Buffer.from(prefix), body]);
    if (!this.#checks.some((check) => check(content, claim.signatures))) {
      throw new SignatureError("mismatch", "the signature does not match: check the secret, and that the body is the raw bytes received");
    }
    const age = timestamp === undefined ? 0 : Math.floor(now.getTime() / 1000) - Number(timestamp);
    if (age > this.#options.toleranceSeconds) throw new SignatureError("too_old", `the signature was made ${age} s ago`);
    if (-age > this.#options.toleranceSeconds) throw new SignatureError("too_new", `the signature is ${-age} s ahead; check both clocks`);
    return claim;
  }
}

function headerGetter(headers: RequestHeaders): (name: string) => string {
  const entries = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  const byName = new Map(entries.map(([name, value]) => [name.toLowerCase(), value]));
  return (name) => String(byName.get(name) ?? "");
}
