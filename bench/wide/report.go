package wide

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"pmkv/bench/compare"
	"pmkv/bench/plot"
)

// A Report is the outcome of a wide comparison, with its method.
type Report struct {
	Headline string          `json:"headline"`
	Machine  string          `json:"machine"`
	Method   string          `json:"method"`
	Setups   []Setup         `json:"setups"`
	Cells    []Outcome       `json:"cells"` // by ratio of throughput, the lowest first
	Mean     *compare.Ratios `json:"geometric_mean_of_pipelined_cells,omitempty"`
	Failures []Failure       `json:"failures,omitempty"`
}

// A Setup is servers as they were started.
type Setup struct {
	Name    string               `json:"name"`
	Servers []compare.Contestant `json:"servers"`
}

// An Outcome is what one cell measured.
type Outcome struct {
	compare.Row
	Work        string `json:"work"`
	Setup       string `json:"setup"`
	Connections int    `json:"connections,omitzero"`
	Pipeline    int    `json:"pipeline,omitzero"`
}

// A Failure is cells that have no figures, and why.
type Failure struct {
	Cells []string `json:"cells"`
	Cause string   `json:"cause"`
}

func (r *Report) add(cells []Cell, group *compare.Report) {
	r.Machine, r.Method = group.Machine, group.Method()
	setup := cells[0].setup.name
	if !slices.ContainsFunc(r.Setups, func(s Setup) bool { return s.Name == setup }) {
		r.Setups = append(r.Setups, Setup{setup, group.Servers})
	}
	for i, cell := range cells {
		row := group.Rows[i]
		row.Name = cell.Name
		r.Cells = append(r.Cells, Outcome{row, cell.Work, setup, cell.Connections, cell.Pipeline})
	}
}

func (r *Report) addFailure(cells []Cell, cause error) {
	failure := Failure{Cause: cause.Error()}
	for _, cell := range cells {
		failure.Cells = append(failure.Cells, cell.Name)
	}
	r.Failures = append(r.Failures, failure)
}

func (r *Report) conclude() {
	slices.SortStableFunc(r.Cells, func(a, b Outcome) int { return cmp.Compare(a.rank(), b.rank()) })
	r.Mean = compare.GeometricMean(r.pipelined())
}

// rank puts the cells that have no peer last.
func (o Outcome) rank() float64 {
	if o.Ratios == nil {
		return math.Inf(1)
	}
	return o.Ratios.Throughput
}

func (r *Report) pipelined() (rows []compare.Row) {
	for _, cell := range r.Cells {
		if cell.Pipeline > 1 {
			rows = append(rows, cell.Row)
		}
	}
	return rows
}

// Err names the cells that failed, and is nil if none did.
func (r *Report) Err() (err error) {
	for _, f := range r.Failures {
		err = errors.Join(err, fmt.Errorf("no figures for %s: %s", strings.Join(f.Cells, ", "), f.Cause))
	}
	return err
}

// WriteText writes the report in Markdown.
func (r *Report) WriteText(w io.Writer) error {
	fmt.Fprintf(w, "- Headline: %s\n- %s\n- %s\n\n", r.Headline, r.Machine, r.Method)
	if r.Mean != nil {
		fmt.Fprintf(w, "Over the %d pipelined cells, the geometric mean is %s in throughput, and %s per server CPU-second.\n\n",
			len(r.pipelined()), times(r.Mean.Throughput), times(r.Mean.PerServerCPU))
	}
	if err := r.Err(); err != nil {
		fmt.Fprintf(w, "```\n%v\n```\n\n", err)
	}
	rows := [][]string{{"Cell", "Ratio", "pmkv, ops/s", "Range", "Faster peer", "Its ops/s", "Ratio per CPU-s", "pmkv, ops/CPU-s", "Peer, ops/CPU-s", "Client CPU"}}
	for _, cell := range r.Cells {
		rows = append(rows, cell.columns())
	}
	if err := plot.WriteMarkdown(w, rows); err != nil {
		return err
	}
	rows = [][]string{{"Setup", "Server"}}
	for _, setup := range r.Setups {
		for _, server := range setup.Servers {
			rows = append(rows, []string{setup.Name, server.String()})
		}
	}
	fmt.Fprintln(w)
	return plot.WriteMarkdown(w, rows)
}

func (o Outcome) columns() []string {
	ours := o.Results[0]
	var ratio, cpuRatio, theirs, theirsPerCPU, client string
	if i := slices.IndexFunc(o.Results[1:], func(r compare.Result) bool { return r.Server == o.FasterPeer }); i >= 0 {
		peer := o.Results[1+i].Median
		ratio, cpuRatio = times(o.Ratios.Throughput), times(o.Ratios.PerServerCPU)
		theirs, theirsPerCPU = plot.Compact(peer.Throughput), plot.Compact(peer.PerServerCPU)
	}
	if o.Connections > 0 {
		client = fmt.Sprintf("%.0f%%", 100*ours.Median.ClientCores)
	}
	return []string{
		o.Name, ratio, plot.Compact(ours.Median.Throughput), ours.Spread(), o.FasterPeer, theirs,
		cpuRatio, plot.Compact(ours.Median.PerServerCPU), theirsPerCPU, client,
	}
}

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

// Chart has a line for each cell that has a peer.
func (r *Report) Chart() *plot.Table {
	chart := &plot.Table{Title: "pmkv beside the faster peer", XLabel: "cell", YLabel: "pmkv ÷ peer"}
	for _, cell := range r.Cells {
		if cell.Ratios != nil {
			chart.AddRatio("throughput", cell.Name, cell.Ratios.Throughput)
			chart.AddRatio("per CPU-second", cell.Name, cell.Ratios.PerServerCPU)
		}
	}
	return chart
}

// WriteList describes cells in Markdown, without running them.
func WriteList(w io.Writer, cells []Cell) error {
	rows := [][]string{{"Cell", "Keys", "Elements", "Connections", "Pipeline", "One operation"}}
	count := func(n uint64) string { return strings.TrimPrefix(strconv.FormatUint(n, 10), "0") }
	for _, c := range cells {
		rows = append(rows, []string{c.Name, count(c.data.Keys), count(c.data.Elements), count(uint64(c.Connections)), count(uint64(c.Pipeline)), c.Work})
	}
	return plot.WriteMarkdown(w, rows)
}
