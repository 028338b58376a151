export type StoreOutcome = "handled" | "duplicate" | "in_progress";

/** Remembers which events are finished. `Tx` is what it gives a handler to work with, if anything. */
export interface Store<Tx = undefined> {
  /** Runs `work` unless the key is finished or another copy has it, and finishes the key only if `work` succeeds. */
  once(key: string, work: (tx: Tx) => Promise<void>): Promise<StoreOutcome>;
}

/** How long Redis and PostgreSQL remember an id: well past the week in which pombo can replay. */
export const defaultRetentionDays = 30;

/** A store for one process. It remembers the last `capacity` ids, until a restart. */
export function memoryStore(capacity = 100_000): Store {
  const running = new Set<string>();
  const finished = new Set<string>();
  return {
    async once(key, work) {
      if (finished.has(key)) return "duplicate";
      if (running.has(key)) return "in_progress";
      running.add(key);
      try {
        await work(undefined);
      } finally {
        running.delete(key);
      }
      finished.add(key);
      const [oldest = ""] = finished;
      if (finished.size > capacity) finished.delete(oldest);
      return "handled";
    },
  };
}
