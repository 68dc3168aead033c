package load

import (
	"fmt"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const longestLatency = time.Hour

// A Kind tells apart the sorts of operation in a run. Callers number them from zero.
type Kind uint8

// Part and the kinds above it measure parts of operations, so totals leave them out.
const Part Kind = 16

// A Measurement is what happened to the operations of one kind.
type Measurement struct {
	Latency  *hdrhistogram.Histogram // of the successes, in nanoseconds, to three digits
	Failures int64
}

// NewMeasurement returns an empty measurement.
func NewMeasurement() *Measurement {
	return &Measurement{Latency: hdrhistogram.New(1, int64(longestLatency), 3)}
}

// Merge adds other's operations to m.
func (m *Measurement) Merge(other *Measurement) {
	m.Latency.Merge(other.Latency)
	m.Failures += other.Failures
}

// Microseconds is a latency in a report.
type Microseconds float64

// Percentile returns the latency that p percent of the successes kept within.
func (m *Measurement) Percentile(p float64) Microseconds {
	return Microseconds(m.Latency.ValueAtPercentile(p)) / 1e3
}

// measurements is indexed by Kind, and nil for a kind that never occurred.
type measurements []*Measurement

func (all *measurements) of(kind Kind) *Measurement {
	for int(kind) >= len(*all) {
		*all = append(*all, nil)
	}
	if (*all)[kind] == nil {
		(*all)[kind] = NewMeasurement()
	}
	return (*all)[kind]
}

// A Result is what a run measured.
type Result struct {
	Start      time.Time
	Elapsed    time.Duration // until the last operation finished
	Operations int64         // failures included
	ClientCPU  time.Duration // of this whole process
	Timeline   Timeline

	measurements measurements
	firstFailure error
}

func (r *Result) merge(w *Worker) {
	r.Elapsed = max(r.Elapsed, w.finishedAt)
	r.Operations += w.done.Load()
	r.Timeline.merge(w.timeline)
	for kind, m := range w.measurements {
		if m != nil {
			r.Of(Kind(kind)).Merge(m)
		}
	}
	if r.firstFailure == nil {
		r.firstFailure = w.firstFailure
	}
}

// Of returns the measurement of one kind, which is empty if it never occurred.
func (r *Result) Of(kind Kind) *Measurement { return r.measurements.of(kind) }

// Total merges the measurements of whole operations.
func (r *Result) Total() *Measurement {
	total := NewMeasurement()
	for kind, m := range r.measurements {
		if m != nil && Kind(kind) < Part {
			total.Merge(m)
		}
	}
	return total
}

// Throughput is in operations a second.
func (r *Result) Throughput() float64 { return PerSecond(float64(r.Operations), r.Elapsed) }

// Err describes the operations that failed, and is nil if none did.
func (r *Result) Err() error {
	if r.firstFailure == nil {
		return nil
	}
	return fmt.Errorf("%d of %d operations failed, the first with: %w", r.Total().Failures, r.Operations, r.firstFailure)
}

// Flawless makes a wrong reply an error, for a run whose figures are worth nothing with one.
func Flawless(result *Result, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	return result, result.Err()
}

// PerSecond divides an amount by a time. It gives zero for no time, as JSON has no infinity.
func PerSecond(amount float64, d time.Duration) float64 {
	if d <= 0 {
		return 0
	}
	return amount / d.Seconds()
}

// A Timeline counts finished operations in intervals of equal width. The width
// doubles as the run grows, which bounds the number of intervals.
type Timeline struct {
	Counts    []int64
	doublings uint8
}

const (
	finestIntervalBits = 20 // about a millisecond
	maxIntervals       = 128
)

// Width is the length of each interval.
func (t *Timeline) Width() time.Duration { return 1 << (finestIntervalBits + t.doublings) }

func (t *Timeline) add(at Instant, n int64) {
	for at >= maxIntervals*t.Width() {
		t.coarsen()
	}
	i := int(at >> (finestIntervalBits + t.doublings))
	for i >= len(t.Counts) {
		t.Counts = append(t.Counts, 0)
	}
	t.Counts[i] += n
}

func (t *Timeline) coarsen() {
	for i, n := range t.Counts {
		t.Counts[i] = 0
		t.Counts[i/2] += n
	}
	t.Counts = t.Counts[:(len(t.Counts)+1)/2]
	t.doublings++
}

func (t *Timeline) merge(other Timeline) {
	for t.doublings < other.doublings {
		t.coarsen()
	}
	for i, n := range other.Counts {
		t.add(Instant(i)*other.Width(), n)
	}
}
