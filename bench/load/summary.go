package load

import (
	"fmt"
	"slices"
	"time"

	"pmkv/bench/plot"
)

// A Summary is a result boiled down to one line of a table.
type Summary struct {
	Throughput   float64      `json:"ops_per_second"`
	PerServerCPU float64      `json:"ops_per_server_cpu_second"` // zero if the server does not report its CPU time
	P50          Microseconds `json:"p50_us"`
	P99          Microseconds `json:"p99_us"`
	P999         Microseconds `json:"p99_9_us"`
	ClientCores  float64      `json:"client_cores"` // CPU time over elapsed time; near the thread count, the client is the limit
}

// Summary condenses a run that cost the server this much CPU time.
func (r *Result) Summary(serverCPU time.Duration) Summary {
	total := r.Total()
	return Summary{
		Throughput:   r.Throughput(),
		PerServerCPU: PerSecond(float64(r.Operations), serverCPU),
		P50:          total.Percentile(50),
		P99:          total.Percentile(99),
		P999:         total.Percentile(99.9),
		ClientCores:  PerSecond(r.ClientCPU.Seconds(), r.Elapsed),
	}
}

// SummaryHeader names the cells of a summary.
func SummaryHeader() []string {
	return []string{"ops/s", "ops/server CPU-s", "p50", "p99", "p99.9", "client CPU"}
}

// Cells formats the summary for a table.
func (s Summary) Cells() []string {
	perCPU := "-"
	if s.PerServerCPU > 0 {
		perCPU = plot.Compact(s.PerServerCPU)
	}
	return []string{plot.Compact(s.Throughput), perCPU, s.P50.String(), s.P99.String(), s.P999.String(), fmt.Sprintf("%.0f%%", 100*s.ClientCores)}
}

// String gives three digits and a unit.
func (m Microseconds) String() string {
	switch {
	case m >= 999_500:
		return plot.Compact(float64(m)/1e6) + " s"
	case m >= 999.5:
		return plot.Compact(float64(m)/1e3) + " ms"
	}
	return plot.Compact(float64(m)) + " µs"
}

// Median returns the middle figure of some samples, of which there must be one.
func Median[Sample any, Figure ~float64](samples []Sample, figure func(Sample) Figure) Figure {
	var values []Figure
	for _, s := range samples {
		values = append(values, figure(s))
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
