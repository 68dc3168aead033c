package endure

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"pmkv/bench/compare"
	"pmkv/bench/load"
	"pmkv/bench/plot"
)

const (
	minSamples = 4    // one for each quarter of the run
	flatGrowth = 0.05 // the most that still counts as flat
)

// A Report is the outcome of a run.
type Report struct {
	Machine  string             `json:"machine"`
	Server   compare.Contestant `json:"server"`
	Work     string             `json:"work"`
	Capacity int64              `json:"capacity_bytes"`
	Filled   float64            `json:"share_live_at_start"`

	Commands int64             `json:"commands"`
	Slowest  load.Microseconds `json:"slowest_operation_us"`
	Verdict  *Verdict          `json:"verdict,omitempty"` // nil if there are too few samples
	Check    string            `json:"check,omitempty"`   // how pmkv check ended
	Failures []string          `json:"failures,omitempty"`
	Samples  []Sample          `json:"samples"`
}

// A Sample is the end of one interval.
type Sample struct {
	Seconds    float64 `json:"seconds"`
	Throughput float64 `json:"commands_per_second"`
	Resident   int64   `json:"resident_bytes"`
	Disk       int64   `json:"disk_bytes"`
	Live       int64   `json:"live_bytes"`
	// These count from the server's start.
	Evicted int64 `json:"evicted_keys"`
	Expired int64 `json:"expired_keys"`
	Cleaned int64 `json:"segments_cleaned"`
}

// String gives the sample as a line of the log.
func (s Sample) String() string {
	return fmt.Sprintf("%.0f s: %s commands/s, %s resident, %s on disk", s.Seconds, plot.Compact(s.Throughput), mebibytes(s.Resident), mebibytes(s.Disk))
}

// A Verdict is what the samples show.
type Verdict struct {
	Memory Trend   `json:"memory"`
	Disk   Trend   `json:"disk"`
	Median float64 `json:"median_commands_per_second"`
	Worst  Sample  `json:"worst_interval"`
}

// A Trend sets the median of the run's last quarter against that of its second.
// The first is left out, because the store is still filling.
type Trend struct {
	Early float64 `json:"second_quarter_bytes"`
	Late  float64 `json:"last_quarter_bytes"`
	Peak  float64 `json:"peak_bytes"`
	Flat  bool    `json:"flat"`
}

func trendOf(samples []Sample, figure func(Sample) float64) Trend {
	n := len(samples)
	t := Trend{Early: load.Median(samples[n/4:n/2], figure), Late: load.Median(samples[n-n/4:], figure)}
	for _, s := range samples {
		t.Peak = max(t.Peak, figure(s))
	}
	t.Flat = t.Late <= t.Early*(1+flatGrowth)
	return t
}

// String gives the verdict and its figures.
func (t Trend) String() string {
	if t.Peak == 0 {
		return "none was measured"
	}
	word := "**grew**"
	if t.Flat {
		word = "flat"
	}
	return fmt.Sprintf("%s: %s in the second quarter, %s in the last, and at most %s", word, mebibytes(t.Early), mebibytes(t.Late), mebibytes(t.Peak))
}

func (r *Report) conclude() {
	if len(r.Samples) < minSamples {
		return
	}
	r.Verdict = &Verdict{
		Memory: trendOf(r.Samples, func(s Sample) float64 { return float64(s.Resident) }),
		Disk:   trendOf(r.Samples, func(s Sample) float64 { return float64(s.Disk) }),
		Median: load.Median(r.Samples, func(s Sample) float64 { return s.Throughput }),
		Worst:  slices.MinFunc(r.Samples, func(a, b Sample) int { return cmp.Compare(a.Throughput, b.Throughput) }),
	}
}

// conclusion picks the totals and the last line out of what pmkv check printed.
func conclusion(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	last := lines[len(lines)-1]
	for _, line := range lines {
		if _, totals, found := strings.Cut(line, ": "); found && strings.HasSuffix(line, " keys") {
			return totals + "; " + last
		}
	}
	return last
}

// Err describes what went wrong, and is nil if nothing did. Growth is a finding, not an error.
func (r *Report) Err() error {
	if len(r.Failures) == 0 {
		return nil
	}
	return errors.New(strings.Join(r.Failures, "\n"))
}

const mebibyte = 1 << 20

func mebibytes[T int64 | float64](bytes T) string {
	return fmt.Sprintf("%.0f MiB", float64(bytes)/mebibyte)
}

// WriteText writes the report in Markdown.
func (r *Report) WriteText(w io.Writer) error {
	fmt.Fprintf(w, "- %s\n- %s\n- %s\n\n", r.Server, r.Machine, r.Work)
	rows := [][]string{{"Figure", "Result"}, {"Live at the start", fmt.Sprintf("%.0f%% of %s", 100*r.Filled, mebibytes(r.Capacity))}}
	if v := r.Verdict; v != nil {
		last := r.Samples[len(r.Samples)-1]
		rows = append(rows,
			[]string{"Work", fmt.Sprintf("%.0f s; %d keys evicted, %d expired; %d segments cleaned", last.Seconds, last.Evicted, last.Expired, last.Cleaned)},
			[]string{"Resident memory", v.Memory.String()},
			[]string{"Disk", v.Disk.String()},
			[]string{"Median interval", plot.Compact(v.Median) + " commands/s"},
			[]string{"Worst interval", fmt.Sprintf("%s commands/s, %.0f%% of the median, at %.0f s", plot.Compact(v.Worst.Throughput), 100*v.Worst.Throughput/v.Median, v.Worst.Seconds)})
	}
	if r.Commands > 0 {
		rows = append(rows, []string{"Longest wait for a reply", fmt.Sprintf("%v, in %s commands", r.Slowest, plot.Compact(float64(r.Commands)))})
	}
	rows = append(rows, []string{"`pmkv check`", cmp.Or(r.Check, "not run: the backend keeps no files")})
	if err := r.Err(); err != nil {
		fmt.Fprintf(w, "```\n%v\n```\n\n", err)
	}
	return plot.WriteMarkdown(w, rows)
}

// Charts plots the samples, by the names of their files.
func (r *Report) Charts() map[string]*plot.Table {
	speed := &plot.Table{Title: "A full store under mixed load", XLabel: "seconds", YLabel: "commands a second"}
	space := &plot.Table{Title: speed.Title, XLabel: "seconds", YLabel: "MiB"}
	for _, s := range r.Samples {
		speed.Add("throughput", s.Seconds, s.Throughput)
		space.Add("resident", s.Seconds, float64(s.Resident)/mebibyte)
		space.Add("disk", s.Seconds, float64(s.Disk)/mebibyte)
		space.Add("live", s.Seconds, float64(s.Live)/mebibyte)
		space.Add("capacity", s.Seconds, float64(r.Capacity)/mebibyte)
	}
	return map[string]*plot.Table{"endure-throughput": speed, "endure-space": space}
}
