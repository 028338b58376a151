package expr

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sort"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/work"
)

// listOf returns an array of about size bytes that ends in last.
func listOf(item string, size int, last string) string {
	return "[" + strings.Repeat(item+",", size/(len(item)+1)) + last + "]"
}

func wideObject(members int) string {
	var text strings.Builder
	for i := range members {
		fmt.Fprintf(&text, `"%x":%d,`, i, i)
	}
	return "{" + text.String() + `"last":1}`
}

const mebibyte = 1 << 20

func TestOnePassFitsTheBudget(t *testing.T) {
	long := `"` + strings.Repeat("ab ", mebibyte/3) + `end"`
	for _, c := range []struct{ source, data string }{
		{`data.exists(i, i.sku == "gift")`, listOf(`{"sku":"a"}`, 16*mebibyte, `{"sku":"gift"}`)},
		{`data.exists(i, i.sku == "gift" || i.kind == "gift")`, listOf(`{}`, mebibyte, `{"sku":"gift"}`)},
		{`data.all(n, n * 1.2 >= 0 && n in [0, 1, 2])`, listOf(`1`, mebibyte, `1`)},
		{`data.all(n, n * 1.2 / 7 < 1 && n == 1.5)`, listOf(`1.5`, mebibyte, `1.5`)},
		{`data.filter(i, !has(i.a)).map(i, i).size() > 0`, listOf(`{}`, mebibyte, `{}`)},
		{`data.map(n, {"n": n}).size() > 0`, listOf(`7`, mebibyte, `7`)},
		{`data.exists_one(s, s + "!" == "b!")`, listOf(`"a"`, mebibyte, `"b"`)},
		{`data.all(s, s.matches("^[a-z]{1,64}@[a-z.]{1,255}$"))`, listOf(`"ada@example.com"`, mebibyte, `"a@b"`)},
		{`data.all(s, timestamp(s).getHours("Europe/Lisbon") == 10)`, listOf(`"2027-01-02T10:00:00Z"`, mebibyte/16, `"2027-01-02T10:00:00Z"`)},
		{`data.all(k, data[k] >= 0)`, wideObject(80_000)},
		{`data.list.all(i, data.text != "" && size(data.list) > 1)`, `{"text":` + long + `,"list":` + listOf(`0`, mebibyte, `0`) + `}`},
		{`data.matches("(?i)\\b(end|stop)$") && data.contains("end") && data.split(" ").join("-").size() > 0`, long},
		{`data == data`, listOf(`0`, mebibyte, `0`)},
		{`data.map(k, data[k]).sort().distinct().size() == 80000`, wideObject(80_000)},
	} {
		if got, err := transform(c.source, c.data); got != "true" {
			t.Errorf("%s: got %s, %v", c.source, got, err)
		}
	}
}

func TestCostlyExpressionsAreStopped(t *testing.T) {
	numbers, long := listOf(`1`, 11_000, `1`), `"`+strings.Repeat("a", 100_000)+`"`
	for _, c := range []struct{ source, data string }{
		{`data.all(a, data == data)`, numbers},
		{`data.all(a, data.all(b, a == b))`, numbers},
		{`data.all(a, data.all(b, true)) || true`, numbers},
		{`data.all(a, !(2 in data))`, numbers},
		{`data.all(a, size(data + data) > 0)`, numbers},
		{`data.map(a, data)`, numbers},
		{`data.map(a, [a]).distinct().size() + data.map(a, data).flatten().size()`, numbers},
		{`"%s".format([data.map(a, data)])`, numbers},
		{`[[data, data]]` + strings.Repeat(`.map(a, [a, a])`, 30), `1`},
		{`[data]` + strings.Repeat(`.map(s, s + s)`, 30) + `.size()`, `"a"`},
		{`data.matches("a{1000}b")`, long},
		{`data.replace("a", data).size()`, long},
		{`data.split("").join(data).size()`, long},
		{`data.indexOf(data.substring(50000) + "b")`, long},
		{`lists.range(5000).all(i, !data.contains("ab"))`, long},
		{`lists.range(5000).all(i, size(data) > 0)`, long},
		{`lists.range(5000).all(i, !"".matches("a{1000}" + string(i)))`, `1`},
		{`data.matches("(?i)` + strings.Repeat(`[B-\\x{1E942}]`, 100) + `")`, `"a"`},
		{`lists.range(9000000000000).size()`, `1`},
	} {
		_, err := transform(c.source, c.data)
		if !errors.Is(err, work.ErrWork) && !errors.Is(err, work.ErrMemory) && (err == nil || !strings.Contains(err.Error(), "the limit for this event")) {
			t.Errorf("%.80s: got %v", c.source, err)
		}
	}
}

