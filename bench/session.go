package bench

import (
	"bytes"
	"fmt"

	"pmkv/bench/keygen"
	"pmkv/bench/load"
)

// A session holds a pipeline's worth of requests and of the replies that they
// must get. A new batch only patches digits into both, and checking an exact
// reply is comparing bytes.
type session struct {
	worker *load.Worker
	exchange
	items    keygen.Distribution
	elements uint64
	random   keygen.Rand

	requests, replies []byte
	batch             load.Batch
	answered          int   // operations
	step              int   // replies to the next one
	wrong             error // the first of those that was
}

func newSession(e exchange, pipeline int, items keygen.Distribution, elements uint64, random keygen.Rand) *session {
	return &session{
		exchange: e, items: items, elements: elements, random: random,
		requests: bytes.Repeat(e.request.text, pipeline), replies: bytes.Repeat(e.reply.text, pipeline),
	}
}

func (s *session) Begin(batch load.Batch) {
	s.batch, s.answered = batch, 0
	var chosen numbers
	for i := range batch.Size {
		s.choose(&chosen)
		s.request.fill(s.requests[i*len(s.request.text):], &chosen)
		s.reply.fill(s.replies[i*len(s.reply.text):], &chosen)
	}
}

func (s *session) choose(chosen *numbers) {
	var key, element uint64
	for i, at := range s.slots {
		kind := at % slotsInChoice
		// An element goes with the key of its choice, if that is used.
		if kind == keySlot || kind == elementSlot && (i == 0 || s.slots[i-1] != at-1) {
			if key = s.items.Next(&s.random); s.elements > 1 {
				key, element = key/s.elements, key%s.elements
			}
		}
		switch kind {
		case keySlot:
			chosen[at].set(key)
		case elementSlot:
			chosen[at].set(element)
		default:
			chosen[at].set(s.random.Below(maxKeys))
		}
	}
}

func (s *session) Requests() []byte {
	if s.answered == s.batch.Size {
		return nil
	}
	return s.requests[:s.batch.Size*len(s.request.text)]
}

func (s *session) Receive(data []byte, now load.Instant) (used int, complete bool, err error) {
	for s.answered < s.batch.Size {
		if right := s.countExact(data[used:]); right > 0 {
			s.worker.RecordBatch(0, s.batch, s.answered, s.answered+right, now)
			s.answered, used = s.answered+right, used+right*len(s.reply.text)
			continue
		}
		length, err := s.judge(data[used:])
		if length == 0 {
			return used, false, err
		}
		if used, s.step = used+length, s.step+1; s.step < len(s.checks) {
			continue
		}
		if s.wrong == nil {
			s.worker.RecordBatch(0, s.batch, s.answered, s.answered+1, now)
		} else {
			s.worker.Fail(0, s.wrong)
		}
		s.answered, s.step, s.wrong = s.answered+1, 0, nil
	}
	return used, true, nil
}

// countExact is the fast path, for operations of one command. It counts the
// exact replies at the start of data, usually in one comparison.
func (s *session) countExact(data []byte) int {
	size := len(s.reply.text)
	if len(s.checks) > 1 || size == 0 {
		return 0
	}
	expected := s.replies[s.answered*size : s.batch.Size*size]
	right := min(len(data), len(expected)) / size
	if !bytes.Equal(data[:right*size], expected[:right*size]) {
		for right = 0; bytes.Equal(data[right*size:][:size], expected[right*size:][:size]); {
			right++
		}
	}
	return right
}

// judge checks the next reply and returns its length, or zero until all of it has arrived.
func (s *session) judge(data []byte) (int, error) {
	c := &s.checks[s.step]
	exact := c.exact.of(s.replies[s.answered*len(s.reply.text):])
	if len(exact) > 0 && bytes.HasPrefix(data, exact) {
		return len(exact), nil
	}
	reply, err := load.NextReply(data)
	if reply.Exists() && s.wrong == nil && (c.accepts == nil || !c.accepts(reply)) {
		s.wrong = fmt.Errorf("the reply %.200q to %.80q", reply.Raw, c.request.of(s.requests[s.answered*len(s.request.text):]))
		if len(exact) > 0 {
			s.wrong = fmt.Errorf("%w, where %.30q was due", s.wrong, exact)
		}
	}
	return len(reply.Raw), err
}
