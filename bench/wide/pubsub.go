package wide

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pmkv/bench"
	"pmkv/bench/load"
)

func (t table) pubsub() {
	message := strings.Repeat("m", max(1, t.template.data.ValueSize))
	for _, subscribers := range []int{1, 10} {
		t.addWork(fmt.Sprint("pubsub/", subscribers, "/publish"), fmt.Sprintf("PUBLISH, delivered to %d", subscribers), publish(message, subscribers))
	}
}

// publish counts a run as over only when every subscriber has every message.
func publish(message string, subscribers int) work {
	return func(ctx context.Context, c *bench.Client, plan load.Plan) (*load.Result, error) {
		// The last run's subscribers may not all have gone yet, so each run has a channel of its own.
		channel := fmt.Sprint("news:", c.Seed)
		audience := make([]subscriber, subscribers)
		var listening sync.WaitGroup
		defer listening.Wait() // until their connections are closed
		for i := range audience {
			conn, err := c.Server.Dial(ctx)
			if err != nil {
				return nil, err
			}
			defer conn.Close()
			if _, err := c.Server.Call(ctx, conn, "SUBSCRIBE", channel); err != nil {
				return nil, err
			}
			listening.Go(func() { audience[i].listen(conn, load.AppendCommand(nil, "message", channel, message)) })
		}
		result, err := load.Flawless(c.Repeat(ctx, "publishing", bench.Do("PUBLISH "+channel+" "+message, bench.Int(int64(subscribers))), plan))
		if err != nil {
			return nil, err
		}
		ended := time.Now()
		for i := range audience {
			if err := audience[i].await(ctx, result.Operations); err != nil {
				return nil, fmt.Errorf("a subscriber got %d of %d messages: %w", audience[i].heard.Load(), result.Operations, err)
			}
		}
		result.Elapsed += time.Since(ended)
		return result, nil
	}
}

type subscriber struct {
	heard   atomic.Int64
	failure atomic.Pointer[error]
}

func (s *subscriber) listen(conn net.Conn, expected []byte) {
	input, got := bufio.NewReaderSize(conn, 256<<10), make([]byte, len(expected))
	for {
		_, err := io.ReadFull(input, got)
		if err == nil && !bytes.Equal(got, expected) {
			err = fmt.Errorf("then %.80q", got)
		}
		if err != nil {
			s.failure.Store(&err)
			return
		}
		s.heard.Add(1)
	}
}

func (s *subscriber) await(ctx context.Context, messages int64) error {
	for deadline := time.Now().Add(load.DefaultTimeout); s.heard.Load() != messages; time.Sleep(100 * time.Microsecond) {
		if failure := s.failure.Load(); failure != nil {
			return *failure
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return cmp.Or(ctx.Err(), os.ErrDeadlineExceeded)
		}
	}
	return nil
}
