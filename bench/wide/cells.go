package wide

import (
	"context"
	"fmt"
	"strings"

	"pmkv/bench"
	"pmkv/bench/compare"
	"pmkv/bench/load"
)

// pipelined is the headline's pipeline.
const pipelined = 32

// Cells lists every cell around a headline case. All their data scales with its keys.
func Cells(headline bench.Client) []Cell {
	t := table{new([]Cell), Cell{
		Connections: headline.Connections, Pipeline: pipelined, setup: &setup{name: "default"}, data: stringsOf(headline.Dataset),
	}}
	t.headline("headline")
	t.clients()
	t.strings()
	t.keyspace()
	t.transactions()
	t.scripts()
	t.pubsub()
	t.counters()
	t.bitmaps()
	t.collections()
	t.geo()
	t.hyperLogLogs()
	t.valueSizes()
	t.setups()
	t.chores()
	return *t.cells
}

// A table collects cells. A copy of it with another template adds to the same list.
type table struct {
	cells    *[]Cell
	template Cell
}

func (t table) on(data *fixture) table { t.template.data = data; return t }
func (t table) under(s setup) table    { t.template.setup = &s; return t }
func (t table) pipeline(n int) table   { t.template.Pipeline = n; return t }
func (t table) connections(n int) table {
	t.template.Connections = n
	return t
}

func (t table) addWork(name, description string, run work) {
	cell := t.template
	cell.Name, cell.Work, cell.run = name, description, run
	if cell.Pipeline == 1 {
		cell.Name += ":1"
	}
	*t.cells = append(*t.cells, cell)
}

func (t table) add(name string, operation bench.Operation) {
	var requests []string
	for _, step := range operation {
		requests = append(requests, step.Request)
	}
	t.addWork(name, strings.Join(requests, "; "), func(ctx context.Context, c *bench.Client, plan load.Plan) (*load.Result, error) {
		return c.Repeat(ctx, name, operation, plan)
	})
}

// share is a dataset with a fraction of the headline's items.
func (t table) share(divisor, elements uint64) bench.Dataset {
	d := t.template.data.Dataset
	d.Keys, d.Elements = max(1, d.Keys/divisor/max(elements, 1)), elements
	return d
}

func stringsOf(d bench.Dataset) *fixture {
	return &fixture{Dataset: d, fill: bench.Set.Operation(), churn: bench.Set.Operation()}
}

func (t table) getAndSet(prefix string) {
	t.add(prefix+"/get", bench.Get.Operation())
	t.add(prefix+"/set", bench.Set.Operation())
}

func (t table) headline(prefix string) {
	t.getAndSet(prefix)
	t.pipeline(1).getAndSet(prefix)
}

func (t table) clients() {
	for _, n := range []int{1, 1000} {
		t.connections(n).headline(fmt.Sprint("connections/", n))
	}
	t.connections(10).pipeline(1).getAndSet("connections/10")
	t.pipeline(4).getAndSet("pipeline/4")
}

func (t table) valueSizes() {
	for _, size := range []struct {
		name            string
		bytes, pipeline int
	}{{"8B", 8, pipelined}, {"1KiB", 1 << 10, pipelined}, {"16KiB", 16 << 10, pipelined}, {"1MiB", 1 << 20, 1}} {
		// About as many bytes as the headline has, unless that takes more keys.
		d := t.share(uint64(max(1, size.bytes/128)), 0)
		d.ValueSize = size.bytes
		t.on(stringsOf(d)).pipeline(size.pipeline).getAndSet("value/" + size.name)
	}
}

func (t table) setups() {
	t.under(setup{name: "Unix socket", transport: compare.UnixSocket}).headline("unix")
	t.under(setup{name: "TLS", transport: compare.TLS}).headline("tls")
	t.under(setup{name: "memory backend", pmkvFlags: []string{"--backend", "memory"}, peers: compare.None}).headline("backend/memory")
	// Emulation survives a crash of the process but not of the machine, like a log that is never synced.
	emulated := setup{name: "emulated pmem", pmkvFlags: []string{"--backend", "pmem-emulated"}, peers: compare.Unsynced}
	t.under(emulated).headline("backend/pmem-emulated")
	t.under(setup{name: "HotRing", pmkvFlags: []string{"--index", "hotring"}}).getAndSet("index/hotring")
	t.under(setup{name: "ordered keys", pmkvFlags: []string{"--ordered-keys", "yes"}}).getAndSet("index/ordered")

	web := t.under(setup{name: "HTTP", transport: compare.TCPAndHTTP, noPeers: true}).pipeline(1)
	web.addWork("http/get", "GET /v1/keys/{p}{k}", overHTTP(bench.Get))
	web.addWork("http/put", "PUT /v1/keys/{p}{k}", overHTTP(bench.Set))
}

// chores have servers of their own, whose data no other cell has changed.
func (t table) chores() {
	own := *t.template.setup
	for _, chore := range []compare.Chore{compare.Snapshot, compare.Restart, compare.Export, compare.Import} {
		*t.cells = append(*t.cells, Cell{Name: "chore/" + string(chore), Work: "a key", setup: &own, data: t.template.data, chore: chore})
	}
}
