import { defaultRetentionDays, type Store, type StoreOutcome } from "./store.js";

/** A client or a pool from node-postgres. */
export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
}

interface PoolClient extends Queryable {
  release(destroy?: boolean): void;
  on(event: "error", listener: () => void): unknown;
  off(event: "error", listener: () => void): unknown;
}

// The lock is for processes that start together. The test lets a role without CREATE use a table that exists.
const schema = `DO $$ BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('webhook_ids'));
  IF to_regclass('webhook_ids') IS NULL THEN
    CREATE TABLE IF NOT EXISTS webhook_ids (key TEXT PRIMARY KEY, expires_at BIGINT NOT NULL);
    CREATE INDEX IF NOT EXISTS webhook_ids_by_expiry ON webhook_ids (expires_at);
  END IF;
END $$`;

// Ids are deleted faster than they can be added, in steps too small to hold up a request.
const requestsPerSweep = 100;
const sweep = `DELETE FROM webhook_ids WHERE key IN (SELECT key FROM webhook_ids WHERE expires_at <= $1 ORDER BY expires_at LIMIT 500)`;

/**
 * A store that gives the handler a transaction, and records the id in it. What the handler does
 * through that transaction happens exactly once, whatever crashes.
 */
export function postgresStore(pool: Queryable & { connect(): Promise<PoolClient> }, { retentionDays = defaultRetentionDays } = {}): Store<Queryable> {
  let requests = 0;
  let hasTable = false;
  const now = () => Math.floor(Date.now() / 1000);

  async function attempt(tx: Queryable, key: string, work: (tx: Queryable) => Promise<void>): Promise<StoreOutcome> {
    // Copies are turned away at once, since each would hold a connection while it waited.
    const lock = await tx.query("SELECT 1 WHERE pg_try_advisory_xact_lock(hashtextextended($1, 0))", [key]);
    const done = await tx.query("SELECT 1 FROM webhook_ids WHERE key = $1", [key]);
    if (done.rows.length > 0) return "duplicate";
    if (lock.rows.length === 0) return "in_progress";
    await work(tx);
    // This comes last so that it fails if the handler has caught an error that spoiled the transaction.
    await tx.query("INSERT INTO webhook_ids (key, expires_at) VALUES ($1, $2)", [key, now() + Math.ceil(retentionDays * 86_400)]);
    return "handled";
  }

  return {
    async once(key, work) {
      if (!hasTable) await pool.query(schema);
      hasTable = true;
      if (requests++ % requestsPerSweep === 0) await pool.query(sweep, [now()]);

      const tx = await pool.connect();
      // Without a listener, a connection that breaks between queries would end the process.
      let broken = false;
      const markBroken = () => void (broken = true);
      tx.on("error", markBroken);
      try {
        await tx.query("BEGIN");
        const outcome = await attempt(tx, key, work);
        await tx.query("COMMIT");
        return outcome;
      } catch (error) {
        await tx.query("ROLLBACK").catch(markBroken);
        throw error;
      } finally {
        tx.off("error", markBroken);
        tx.release(broken);
      }
    },
  };
}
