import { randomBytes } from "node:crypto";

/** An event to publish. */
export interface NewEvent {
  type: string;
  /** Anything that `JSON.stringify` takes, or a RawJSON. */
  data: unknown;
  /** Publishing an id again sends nothing more. One derived from your own records also makes a restart safe. */
  id?: string;
  /** When it happened; by default, when it is accepted. */
  timestamp?: Date | string;
  /** An ordered subscription gets the events of one key in order. */
  ordering_key?: string;
  tags?: string[];
  /** Holds the event back until then. */
  deliver_at?: Date | string;
}

/** An event's whole data as JSON text, which receivers get byte for byte. */
export class RawJSON {
  constructor(readonly text: string) {
    JSON.parse(text); // or it could add fields to the request around it
  }

  toJSON(): never {
    throw new TypeError("a RawJSON must be an event's whole data, not a part of it");
  }
}

/** Later ids sort later, so they are added at one end of the database's index. */
export function newEventId(): string {
  return `evt_${Date.now().toString(16).padStart(11, "0")}${randomBytes(12).toString("hex")}`;
}

export function encodeData(data: unknown): string {
  if (data === undefined) throw new TypeError("data: is missing; give null for none");
  return data instanceof RawJSON ? data.text : stringify(data);
}

export function encodeEvent({ data, ...fields }: NewEvent & { id: string }): string {
  return `${stringify(fields).slice(0, -1)},"data":${encodeData(data)}}`;
}

/** Refuses the values that `JSON.stringify` would silently turn into null. */
function stringify(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, name, encoded: unknown) {
    const given = this[name];
    if ((typeof given === "number" || given instanceof Date) && !Number.isFinite(Number(given))) {
      throw new TypeError(`${name || "data"}: JSON cannot hold ${String(given)}`);
    }
    return encoded;
  });
}
