"""go test ./sdk runs these, with the package installed and the servers started."""

import asyncio
import contextlib
import hmac
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import timedelta
from pathlib import Path

import django
import psycopg
import pytest
import redis
import redis.asyncio
from starlette.requests import Request

import pombo.django
import pombo.fastapi
from pombo import (
    MalformedEvent,
    MemoryStore,
    PostgresStore,
    Receiver,
    RedisStore,
    SignatureError,
    SQLiteStore,
    Verifier,
)

VECTORS = json.loads(Path("vectors.json").read_text(encoding="utf-8"))
VERIFIER = Verifier("a secret", profile="github")


def connect():
    return psycopg.connect(os.environ["DATABASE_URL"])


def signed(*ids, tenant="acme"):
    events = [{"id": id, "tenant": tenant, "type": "a.b", "timestamp": "2027-01-02T10:00:00Z", "data": 1} for id in ids]
    body = json.dumps({"events": events}).encode()
    return {"X-Hub-Signature-256": "sha256=" + hmac.new(b"a secret", body, "sha256").hexdigest()}, body


def send(store, handle, *ids, tenant="acme"):
    return Receiver(VERIFIER, handle, store=store).receive(*signed(*ids, tenant=tenant)).status


@pytest.fixture(params=["memory", "Redis", "PostgreSQL", "SQLite"])
def store(request, tmp_path):
    return {
        "memory": MemoryStore(),
        "Redis": RedisStore(redis.Redis.from_url(os.environ["REDIS_URL"])),
        "PostgreSQL": PostgresStore(connect),
        "SQLite": SQLiteStore(tmp_path / "ids.db"),
    }[request.param]


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["name"])
def test_vectors(vector):
    error, events = None, []
    try:
        verifier = Verifier(vector["secrets"], profile=vector["profile"], raw=vector["raw"])
        events = verifier.verify(vector["headers"], vector["body"].encode(), vector["now"])
    except SignatureError as refusal:
        error = refusal.reason
    except MalformedEvent:
        error = "malformed"
    except ValueError as mistake:
        error = str(mistake).startswith("secret: ") and "bad_secret"
    got = [{name: getattr(event, name) for name in ("id", "tenant", "type", "test", "data")} for event in events]
    assert (error, got) == (vector["error"], vector["events"])


def test_an_id_is_marked_only_after_its_handler_succeeds(store):
    calls, failures = [], {"c": OSError("down"), "bad": MalformedEvent()}

    async def handle(event):
        calls.append(event.id)
        if event.id in failures:
            raise failures[event.id]

    assert send(store, handle, "a") == 200
    assert send(store, handle, "a", "b", "c", "d") == 500
    del failures["c"]
    assert send(store, handle, "b", "c", "d", "d") == 200
    assert send(store, handle, "bad", "e") == 400
    assert send(store, handle, "a", tenant="other") == 200
    assert " ".join(calls) == "a b c c d bad e a"


def test_of_50_copies_one_runs(store):
    effects, statuses, others_answered = [], [], threading.Event()
    copies_wait = isinstance(store, SQLiteStore)

    def handle(event):
        effects.append(event.id)
        assert copies_wait or others_answered.wait(60)

    with ThreadPoolExecutor(50) as pool:
        for copy in as_completed([pool.submit(send, store, handle, "raced") for _ in range(50)]):
            statuses.append(copy.result())
            if len(statuses) == 49:
                others_answered.set()
    assert statuses == [200 if copies_wait else 503] * 49 + [200]
    assert send(store, handle, "raced") == 200
    assert effects == ["raced"]


def test_memory_forgets_the_oldest_id():
    calls = []
    send(MemoryStore(2), lambda event: calls.append(event.id), *"abcba")
    assert "".join(calls) == "abca"


def test_sql_forgets_an_id_after_its_retention(tmp_path):
    calls = []
    for _ in range(2):
        send(SQLiteStore(tmp_path / "ids.db", retention=timedelta(0)), calls.append, "a")
    assert len(calls) == 2


def test_postgres_keeps_nothing_of_a_transaction_that_fails():
    def insert(event):
        event.tx.execute("INSERT INTO credits VALUES ('undone')")

    def fail(event):
        insert(event)
        raise OSError("down")

    def hide_an_error(event):
        insert(event)
        with contextlib.suppress(psycopg.Error):
            event.tx.execute("SELECT 1/0")

    statuses = [send(PostgresStore(connect), handle, "undone") for handle in (fail, hide_an_error, insert, insert)]
    assert statuses == [500, 503, 200, 200]
    with connect() as db:
        assert db.execute("SELECT count(*) FROM credits WHERE event = 'undone'").fetchone() == (1,)


def test_a_store_that_is_down_asks_for_a_retry(tmp_path):
    assert send(SQLiteStore(tmp_path / "absent" / "ids.db"), pytest.fail, "a") == 503


def test_an_async_redis_client_is_refused():
    with pytest.raises(TypeError, match="redis.asyncio"):
        RedisStore(redis.asyncio.Redis.from_url(os.environ["REDIS_URL"]))


def test_fastapi_runs_an_async_handler_on_its_own_loop():
    loops, (headers, body) = [], signed("a")

    async def handle(_):
        loops.append(asyncio.get_running_loop())

    async def receive():
        return {"type": "http.request", "body": body}

    async def post():
        scope = {"type": "http", "headers": [(name.encode(), value.encode()) for name, value in headers.items()]}
        response = await pombo.fastapi.endpoint(Receiver(VERIFIER, handle))(Request(scope, receive))
        assert (response.status_code, loops) == (200, [asyncio.get_running_loop()])

    asyncio.run(post())


def test_django_undoes_only_the_event_that_failed(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.django_settings")
    django.setup()
    from django.db import connection
    from django.test import RequestFactory

    def handle(event):
        connection.cursor().execute("INSERT INTO credits VALUES (%s)", [event.id])
        assert event.id == "a"

    connection.cursor().execute("CREATE TABLE credits (event TEXT)")
    headers, body = signed("a", "b")
    request = RequestFactory().post("/", body, "application/json", headers=headers)
    assert pombo.django.view(Receiver(VERIFIER, handle))(request).status_code == 500
    assert connection.cursor().execute("SELECT event FROM credits").fetchall() == [("a",)]
