package sdk

import (
	"database/sql"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit/receivertest"
)

const secret = "whsec_cG9tYm8ncyBzZWNyZXQgZm9yIHRlc3RzLCAzMiBsb25n"

// language says how to run things in a project. In a server's arguments, PORT stands for its port.
type language struct {
	install   func(*testing.T) project
	extension string
	tests     []string
	servers   map[string][]string // each prints "handled <id>"
	sqlServer []string            // adds a row to credits for each event
}

func TestTypeScript(t *testing.T) {
	testLanguage(t, language{
		install: installTypeScript, extension: ".mjs",
		tests:     []string{"--test", "tests/receiving.test.js", "tests/sending.test.js"},
		servers:   map[string][]string{"Express": {"express.mjs"}, "fetch": {"tests/serve-fetch.js", "../route.mjs"}},
		sqlServer: []string{"tests/serve-fetch.js", "../once.mjs"},
	})
}

func TestPython(t *testing.T) {
	testLanguage(t, language{
		install: installPython, extension: ".py",
		tests: []string{"-m", "pytest", "-q", "tests"},
		servers: map[string][]string{
			"Flask":   {"-m", "flask", "--app", "flask_app", "run", "--port", "PORT"},
			"FastAPI": {"-m", "uvicorn", "fastapi_app:app", "--port", "PORT"},
			"Django":  {"-m", "django", "runserver", "--noreload", "--settings", "tests.django_settings", "PORT"},
		},
		sqlServer: []string{"-m", "flask", "--app", "tests/serve_once.py", "run", "--port", "PORT"},
	})
}

func testLanguage(t *testing.T, l language) {
	t.Parallel()
	installed, database := l.install(t), testservers.Postgres(t)
	db := testkit.Must(sql.Open("pgx", database))(t)
	t.Cleanup(func() { db.Close() })
	testkit.Must(db.Exec(installed.run(t, testkit.Binary(t), "outbox", "schema")))(t)
	testkit.Must(db.Exec("CREATE TABLE credits (event TEXT)"))(t)
	service := testkit.StartBinary(t, "--outbox", database)
	p := installed.with("POMBO_URL="+service.URL, "POMBO_API_KEY="+testkit.AdminKey, "WEBHOOK_SECRET="+secret,
		"DATABASE_URL="+database, "REDIS_URL="+testservers.Redis(t).URL)

	t.Run("the manual's senders", func(t *testing.T) {
		endpoint := testkit.NewReceiver(t)
		service.In(t).Subscribe("acme", endpoint.URL)
		if output := p.run(t, p.program, "send"+l.extension); !strings.Contains(output, service.URL+"/portal") || !strings.Contains(output, "3 events") {
			t.Errorf("got %s", output)
		}
		endpoint.Await(3)

		p.run(t, p.program, "outbox"+l.extension)
		if body := endpoint.Await(4)[3].Body; !strings.Contains(body, `"data":{"order":7}`) {
			t.Errorf("got %s", body)
		}
	})
	t.Run("its own tests", func(t *testing.T) { t.Log(p.run(t, p.program, l.tests...)) })

	for name, args := range l.servers {
		t.Run(name, func(t *testing.T) {
			url, server := p.serve(t, args)
			testReceiver(t, service.In(t), name, []string{url}, func(id string) int { return strings.Count(server.Output(), "handled "+id) })
		})
	}
	t.Run("two processes on PostgreSQL", func(t *testing.T) {
		first, _ := p.serve(t, l.sqlServer)
		second, _ := p.serve(t, l.sqlServer)
		testReceiver(t, service.In(t), "sql", []string{first, second}, func(id string) (count int) {
			check(t, db.QueryRow("SELECT count(*) FROM credits WHERE event = $1", id).Scan(&count))
			return count
		})
	})
}

func (p project) serve(t *testing.T, args []string) (url string, _ *testservers.Process) {
	port, args := testservers.FreePort(t), slices.Clone(args)
	if i := slices.Index(args, "PORT"); i >= 0 {
		args[i] = port
	}
	return "http://127.0.0.1:" + port + "/webhooks", testservers.Start(t, p.with("PORT="+port).command(p.program, args...), "127.0.0.1:"+port)
}

func testReceiver(t *testing.T, service *testkit.Service, tenant string, urls []string, effects func(id string) int) {
	service.Subscribe(tenant, urls[0], `"secret":"`+secret+`"`)
	service.Subscribe(tenant+"-batched", urls[0], `"secret":"`+secret+`"`, `"batch":{"max_events":2,"max_wait":"60s"}`)
	pair := []string{service.Publish(tenant+"-batched", "a", "1"), service.Publish(tenant+"-batched", "a", "2")}
	service.AwaitStatus(tenant+"-batched", pair[1], client.Succeeded)

	delivered := service.Publish(tenant, "invoice.paid", `{"s": "é🕊"}`)
	service.AwaitStatus(tenant, delivered, client.Succeeded)

	sender, raced := receivertest.Pombo(secret), receivertest.Event{ID: "raced", Tenant: tenant}
	var copies sync.WaitGroup
	for i := range 50 {
		sender.URL = urls[i%len(urls)]
		req := sender.Signed(raced)
		copies.Go(func() { expect(t, req, http.StatusOK, http.StatusServiceUnavailable) })
	}
	copies.Wait()

	expect(t, sender.Signed(receivertest.Batch(raced, receivertest.Event{ID: "batched"})), http.StatusOK)
	forged := receivertest.Event{ID: "forged", Tenant: tenant}
	expect(t, sender.Tampered(forged), http.StatusUnauthorized)
	expect(t, sender.Stale(forged), http.StatusUnauthorized)
	expect(t, sender.Signed(receivertest.Event{Body: "{"}), http.StatusBadRequest)
	expect(t, sender.Signed(receivertest.Event{Body: strings.Repeat(" ", 2<<20+1)}), http.StatusRequestEntityTooLarge)

	for id, want := range map[string]int{delivered: 1, pair[0]: 1, pair[1]: 1, "raced": 1, "batched": 1, "forged": 0} {
		if got := effects(id); got != want {
			t.Errorf("%s had %d effects, want %d", id, got, want)
		}
	}
}

func expect(t *testing.T, req *http.Request, statuses ...int) {
	t.Helper()
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Error(err)
		return
	}
	defer resp.Body.Close()
	if !slices.Contains(statuses, resp.StatusCode) {
		t.Errorf("got %d, want one of %d", resp.StatusCode, statuses)
	}
}
