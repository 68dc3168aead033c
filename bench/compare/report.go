package compare

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"pmkv/bench/load"
	"pmkv/bench/plot"
)

const unknownFileSystem = "file system not recognised"

// A Report is the outcome of a comparison, with its method.
type Report struct {
	Work       string       `json:"work"`
	Machine    string       `json:"machine"`
	Storage    string       `json:"storage"`
	ServerCPUs []int        `json:"server_cpus"`
	ClientCPUs []int        `json:"client_cpus"`
	Rounds     int          `json:"rounds"`
	Seconds    float64      `json:"seconds_per_round"`
	Servers    []Contestant `json:"servers"`
	Rows       []Row        `json:"rows"`
	Mean       *Ratios      `json:"geometric_mean,omitempty"` // of the rows' ratios
}

// A Contestant is a server, and the flags that it ran with.
type Contestant struct {
	Name  string   `json:"name"`
	Flags []string `json:"flags"`
}

// A Row is one kind of work, done by every server.
type Row struct {
	Name       string   `json:"name"`
	Results    []Result `json:"results"` // in the order of the report's servers
	FasterPeer string   `json:"faster_peer,omitempty"`
	Ratios     *Ratios  `json:"ratios,omitempty"`
}

// A Result is one server's rounds of one row.
type Result struct {
	Server string       `json:"server"`
	Median load.Summary `json:"median"` // of each figure by itself
	Rounds []Sample     `json:"rounds"`
}

// A Sample is one round.
type Sample struct {
	load.Summary
	SegmentsCleaned int64 `json:"segments_cleaned"` // by pmkv
	LogRewrites     int64 `json:"aof_rewrites"`     // begun by a peer
}

// Ratios are pmkv's medians divided by those of the peer with the higher throughput.
type Ratios struct {
	Throughput   float64 `json:"ops_per_second"`
	PerServerCPU float64 `json:"ops_per_server_cpu_second"`
	P50          float64 `json:"p50"`
	P99          float64 `json:"p99"`
	P999         float64 `json:"p99_9"`
}

func (r *Ratios) figures() []*float64 {
	return []*float64{&r.Throughput, &r.PerServerCPU, &r.P50, &r.P99, &r.P999}
}

func (r *Ratios) cells() []string {
	var cells []string
	for _, ratio := range r.figures() {
		cells = append(cells, fmt.Sprintf("%.2f×", *ratio))
	}
	return append(cells, "", "", "")
}

// String gives the sample as a line of the log.
func (s Sample) String() string {
	line := plot.Compact(s.Throughput) + " ops/s"
	if s.P999 > 0 {
		line += fmt.Sprint(", p99.9 ", s.P999)
	}
	return strings.TrimSuffix(line+", "+background(s), ", ")
}

// background tells what the server did besides serving.
func background(samples ...Sample) string {
	var cleaned, rewrites int64
	for _, s := range samples {
		cleaned, rewrites = cleaned+s.SegmentsCleaned, rewrites+s.LogRewrites
	}
	switch {
	case cleaned > 0:
		return fmt.Sprint("segments cleaned: ", cleaned)
	case rewrites > 0:
		return fmt.Sprint("AOF rewrites: ", rewrites)
	}
	return ""
}

func newReport(suite Suite, options Options) *Report {
	report := &Report{
		Work: suite.Description, Machine: load.Machine(), Storage: options.Dir + " (" + fileSystem(options.Dir) + ")",
		ServerCPUs: options.ServerCPUs, ClientCPUs: options.ClientCPUs, Rounds: options.Rounds, Seconds: options.Duration.Seconds(),
	}
	if options.Etcd != "" {
		report.Work += ", each server with a durable replica"
	}
	for _, name := range suite.Rows {
		report.Rows = append(report.Rows, Row{Name: name})
	}
	for _, chore := range suite.Chores {
		report.Rows = append(report.Rows, Row{Name: string(chore)})
	}
	return report
}

func (r *Report) addServer(name string, side Side) {
	r.Servers = append(r.Servers, Contestant{name, side.Flags})
	for i := range r.Rows {
		r.Rows[i].Results = append(r.Rows[i].Results, Result{Server: name})
	}
}

// conclude works out the medians and the ratios.
func (r *Report) conclude() {
	for i := range r.Rows {
		r.Rows[i].conclude()
	}
	r.Mean = GeometricMean(r.Rows)
}

