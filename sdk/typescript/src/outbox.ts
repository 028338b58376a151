import { encodeData, newEventId, type NewEvent } from "./new-event.js";
import type { Queryable } from "./postgres-store.js";

/**
 * Adds an event to the table `pombo_outbox`, and returns its id. Give it the client that holds your
 * transaction: pombo publishes the event if, and only if, that commits.
 */
export async function insertIntoOutbox(tx: Queryable, tenant: string, event: Omit<NewEvent, "timestamp">): Promise<string> {
  const { id = newEventId(), type, data, ordering_key, tags, deliver_at } = event;
  // A column that is left out takes the table's default.
  const given = Object.entries({ tenant, type, data: encodeData(data), id, ordering_key, tags, deliver_at }).filter(([, value]) => value !== undefined);
  await tx.query(
    `INSERT INTO pombo_outbox (${given.map(([column]) => column).join(", ")}) VALUES (${given.map((_, i) => `$${i + 1}`).join(", ")})`,
    given.map(([, value]) => value),
  );
  return id;
}
