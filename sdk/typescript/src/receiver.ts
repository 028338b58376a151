import type { IncomingMessage, ServerResponse } from "node:http";
import { MalformedEvent, type WebhookEvent } from "./events.js";
import { SignatureError } from "./signatures.js";
import { memoryStore, type Store } from "./store.js";
import { Verifier, type RequestHeaders, type VerifierOptions } from "./verifier.js";

export interface ReceiverOptions<Tx = undefined> extends VerifierOptions {
  /** Does an event's work. If it throws, the event is tried again. */
  handle: (event: WebhookEvent, tx: Tx) => unknown;
  /** Remembers ids; in this process's memory by default. */
  store?: Store<Tx>;
  /** The size past which a request gets 413; 2 MiB by default. */
  maxBodyBytes?: number;
  /** Is told why a handler or the store failed; `console.error` by default. */
  onError?: (error: unknown, event?: WebhookEvent) => void;
}

export interface Receiver {
  /** A handler for the fetch API. */
  fetch: (request: Request) => Promise<Response>;
  /** A handler for Express, or for Node's http module. Put it before any JSON parser. */
  express: (request: IncomingMessage & { body?: unknown }, response: ServerResponse) => Promise<void>;
}

// pombo retries 408, 500 and 503. No reply has Retry-After, which would hold the whole subscription for one event.
const statuses = {
  handled: 200,
  duplicate: 200,
  malformed: 400,
  refused: 401,
  not_post: 405,
  interrupted: 408,
  too_large: 413,
  failed: 500,
  in_progress: 503,
  unavailable: 503,
};

type Outcome = keyof typeof statuses;
type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

interface Reply {
  status: number;
  headers: Record<string, string>;
  text: string;
}

function reply(outcome: Outcome, detail?: string): Reply {
  const headers = { "Content-Type": "text/plain; charset=utf-8", ...(outcome === "not_post" && { Allow: "POST" }) };
  return { status: statuses[outcome], headers, text: detail ? `${outcome}: ${detail}` : outcome };
}

/** Makes handlers that call `handle` for each authentic event until one call succeeds, and answer 2xx only after that. */
export function createReceiver<Tx = undefined>(options: ReceiverOptions<Tx>): Receiver {
  const verifier = new Verifier(options);
  const { handle, store = memoryStore() as Store<Tx>, maxBodyBytes = 2 << 20, onError = logError } = options;

  async function process(event: WebhookEvent): Promise<Outcome> {
    let failure: Outcome = "unavailable";
    try {
      return await store.once(`${encodeURIComponent(event.tenant)}/${encodeURIComponent(event.id)}`, async (tx) => {
        try {
          await handle(event, tx);
        } catch (error) {
          failure = error instanceof MalformedEvent ? "malformed" : "failed";
          throw error;
        }
      });
    } catch (error) {
      onError(error, event);
      return failure;
    }
  }

  async function processAll(events: WebhookEvent[]): Promise<Outcome> {
    let answer: Outcome = "duplicate";
    for (const event of events) {
      const outcome = await process(event);
      // Later events wait for the retry, since they may depend on this one.
      if (statuses[outcome] >= 500) return outcome;
      // A malformed event stops no other, but the sender must hear of it.
      if (answer !== "malformed") answer = outcome;
    }
    return answer;
  }

  /** `chunks` is undefined if something else has consumed the body. */
  async function receive(method: string | undefined, headers: RequestHeaders, chunks: Chunks | undefined): Promise<Reply> {
    if (method !== "POST") return reply("not_post");
    if (!chunks) {
      const advice = "the body was read before the receiver got it; put the receiver before any body parser";
      onError(new Error(advice));
      return reply("failed", advice);
    }
    const body = await readBody(chunks, maxBodyBytes);
    if (typeof body === "string") return reply(body);
    try {
      return reply(await processAll(verifier.verify(headers, body)));
    } catch (error) {
      if (error instanceof SignatureError) return reply("refused", error.message);
      if (error instanceof MalformedEvent) return reply("malformed", error.message);
      throw error;
    }
  }

  return {
    async fetch(request) {
      const { text, ...init } = await receive(request.method, request.headers, request.bodyUsed ? undefined : (request.body ?? []));
      return new Response(text, init);
    },
    async express(request, response) {
      // Destroying the stream at the size limit would leave no way to answer.
      const stream = request.readableEnded ? undefined : request.iterator({ destroyOnReturn: false });
      const { status, headers, text } = await receive(request.method, request.headers, request.body instanceof Uint8Array ? [request.body] : stream);
      response.writeHead(status, headers).end(text);
      request.resume();
    },
  };
}

async function readBody(chunks: Chunks, limit: number): Promise<Buffer | Outcome> {
  const parts: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > limit) return "too_large";
      parts.push(chunk);
    }
  } catch {
    return "interrupted";
  }
  return Buffer.concat(parts);
}

function logError(error: unknown, event?: WebhookEvent): void {
  console.error("pombo: webhook %s was not handled:", event?.id ?? "request", error);
}
