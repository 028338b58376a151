"""go test ./sdk runs these, with the package installed and the servers started."""

import os
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer
from urllib.request import Request, urlopen

import psycopg
import pytest

from pombo import NewEvent, Pombo, PomboError, RawJSON, insert_into_outbox

URL, KEY = os.environ["POMBO_URL"], os.environ["POMBO_API_KEY"]
AWKWARD = '{"z": 1.10, "n":9007199254740993,"s":"é🕊"}'
MOMENT = datetime(2027, 1, 2, 10, tzinfo=UTC)

pombo = Pombo(URL + "/", KEY + "\n")


class Proxy(BaseHTTPRequestHandler):
    """Gives the server's answers in turn, and then pombo's. "lose" drops pombo's answer."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, body))
        answer = self.server.answers.pop(0) if self.server.answers else None
        if not isinstance(answer, tuple):
            with urlopen(Request(URL + self.path, body, dict(self.headers))) as real:
                if answer == "lose":
                    return
                answer = (real.status, {"Content-Type": "application/json"}, real.read())
        status, headers, content = answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


@pytest.fixture
def proxy():
    with TCPServer(("127.0.0.1", 0), Proxy) as server:
        server.requests, server.client = [], Pombo(f"http://127.0.0.1:{server.server_address[1]}", KEY, retries=2)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def ids_of(tenant):
    return {event["id"] for event in pombo.api.list_events(tenant)["data"]}


def test_raw_data_arrives_byte_for_byte():
    receipt = pombo.publish("raw", NewEvent("a.b", RawJSON(AWKWARD), timestamp=MOMENT))
    with urlopen(Request(f"{URL}/v1/tenants/raw/events", headers={"Authorization": f"Bearer {KEY}"})) as response:
        assert AWKWARD in response.read().decode()
    assert datetime.fromisoformat(receipt["timestamp"]) == MOMENT


def test_a_publish_whose_answer_is_lost_is_stored_once(proxy):
    proxy.answers = ["lose", (503, {}, b"")]
    events = [NewEvent("a.b", None), NewEvent("a.b", None)]
    proxy.client.publish_batch("lost", events)
    assert len(proxy.requests) == 3
    assert ids_of("lost") == {event.id for event in events}


def test_a_publish_that_gives_up_says_that_it_is_in_doubt(proxy):
    proxy.answers = ["lose", (429, {}, b""), (429, {}, b"")]
    with pytest.raises(PomboError) as raised:
        proxy.client.publish("doubt", NewEvent("a.b", 1))
    assert (raised.value.status, raised.value.in_doubt) == (429, True)


def test_another_change_is_repeated_only_if_it_cannot_have_been_made(proxy):
    proxy.answers = [(429, {}, b""), (502, {}, b"<html>")]
    with pytest.raises(PomboError, match="502"):
        proxy.client.api.create_key({"name": "a", "role": "viewer"})
    assert len(proxy.requests) == 2


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {}, b"<html>"), "not pombo's"),
        ((200, {"Content-Type": "application/json"}, b"{}"), "not pombo's"),
        ((302, {"Location": "/"}, b""), "redirected"),
        ((429, {"Retry-After": "3600"}, b""), "HTTP 429"),
    ],
)
def test_what_is_not_pombos_answer_is_no_success(proxy, answer, message):
    proxy.answers = [answer]
    with pytest.raises(PomboError, match=message):
        proxy.client.publish("acme", NewEvent("a.b", 1))


def test_a_batch_may_span_tenants():
    first, second = NewEvent("a.b", 1, tags=["a"]), NewEvent("a.b", 2)
    pombo.publish_across_tenants([("idp|one", first), ("two", second)])
    assert (ids_of("idp|one"), ids_of("two")) == ({first.id}, {second.id})


def test_the_rest_of_the_api():
    pombo.api.put_event_type("a/b", {"description": "é"})
    assert pombo.api.get_event_type("a/b")["description"] == "é"
    assert pombo.api.delete_event_type("a/b") is None
    with pytest.raises(PomboError, match="HTTP 404"):
        pombo.api.get_event_type("a/b")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: pombo.publish("acme", NewEvent("a b", 1)), "type.*HTTP 422"),
        (lambda: pombo.api.delete_subscription("acme", ".."), "path"),
        (lambda: pombo.publish("acme", NewEvent("a", float("nan"))), "JSON"),
        (lambda: NewEvent("a", 1, deliver_at=datetime(2027, 1, 2)), "deliver_at: has no time zone"),
        (lambda: NewEvent("a", 1, tags="order:7"), "tags"),
        (lambda: RawJSON('1,"id":"other"'), "Extra data"),
        (lambda: Pombo("localhost:8080", KEY), "url"),
    ],
)
def test_bad_input_names_its_cause(mistake, message):
    with pytest.raises((PomboError, TypeError, ValueError), match=message):
        mistake()


def test_an_outbox_row_holds_every_field_and_goes_with_its_transaction():
    event = NewEvent("a.b", RawJSON(AWKWARD), ordering_key="k", tags=("a,b", 'c"'), deliver_at=MOMENT)
    query = (
        "SELECT id::text, type, data::text, ordering_key, tags, deliver_at FROM pombo_outbox WHERE tenant = 'undone'"
    )
    with psycopg.connect(os.environ["DATABASE_URL"]) as db:
        insert_into_outbox(db.cursor(), "undone", event)
        assert db.execute(query).fetchall() == [(event.id, "a.b", AWKWARD, "k", ["a,b", 'c"'], MOMENT)]
        db.rollback()
        assert db.execute(query).fetchall() == []
