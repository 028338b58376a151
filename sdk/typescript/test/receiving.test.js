// go test ./sdk runs these, with the package installed and the servers started.
import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import express from "express";
import Redis from "ioredis";
import pg from "pg";
import { createReceiver, MalformedEvent, memoryStore, postgresStore, redisStore, Verifier } from "pombo";
import { createClient } from "redis";

const secret = "a secret";
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const ioredis = new Redis(process.env.REDIS_URL);
const nodeRedis = await createClient({ url: process.env.REDIS_URL }).connect();
after(() => Promise.all([pool.end(), ioredis.quit(), nodeRedis.quit()]));

function signed(tenant, ids, url = "http://localhost/") {
  const body = JSON.stringify({ events: ids.map((id) => ({ id, tenant, type: "a.b", timestamp: "2027-01-02T10:00:00Z", data: null })) });
  const signature = "sha256=" + createHmac("sha256", secret).update(body).digest("hex");
  return new Request(url, { method: "POST", body, headers: { "X-Hub-Signature-256": signature, "Content-Type": "application/json" } });
}

function receiver(options) {
  return createReceiver({ secret, profile: "github", onError() {}, ...options });
}

function sender(tenant, options) {
  const { fetch } = receiver(options);
  return async (...ids) => (await fetch(signed(tenant, ids))).status;
}

for (const { name, profile, raw, secrets, headers, body, now, error, events } of JSON.parse(readFileSync("vectors.json"))) {
  test(name, () => {
    const verify = () => new Verifier({ secret: secrets, profile, raw }).verify(headers, Buffer.from(body), new Date(now * 1000));
    if (error) {
      assert.throws(verify, { bad_secret: /^TypeError: secret: /, malformed: MalformedEvent }[error] ?? { reason: error });
    } else {
      assert.deepEqual(verify().map(({ id, tenant, type, test, data }) => ({ id, tenant, type, test, data })), events);
    }
  });
}

const stores = { memory: memoryStore(), ioredis: redisStore(ioredis), "node-redis": redisStore(nodeRedis), PostgreSQL: postgresStore(pool) };
for (const [name, store] of Object.entries(stores)) {
  test(`${name}: an id is marked only after its handler succeeds`, async () => {
    const calls = [];
    const failures = new Map([["c", new Error("down")], ["bad", new MalformedEvent()]]);
    const handle = async ({ id }) => {
      calls.push(id);
      if (failures.has(id)) throw failures.get(id);
    };
    const send = sender(name, { store, handle });
    assert.equal(await send("a"), 200);
    assert.equal(await send("a", "b", "c", "d"), 500);
    failures.delete("c");
    assert.equal(await send("b", "c", "d", "d"), 200);
    assert.equal(await send("bad", "e"), 400);
    assert.equal(await sender(`other ${name}`, { store, handle })("a"), 200);
    assert.equal(calls.join(" "), "a b c c d bad e a");
  });

  test(`${name}: of 50 copies one runs, and the rest are told to come back`, async () => {
    let effects = 0;
    let finish;
    const othersAnswered = new Promise((resolve) => (finish = resolve));
    const send = sender(name, { store, handle: () => (++effects > 1 ? finish() : othersAnswered) });
    const statuses = [];
    await Promise.all(Array.from({ length: 50 }, async () => statuses.push(await send("raced")) === 49 && finish()));
    assert.deepEqual(statuses, [...Array(49).fill(503), 200]);
    assert.equal(await send("raced"), 200);
    assert.equal(effects, 1);
  });
}

test("memory forgets the oldest id", async () => {
  const calls = [];
  await sender("acme", { store: memoryStore(2), handle: ({ id }) => calls.push(id) })("a", "b", "c", "b", "a");
  assert.equal(calls.join(""), "abca");
});

test("PostgreSQL keeps nothing of a transaction that fails", async () => {
  const insert = (tx) => tx.query("INSERT INTO credits VALUES ('undone')");
  for (const spoil of [
    () => Promise.reject(new Error("down")),
    (tx) => tx.query("SELECT 1/0").catch(() => {}),
    (tx) => tx.query("SELECT pg_terminate_backend(pg_backend_pid())"),
  ]) {
    assert.ok((await sender("acme", { store: stores.PostgreSQL, handle: (_, tx) => insert(tx).then(() => spoil(tx)) })("undone")) >= 500);
  }
  assert.equal(await sender("acme", { store: stores.PostgreSQL, handle: (_, tx) => insert(tx) })("undone"), 200);
  assert.equal((await pool.query("SELECT FROM credits WHERE event = 'undone'")).rowCount, 1);
});

test("PostgreSQL forgets an id after its retention", async () => {
  let effects = 0;
  const send = () => sender("acme", { store: postgresStore(pool, { retentionDays: 0 }), handle: () => effects++ })("expiring");
  assert.deepEqual([await send(), await send(), effects], [200, 200, 2]);
});

test("a store that is down asks for a retry", async () => {
  assert.equal(await sender("acme", { store: redisStore(createClient()), handle: assert.fail })("a"), 503);
});

test("Express: a raw parser is fine, and a JSON parser is named", async (t) => {
  const handler = receiver({ handle() {} }).express;
  const server = express().post("/raw", express.raw({ type: "*/*" }), handler).post("/json", express.json(), handler).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const post = (path) => globalThis.fetch(signed("acme", ["a"], `http://127.0.0.1:${server.address().port}${path}`));
  assert.equal((await post("/raw")).status, 200);
  const parsed = await post("/json");
  assert.equal(parsed.status, 500);
  assert.match(await parsed.text(), /before any body parser/);
});
