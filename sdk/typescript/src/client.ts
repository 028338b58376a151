import createClient, { defaultPathSerializer, type Client } from "openapi-fetch";
import { encodeEvent, newEventId, type NewEvent } from "./new-event.js";
import type { components, paths } from "./schema.js";
import { PomboError, send, type Policy } from "./transport.js";

type Schemas = components["schemas"];

/** Says that an event is durably stored. */
export type Receipt = Schemas["Receipt"];

export interface PomboOptions {
  url: string;
  /** An API key, or a tenant's token. */
  key: string;
  /** How often a call is tried again, where that is safe; 4 by default. */
  retries?: number;
  /** The limit for one try. The default, 75,000, outlasts a test of an endpoint. */
  timeoutMs?: number;
}

/** A client of pombo's API. A call that fails throws a PomboError. */
export class Pombo {
  /** Every call of the API, by its method and path. */
  readonly api: Client<paths>;
  readonly #baseUrl: string;
  readonly #headers: Record<string, string>;
  readonly #policy: Policy;

  constructor({ url, key, retries = 4, timeoutMs = 75_000 }: PomboOptions) {
    // Neither error quotes its value, as those of fetch would.
    if (!/^\s*https?:\/\/[^\s/@?#]+(\/[^\s?#]*)?\s*$/i.test(url)) throw new TypeError("url: must be like https://pombo.example.com");
    if (!/^\s*[!-~]+\s*$/.test(key ?? "")) throw new TypeError("key: is empty, or is not printable ASCII");
    this.#baseUrl = url.trim().replace(/\/+$/, "");
    this.#headers = { Authorization: `Bearer ${key.trim()}` };
    this.#policy = { retries, timeoutMs };
    this.api = createClient<paths>({
      baseUrl: this.#baseUrl,
      headers: this.#headers,
      pathSerializer: fillPath,
      fetch: (request) => send(request, request.method === "GET", this.#policy),
    });
  }

  /** Stores an event, and returns once it is durable. An event with no id is given one, so that retries are safe. */
  async publish(tenant: string, event: NewEvent): Promise<Receipt> {
    const identified = identify(event);
    const path = fillPath("/v1/tenants/{tenant}/events", { tenant });
    return this.#publish<Receipt>(path, encodeEvent(identified), [identified], (receipt) => [receipt]);
  }

  /** Stores all of a tenant's events or none, and returns their receipts in order. */
  async publishBatch(tenant: string, events: NewEvent[]): Promise<Receipt[]> {
    return this.#publishBatch(fillPath("/v1/tenants/{tenant}/events/batch", { tenant }), events);
  }

  /** The same, for events that each name their tenant. */
  async publishAcrossTenants(events: (NewEvent & { tenant: string })[]): Promise<Receipt[]> {
    return this.#publishBatch("/v1/events", events);
  }

  /** Returns a link that opens the tenant's portal, signed in. */
  async portalLink(tenant: string, options: Schemas["NewToken"] = {}): Promise<string> {
    const { data } = await this.api.POST("/v1/tenants/{tenant}/tokens", { params: { path: { tenant } }, body: options });
    if (!data?.portal_url) throw notPombo();
    return data.portal_url;
  }

  async #publishBatch(path: string, events: NewEvent[]): Promise<Receipt[]> {
    if (events.length === 0) return [];
    const identified = events.map(identify);
    const body = `{"events":[${identified.map(encodeEvent).join(",")}]}`;
    return (await this.#publish<Schemas["Receipts"]>(path, body, identified, (answer) => answer.data)).data;
  }

  async #publish<Answer>(path: string, body: string, events: { id: string }[], receiptsIn: (answer: Answer) => Receipt[] | undefined): Promise<Answer> {
    const request = new Request(this.#baseUrl + path, { method: "POST", headers: { ...this.#headers, "Content-Type": "application/json" }, body });
    try {
      const response = await send(request, true, this.#policy);
      const answer = (await response.json().catch(() => null)) as Answer | null;
      // Another server's 200 must not pass for a stored event.
      if (!answer || !events.every(({ id }, i) => receiptsIn(answer)?.[i]?.id === String(id))) throw notPombo(response.status);
      return answer;
    } catch (error) {
      if (error instanceof PomboError) error.eventIds = events.map(({ id }) => id);
      throw error;
    }
  }
}

function identify(event: NewEvent): NewEvent & { id: string } {
  return { ...event, id: event.id ?? newEventId() };
}

function notPombo(status?: number): PomboError {
  return new PomboError("the answer is not pombo's; check the URL", status, false);
}

/** Refuses a value that would make the path another call's, since a URL resolves dots however they are escaped. */
function fillPath(template: string, values: Record<string, unknown>): string {
  for (const [name, value] of Object.entries(values)) {
    if ([undefined, null, "", ".", ".."].includes(value as string)) throw new TypeError(`${name}: ${JSON.stringify(value)} cannot be part of a path`);
  }
  return defaultPathSerializer(template, values);
}
