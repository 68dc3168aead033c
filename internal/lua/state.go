package lua

import (
	"errors"
	"runtime"
	"runtime/metrics"
	"slices"
	"unsafe"
)

// ErrMemory ends a run that holds more than its limit.
var ErrMemory = errors.New("the script needs too much memory")

// Limits bound one run.
type Limits struct {
	// Memory is how many bytes the run may hold at once.
	Memory int
	// Poll is called every few microseconds of work. An error from it ends the run.
	Poll func() error
	// Transient promises that all the older tables and variables which the run
	// can reach are read-only, and that the host will keep none of its values.
	Transient bool
}

// A State is a world in which Lua runs.
type State struct {
	main    Thread
	globals *Table // what loaded code sees
	strings *Table // the metatable of strings

	limits Limits
	fuel   int // the work left until the next poll
	memory memory
	spares spares
	// changedGlobals says that setfenv was used, which can pass a table from one run to the next.
	changedGlobals bool

	// raised and halted say what a panic under way stands for. Any other panic
	// is the host's, and passes through.
	raised *Error
	halted error

	coroutines map[*Thread]struct{} // started and not finished
	parked     int                  // the depth of all threads but the running one
}

// NewState returns a state with no libraries.
func NewState() *State {
	s := &State{coroutines: map[*Thread]struct{}{}}
	s.main.state = s
	return s
}

// Run calls body, which may use Lua, and returns the [Error] that it raised or
// the error that halted it. Coroutines end with the run.
func (s *State) Run(limits Limits, body func(*Thread)) (err error) {
	s.limits, s.fuel, s.memory = limits, workPerPoll, memory{nextCheck: firstCheck}
	defer func() {
		if s.halted != nil {
			_, err = recover(), s.halted
		} else if s.raised != nil {
			_, err = recover(), s.raised
		}
		s.spares.endRun(s.limits.Transient && !s.changedGlobals && err == nil)
		s.halted, s.raised, s.limits = nil, nil, Limits{}
		s.endCoroutines()
		s.main.reset()
	}()
	body(&s.main)
	return nil
}

// Halt ends the run with an error that pcall cannot catch.
func (t *Thread) Halt(err error) {
	t.state.halted = err
	panic(err)
}

// A unit of work is about one turn of a small loop.
const (
	workPerPoll  = 1024
	bytesPerWork = 64
)

// Work counts units of work, and polls when it is time.
func (t *Thread) Work(units int) {
	if t.state.fuel -= units; t.state.fuel < 0 {
		t.poll(0)
	}
}

// Scan counts the work of looking through so many bytes.
func (t *Thread) Scan(bytes int) { t.Work(bytes / bytesPerWork) }

// Charge must come before an allocation. It halts the run if that is too much.
func (t *Thread) Charge(bytes int) {
	s := t.state
	s.memory.charged += bytes
	if s.fuel -= bytes / bytesPerWork; s.fuel < 0 {
		t.poll(bytes)
	}
}

// Hold is Charge for memory outside Go's heap, which lasts until the run ends.
func (t *Thread) Hold(bytes int) {
	t.state.memory.held += bytes
	t.Charge(bytes)
}

func (t *Thread) poll(wanted int) {
	s := t.state
	s.fuel = workPerPoll
	if s.memory.charged >= s.memory.nextCheck && !s.memory.allows(wanted, s.limits.Memory) {
		t.Halt(ErrMemory)
	}
	if s.limits.Poll != nil {
		if err := s.limits.Poll(); err != nil {
			t.Halt(err)
		}
	}
}

// Grow returns the slice with room for n more elements, and charges for it.
func Grow[T any](t *Thread, s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	var element T
	size := int(unsafe.Sizeof(element))
	n = max(n, len(s), 64/size)
	t.Charge((len(s) + n) * size)
	return slices.Grow(s, n)
}

// Append appends to a buffer, and charges for it.
func (t *Thread) Append(buffer []byte, text string) []byte {
	return append(Grow(t, buffer, len(text)), text...)
}

// memory finds out whether a run holds too much. Charges only say when to look,
// since most of what is allocated is soon garbage. What counts is how far Go's
// heap has grown, which misses nothing and costs a small run nothing.
type memory struct {
	charged, held int
	nextCheck     int
	baseline      int // the heap's size at the first check
}

const firstCheck = 1 << 20

func (m *memory) allows(wanted, limit int) bool {
	if m.baseline == 0 {
		m.baseline = heapBytes()
	}
	m.nextCheck = max(limit, m.charged+limit/4)
	fits := func() bool { return heapBytes()-m.baseline+m.held+wanted <= limit }
	if m.charged <= limit || fits() {
		return true
	}
	runtime.GC()
	// The baseline may have been mostly garbage.
	m.baseline = min(m.baseline, heapBytes())
	return fits()
}

func heapBytes() int {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return int(heap[0].Value.Uint64())
}
