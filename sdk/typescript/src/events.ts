/** A webhook that has been verified. */
export interface WebhookEvent {
  /** Unique for its tenant. */
  id: string;
  tenant: string;
  /** Empty for a raw body. */
  type: string;
  /** When it happened, in RFC 3339. Empty for a raw body. */
  timestamp: string;
  /** As `JSON.parse` reads it, which rounds integers past 2^53. `body` has every digit. */
  data: unknown;
  /** pombo sent it as a test, so its data is only a sample. */
  test: boolean;
  /** The whole request's body, byte for byte. The events of a batch share it. */
  body: Uint8Array;
}

/** An authentic event that no retry can mend. A handler may throw it to answer 400. */
export class MalformedEvent extends Error {
  override name = "MalformedEvent";
}

export function parseBody(body: Uint8Array): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new MalformedEvent("the body is not JSON");
  }
}

/**
 * Reads an envelope, or a batch of them. It goes only by the body and the id that is signed, if one is.
 * The Webhook-Batch header is not signed, so anyone on the way could add it or strip it.
 */
export function readEnvelopes(body: Uint8Array, signedId: string | undefined): WebhookEvent[] {
  const parsed = parseBody(body);
  const { events, ...others } = fieldsOf(parsed);
  if (Array.isArray(events) && events.length > 0 && Object.keys(others).length === 0 && (signedId?.startsWith("batch_") ?? true)) {
    return events.map((envelope) => readEnvelope(envelope, body));
  }
  const event = readEnvelope(parsed, body);
  if (signedId !== undefined && signedId !== event.id) throw notAnEnvelope();
  return [event];
}

function readEnvelope(envelope: unknown, body: Uint8Array): WebhookEvent {
  const { id, tenant, type, timestamp, data, test } = fieldsOf(envelope);
  if (!isName(id) || !isName(tenant) || !isName(type) || !isName(timestamp) || data === undefined) throw notAnEnvelope();
  return { id, tenant, type, timestamp, data, test: test === true, body };
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" ? { ...value } : {};
}

/** Reports whether a value is safe in a log line and as part of a store's key. */
export function isName(value: unknown): value is string {
  return typeof value === "string" && /^[ -~]{1,256}$/.test(value);
}

function notAnEnvelope(): MalformedEvent {
  return new MalformedEvent("the body is not pombo's envelope; for a subscription that sends another body, set raw");
}
