import { setTimeout as sleep } from "node:timers/promises";

/** A call that failed. */
export class PomboError extends Error {
  override name = "PomboError";
  /** The ids of the events that were being published, under which it is safe to publish them again. */
  eventIds: string[] = [];

  constructor(
    message: string,
    /** Undefined if no answer came. */
    readonly status: number | undefined,
    /** The change may have been made all the same, as after a timeout. */
    readonly inDoubt: boolean,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface Policy {
  retries: number;
  timeoutMs: number;
}

const firstBackoffMs = 250;
const longestBackoffMs = 8_000;
const longestRetryAfterMs = 60_000; // a longer wait is the caller's to decide on

/**
 * Tries a request until it succeeds, or until another try would be useless or unsafe, and then throws
 * a PomboError. `repeatable` says that sending it twice does no more than sending it once.
 */
export async function send(request: Request, repeatable: boolean, { retries, timeoutMs }: Policy): Promise<Response> {
  let inDoubt = false;
  for (let failures = 0; ; failures++) {
    let failure: Failure;
    try {
      // A redirect would turn a POST into a GET, whose answer could pass for success.
      const response = await fetch(request.clone(), { redirect: "manual", signal: AbortSignal.any([request.signal, AbortSignal.timeout(timeoutMs)]) });
      // An answer that is cut short is a failure too, so it is read here.
      const body = await response.arrayBuffer();
      if (response.ok) return new Response(body.byteLength > 0 ? body : null, response);
      failure = refusal(response, new TextDecoder().decode(body));
    } catch (error) {
      request.signal.throwIfAborted();
      failure = noAnswer(error as Error);
    }

    const { message, status, mayHaveActed, retryAfterMs, cause } = failure;
    inDoubt ||= mayHaveActed && request.method !== "GET";
    const temporary = status === undefined || status >= 500 || status === 408 || status === 429;
    if (!temporary || failures >= retries || (inDoubt && !repeatable) || retryAfterMs > longestRetryAfterMs) {
      throw new PomboError(message, status, inDoubt, { cause });
    }
    // The jitter keeps clients that failed together from coming back together.
    const backoff = Math.min(firstBackoffMs * 2 ** failures, longestBackoffMs);
    await sleep(Math.max(backoff, retryAfterMs) + (Math.random() * backoff) / 4, undefined, { signal: request.signal });
  }
}

interface Failure {
  message: string;
  status?: number;
  mayHaveActed: boolean;
  retryAfterMs: number;
  cause?: Error;
}

function noAnswer(error: Error): Failure {
  const cause = (error.cause ?? error) as NodeJS.ErrnoException;
  const neverSent = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"].includes(cause.code ?? "");
  return { message: `no answer from pombo: ${cause.message || cause.code}`, mayHaveActed: !neverSent, retryAfterMs: 0, cause: error };
}

function refusal({ status, statusText, headers }: Response, body: string): Failure {
  let detail = status < 400 ? "redirected; give pombo's final URL" : statusText;
  try {
    detail = (JSON.parse(body) as { detail?: string }).detail ?? detail;
  } catch {
    // A proxy's page has no detail.
  }
  const retryAfter = headers.get("retry-after") ?? "";
  const retryAfterMs = Number(retryAfter) * 1000 || Date.parse(retryAfter) - Date.now() || 0;
  return { message: `${detail} (HTTP ${status})`, status, mayHaveActed: status >= 500, retryAfterMs };
}
