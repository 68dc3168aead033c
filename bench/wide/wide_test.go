package wide

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pmkv/bench"
	"pmkv/bench/compare"
	"pmkv/bench/load"
	"pmkv/internal/testenv"
)

var tiny = bench.Client{Prefix: bench.DefaultPrefix, Keys: 2000, ValueSize: 100, Connections: 3, Threads: 1}

// The setups differ only in flags, so one server can stand for them all.
func TestEveryCellGetsTheRepliesThatItExpects(t *testing.T) {
	address := testenv.StartPmkv(t, "--backend", "memory", "--http-port", strconv.Itoa(testenv.FreePort(t))).Addr()
	server := load.Server{Network: "tcp", Address: address}
	names := map[string]bool{}
	for _, cells := range groups(Cells(tiny)) {
		for _, flush := range [][]string{{"FLUSHALL"}, {"FUNCTION", "FLUSH"}} {
			if _, err := server.Do(t.Context(), flush...); err != nil {
				t.Fatal(err)
			}
		}
		d := newDriver(tiny, cells, server, 1)
		if err := d.Load(t.Context()); err != nil {
			t.Fatalf("loading for %s: %v", cells[0].Name, err)
		}
		if _, err := load.Flawless(d.client.Repeat(t.Context(), "", d.data.churn, load.Plan{Pipeline: 2, Operations: 10})); err != nil {
			t.Fatalf("overwriting for %s: %v", cells[0].Name, err)
		}
		for _, cell := range cells {
			if names[cell.Name] {
				t.Errorf("two cells are named %s", cell.Name)
			}
			if names[cell.Name] = true; cell.chore != "" {
				continue
			}
			plan := load.Plan{Threads: 1, Pipeline: cell.Pipeline, Operations: 70}
			if result, err := load.Flawless(cell.run(t.Context(), &d.client, plan)); err != nil || result.Operations != plan.Operations {
				t.Errorf("%s: %+v, %v", cell.Name, result, err)
			}
		}
	}
}

func TestCellsAreSortedAndOnlyPipelinedOnesAveraged(t *testing.T) {
	cell := func(name string, pipeline int, ratio float64) Outcome {
		return Outcome{Name: name, Pipeline: pipeline, Results: make([]compare.Result, 2), Ratios: &compare.Ratios{Throughput: ratio}}
	}
	alone := Outcome{Name: "alone", Pipeline: 1, Results: make([]compare.Result, 1)}
	report := Report{Cells: []Outcome{alone, cell("fast", 32, 8), cell("slow", 4, 0.5), cell("unpipelined", 1, 1)}}
	report.conclude()
	var text strings.Builder
	if err := report.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	rest := text.String()
	for _, row := range []string{"| slow | 0.50× |", "| unpipelined |", "| fast |", "| alone |  |"} {
		var found bool
		if _, rest, found = strings.Cut(rest, row); !found {
			t.Fatalf("%q is missing or out of order:\n%s", row, &text)
		}
	}
	if math.Abs(report.Mean.Throughput-2) > 1e-9 {
		t.Errorf("the mean is %v", report.Mean.Throughput)
	}
}
