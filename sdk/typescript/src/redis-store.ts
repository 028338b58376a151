import { randomUUID } from "node:crypto";
import { defaultRetentionDays, type Store } from "./store.js";

/** A client from ioredis, or from node-redis. */
export type RedisClient = { call(command: string, ...args: string[]): Promise<unknown> } | { sendCommand(args: string[]): Promise<unknown> };

// A key holds its owner while the event is being handled, and this value afterwards.
const finished = "finished";
// How long an event waits after its process has died. A live process renews its lease.
const leaseMs = 30_000;
// Both clients queue commands while Redis is away, which would leave a request unanswered.
const timeoutMs = 5_000;

const claimScript = `
  local owner = redis.call('GET', KEYS[1]) or ARGV[1]
  if owner == ARGV[1] then redis.call('SET', KEYS[1], owner, 'PX', ARGV[2]) end
  return owner`;
const releaseScript = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

/** A store that processes share. An id that Redis evicts or loses lets a duplicate through. */
export function redisStore(client: RedisClient, { prefix = "pombo:received:", retentionDays = defaultRetentionDays } = {}): Store {
  function send(command: string, ...args: string[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const reply = "call" in client ? client.call(command, ...args) : client.sendCommand([command, ...args]);
      const timer = setTimeout(() => reject(new Error("Redis did not answer in time")), timeoutMs);
      reply.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
  // If the id cannot be marked, a duplicate is possible. Asking for a retry would make one certain.
  const warn = (error: unknown) => console.warn("pombo: could not update a webhook's id in Redis:", error);

  return {
    async once(id, work) {
      const [key, owner] = [prefix + id, randomUUID()];
      const claim = () => send("EVAL", claimScript, "1", key, owner, String(leaseMs));
      const holder = String(await claim());
      if (holder !== owner) return holder === finished ? "duplicate" : "in_progress";

      const renewal = setInterval(() => void claim().catch(warn), leaseMs / 3);
      try {
        await work(undefined).finally(() => clearInterval(renewal));
      } catch (error) {
        await send("EVAL", releaseScript, "1", key, owner).catch(warn);
        throw error;
      }
      await send("SET", key, finished, "EX", String(Math.ceil(retentionDays * 86_400))).catch(warn);
      return "handled";
    },
  };
}
