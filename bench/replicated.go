package bench

import (
	"bytes"
	"fmt"

	"pmkv/bench/load"
)

const (
	awaitReplica = "*4\r\n$7\r\nWAITAOF\r\n$1\r\n1\r\n$1\r\n1\r\n$1\r\n0\r\n"
	bothDurable  = "*2\r\n:1\r\n:1\r\n"
)

// An awaitingSession ends each batch with a WAITAOF for the server and one
// replica. That is not counted as an operation, nor in the others' latency.
type awaitingSession struct {
	*session
	withWait []byte // empty once it is answered
}

func (s *awaitingSession) Begin(batch load.Batch) {
	s.session.Begin(batch)
	s.withWait = append(append(s.withWait, s.session.Requests()...), awaitReplica...)
}

func (s *awaitingSession) Requests() []byte { return s.withWait }

func (s *awaitingSession) Receive(data []byte, now load.Instant) (used int, complete bool, err error) {
	if used, complete, err = s.session.Receive(data, now); !complete {
		return used, false, err
	}
	reply, err := load.NextReply(data[used:])
	if !reply.Exists() {
		return used, false, err
	}
	if s.withWait = s.withWait[:0]; !bytes.Equal(reply.Raw, []byte(bothDurable)) {
		s.worker.Fail(0, fmt.Errorf("the reply %.200q to WAITAOF", reply.Raw))
	}
	return used + len(reply.Raw), true, nil
}
