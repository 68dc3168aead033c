package wide

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/redcon"

	"pmkv/bench"
	"pmkv/bench/load"
)

const scanCount = 1000

// scan adds a cell in which one connection follows a cursor round and round.
// Servers return different amounts for one COUNT, so an operation is a string returned.
func (t table) scan(name string, command ...string) {
	description := fmt.Sprintf("a string from %s cursor COUNT %d", strings.Join(command, " "), scanCount)
	t.connections(1).pipeline(1).addWork(name, description, func(ctx context.Context, c *bench.Client, plan load.Plan) (*load.Result, error) {
		plan.Pipeline = scanCount
		return load.Drive(ctx, c.Server, c.Connections, plan, func(w *load.Worker, _ int) load.Session {
			return &scanSession{worker: w, command: command, cursor: "0"}
		})
	})
}

type scanSession struct {
	worker  *load.Worker
	command []string
	cursor  string
	batch   load.Batch
	spare   int // strings that have come and that no finished batch has counted
	lap     int // strings since the cursor was last zero
}

func (s *scanSession) Begin(batch load.Batch) { s.batch = batch }

// Requests asks at least once in each batch, as the loop requires, and for less if there is enough to spare.
func (s *scanSession) Requests() []byte {
	if s.batch.Size == 0 {
		return nil
	}
	count := max(1, scanCount-s.spare)
	return load.AppendCommand(nil, slices.Concat(s.command, []string{s.cursor, "COUNT", strconv.Itoa(count)})...)
}

func (s *scanSession) Receive(data []byte, now load.Instant) (used int, complete bool, err error) {
	reply, err := load.NextReply(data)
	if !reply.Exists() {
		return 0, false, err
	}
	var cursor, items redcon.RESP
	if reply.Type == redcon.Array && reply.Count == 2 {
		_, cursor = redcon.ReadNextRESP(reply.Data)
		_, items = redcon.ReadNextRESP(reply.Data[len(cursor.Raw):])
	}
	s.cursor, s.spare, s.lap = cursor.String(), s.spare+items.Count, s.lap+items.Count
	if cursor.Type != redcon.Bulk || items.Type != redcon.Array || s.cursor == "0" && s.lap == 0 {
		return 0, false, fmt.Errorf("the reply %.200q to %s", reply.Raw, s.command[0])
	}
	if s.cursor == "0" {
		s.lap = 0
	}
	if s.spare >= s.batch.Size {
		s.worker.RecordBatch(0, s.batch, 0, s.batch.Size, now)
		s.spare, s.batch.Size = s.spare-s.batch.Size, 0
	}
	return len(reply.Raw), true, nil
}