func TestCompilingTakesLittleMemoryHoweverTypesNest(t *testing.T) {
	for _, source := range []string{
		`[1]` + strings.Repeat(`.map(a, {a: a})`, 12),
		`[1]` + strings.Repeat(`.map(a, [[[[[[[[a]]]]]]]])`, 15),
		`data.?a` + strings.Repeat(`.optMap(a, optional.of({a: a}))`, 10),
		`data.matches("` + strings.Repeat(`a{1000}`, 2000) + `")`,
	} {
		if _, err := CompileTransform("1"); err != nil { // the first builds the environment
			t.Fatal(err)
		}
		if size := allocated(func() {
			if _, err := CompileTransform(source); err != nil {
				t.Error(err)
			}
		}); size > 20 {
			t.Errorf("%.60s: compiling allocated %d MiB", source, size)
		}
	}
}

// allocated returns how many MiB a function allocates.
func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) / mebibyte
}

func TestAResultDoesNotDependOnWhatRanBefore(t *testing.T) {
	data := wideObject(2000)
	probe := func(rounds int, event *Event) bool {
		compiled, err := CompileTransform(fmt.Sprintf(`lists.range(%d).all(i, data.all(k, data[k] >= 0))`, rounds))
		if err != nil {
			t.Fatal(err)
		}
		_, err = compiled.JSON(t.Context(), event)
		return err == nil
	}
	shared := eventWith(data)
	tooMany := sort.Search(1000, func(rounds int) bool { return !probe(rounds, eventWith(data)) })
	if probe(tooMany, shared) || !probe(tooMany-1, shared) || probe(tooMany, shared) {
		t.Errorf("a new event allows %d rounds, and a used one does not do the same", tooMany-1)
	}
}

// hangingUp is a context that ends once it has been asked a few times.
type hangingUp struct {
	context.Context
	left int
}

func (h *hangingUp) Err() error {
	if h.left--; h.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAnEvaluationEndsWithItsContextAndTheEventStaysUsable(t *testing.T) {
	filter, err := CompileFilter(`data.all(n, n == 1) || true`)
	if err != nil {
		t.Fatal(err)
	}
	event := eventWith(listOf(`1`, mebibyte/4, `1`))
	for _, checks := range []int{0, 5, 200} {
		if match, err := filter.Matches(&hangingUp{t.Context(), checks}, event); match || !errors.Is(err, context.Canceled) {
			t.Errorf("after %d checks: got %v, %v", checks, match, err)
		}
	}
	if match, err := filter.Matches(t.Context(), event); !match {
		t.Error(err)
	}
}

func TestSixtyLargeEventsTakeLittleMemory(t *testing.T) {
	filter, err := CompileFilter(`size(data) > 0`)
	if err != nil {
		t.Fatal(err)
	}
	data := []byte(listOf(`{}`, mebibyte, `{}`))
	size := allocated(func() {
		for range 60 {
			if match, err := filter.Matches(t.Context(), &Event{Data: data}); !match {
				t.Fatal(err)
			}
		}
	})
	if size > 120 {
		t.Errorf("they allocated %d MiB", size)
	}
}
