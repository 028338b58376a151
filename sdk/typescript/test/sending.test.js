// go test ./sdk runs these, with the package installed and the servers started.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import pg from "pg";
import { insertIntoOutbox, Pombo, RawJSON } from "pombo";

const { POMBO_URL: url, POMBO_API_KEY: key } = process.env;
const pombo = new Pombo({ url: `${url}/`, key: `${key}\n` });
const awkward = '{"z": 1.10, "n":9007199254740993,"s":"é🕊"}';
const event = { type: "a.b", data: null };

/** Returns a client of a proxy that gives these answers in turn, and then pombo's. "lose" drops pombo's answer. */
async function throughProxy(t, ...answers) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const [body, answer] = [await text(request), answers.shift()];
    requests.push({ path: request.url, body });
    if (Array.isArray(answer)) return response.writeHead(answer[0], answer[1]).end(answer[2]);
    const real = await globalThis.fetch(url + request.url, { method: request.method, headers: request.headers, body });
    const content = await real.text();
    return answer === "lose" ? response.destroy() : response.writeHead(real.status).end(content);
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return { client: new Pombo({ url: `http://127.0.0.1:${server.address().port}`, key, retries: 2 }), requests };
}

async function eventsOf(tenant) {
  return (await pombo.api.GET("/v1/tenants/{tenant}/events", { params: { path: { tenant } } })).data.data;
}

test("raw data arrives byte for byte", async () => {
  const { id, timestamp } = await pombo.publish("raw", { type: "a.b", data: new RawJSON(awkward), timestamp: new Date(1798900000000) });
  const { data } = await pombo.api.GET("/v1/tenants/{tenant}/events/{id}", { params: { path: { tenant: "raw", id } }, parseAs: "text" });
  assert.ok(data.includes(awkward), data);
  assert.equal(Date.parse(timestamp), 1798900000000);
});

test("a publish whose answer is lost is stored once", async (t) => {
  const { client, requests } = await throughProxy(t, "lose", [503]);
  const receipts = await client.publishBatch("lost", [event, event]);
  assert.equal(requests.length, 3);
  assert.deepEqual((await eventsOf("lost")).map(({ id }) => id).sort(), receipts.map(({ id }) => id).sort());
});

test("a publish that gives up says what is in doubt", async (t) => {
  const { client } = await throughProxy(t, "lose", [429], [429]);
  const error = await client.publish("doubt", event).catch((error) => error);
  assert.deepEqual([error.status, error.inDoubt, error.eventIds], [429, true, (await eventsOf("doubt")).map(({ id }) => id)]);
});

test("another change is repeated only if it cannot have been made", async (t) => {
  const { client, requests } = await throughProxy(t, [429], [502]);
  await assert.rejects(client.api.POST("/v1/keys", { body: { name: "a", role: "viewer" } }), { status: 502, inDoubt: true });
  assert.equal(requests.length, 2);
});

test("what is not pombo's answer is no success", async (t) => {
  const { client } = await throughProxy(t, [200, {}, "<html>"], [200, {}, "{}"], [302, { Location: "/" }], [429, { "Retry-After": "3600" }]);
  for (const message of [/not pombo's/, /not pombo's/, /redirected/, /HTTP 429/]) await assert.rejects(client.publish("acme", event), message);
});

test("a batch may span tenants", async () => {
  await pombo.publishAcrossTenants([{ tenant: "idp|one", id: "e1", ...event, tags: ["a"] }, { tenant: "two", id: "e2", ...event }]);
  assert.deepEqual([...(await eventsOf("idp|one")), ...(await eventsOf("two"))].map(({ id }) => id), ["e1", "e2"]);
});

test("bad input names its cause", async () => {
  await assert.rejects(pombo.publish("acme", { type: "a b", data: 1 }), { status: 422, inDoubt: false, message: /type/ });
  await assert.rejects(pombo.publish("..", event), /tenant/);
  await assert.rejects(pombo.api.DELETE("/v1/tenants/{tenant}/subscriptions/{id}", { params: { path: { tenant: "acme", id: ".." } } }), /id: /);
  await assert.rejects(pombo.publish("acme", { type: "a", data: { total: NaN } }), /total/);
  await assert.rejects(pombo.publish("acme", { ...event, deliver_at: new Date("soon") }), /deliver_at/);
  await assert.rejects(pombo.publish("acme", { type: "a" }), /data/);
  assert.throws(() => new RawJSON('1,"id":"other"'), SyntaxError);
  assert.throws(() => new Pombo({ url }), /key/);
});

test("an outbox row holds every field, and goes with its transaction", async (t) => {
  const db = new pg.Client(process.env.DATABASE_URL);
  t.after(() => db.end());
  await db.connect();
  await db.query("BEGIN");
  const fields = { type: "a.b", ordering_key: "k", tags: ["a,b", 'c"'], deliver_at: new Date(1798900000000) };
  const id = await insertIntoOutbox(db, "undone", { ...fields, data: new RawJSON(awkward) });
  const read = async () => (await db.query("SELECT id::text, type, data::text, ordering_key, tags, deliver_at FROM pombo_outbox WHERE tenant = 'undone'")).rows;
  assert.deepEqual(await read(), [{ id, data: awkward, ...fields }]);
  await db.query("ROLLBACK");
  assert.deepEqual(await read(), []);
});