// GeometricMean averages the ratios of the rows that have them. It is nil if none has.
func GeometricMean(rows []Row) *Ratios {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.Ratios == nil })
	if len(rows) == 0 {
		return nil
	}
	mean := &Ratios{1, 1, 1, 1, 1}
	for _, row := range rows {
		for i, ratio := range row.Ratios.figures() {
			*mean.figures()[i] *= math.Pow(*ratio, 1/float64(len(rows)))
		}
	}
	return mean
}

func (r *Row) conclude() {
	for i, result := range r.Results {
		r.Results[i].Median = load.Summary{
			Throughput:   load.Median(result.Rounds, func(s Sample) float64 { return s.Throughput }),
			PerServerCPU: load.Median(result.Rounds, func(s Sample) float64 { return s.PerServerCPU }),
			P50:          load.Median(result.Rounds, func(s Sample) load.Microseconds { return s.P50 }),
			P99:          load.Median(result.Rounds, func(s Sample) load.Microseconds { return s.P99 }),
			P999:         load.Median(result.Rounds, func(s Sample) load.Microseconds { return s.P999 }),
			ClientCores:  load.Median(result.Rounds, func(s Sample) float64 { return s.ClientCores }),
		}
	}
	if len(r.Results) < 2 {
		return
	}
	faster := slices.MaxFunc(r.Results[1:], func(a, b Result) int { return cmp.Compare(a.Median.Throughput, b.Median.Throughput) })
	ours, theirs := r.Results[0].Median, faster.Median
	r.FasterPeer = faster.Server
	r.Ratios = &Ratios{
		ratio(ours.Throughput, theirs.Throughput), ratio(ours.PerServerCPU, theirs.PerServerCPU),
		ratio(ours.P50, theirs.P50), ratio(ours.P99, theirs.P99), ratio(ours.P999, theirs.P999),
	}
}

// ratio is zero where the peer did not report the figure.
func ratio[T ~float64](ours, theirs T) float64 {
	if theirs == 0 {
		return 0
	}
	return float64(ours / theirs)
}

// Method says where and for how long the servers were measured.
func (r *Report) Method() string {
	pinning := "nothing is pinned"
	if len(r.ServerCPUs) > 0 {
		pinning = fmt.Sprintf("servers on CPUs %v, client on %v", r.ServerCPUs, r.ClientCPUs)
	}
	return fmt.Sprintf("Data in %s; %s; medians of %d × %v s", r.Storage, pinning, r.Rounds, r.Seconds)
}

// String names the server and its flags.
func (c Contestant) String() string {
	words := []string{c.Name + ": default settings"}
	if len(c.Flags) > 0 {
		words = append(words, "with")
	}
	for _, flag := range c.Flags {
		words = append(words, cmp.Or(flag, `""`))
	}
	return strings.Join(words, " ")
}

// WriteText writes the method, and then the figures as a table.
func (r *Report) WriteText(w io.Writer) error {
	fmt.Fprintf(w, "%s\n%s\n%s\n", r.Work, r.Machine, r.Method())
	for _, server := range r.Servers {
		fmt.Fprintln(w, server)
	}
	fmt.Fprintln(w)

	table := [][]string{slices.Concat([]string{"work", "server"}, load.SummaryHeader(), []string{"ops/s range", "during the rounds"})}
	for _, row := range r.Rows {
		name := row.Name
		for _, result := range row.Results {
			table = append(table, slices.Concat([]string{name, result.Server}, result.Median.Cells(), []string{result.Spread(), background(result.Rounds...)}))
			name = ""
		}
		if row.Ratios != nil {
			table = append(table, append([]string{"", "÷ " + row.FasterPeer}, row.Ratios.cells()...))
		}
	}
	if r.Mean != nil && len(r.Rows) > 1 {
		table = append(table, append([]string{"geometric mean", "÷ faster peer"}, r.Mean.cells()...))
	}
	return plot.WriteColumns(w, table)
}

// Spread gives the lowest and the highest throughput of the rounds.
func (r Result) Spread() string {
	low, high := math.Inf(1), 0.0
	for _, s := range r.Rounds {
		low, high = min(low, s.Throughput), max(high, s.Throughput)
	}
	return plot.Compact(low) + "–" + plot.Compact(high)
}
