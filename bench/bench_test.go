package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"pmkv/bench/keygen"
	"pmkv/bench/load"
	"pmkv/internal/testenv"
)

func TestDigitsAreDecimal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.Uint64Range(0, maxKeys-10_000).Draw(t, "first")
		for number := first; number < first+10_000; number += 7 {
			var d digits
			if d.set(number); string(d[:]) != fmt.Sprintf("%010d", number) {
				t.Fatalf("%d became %s", number, d[:])
			}
		}
	})
}

func startServer(t *testing.T, flags ...string) (*Client, *redis.Client) {
	address := testenv.StartRedis(t, flags...).Addr()
	direct := redis.NewClient(&redis.Options{Addr: address})
	t.Cleanup(func() { _ = direct.Close() })
	return &Client{
		Prefix: DefaultPrefix, Keys: 100, ValueSize: 100,
		Server: load.Server{Network: "tcp", Address: address}, Connections: 5, Threads: 2,
	}, direct
}

func TestRunsTouchOnlyTheirOwnKeys(t *testing.T) {
	client, direct := startServer(t)
	direct.Set(t.Context(), "precious", "data", 0)
	for _, client.ValueSize = range []int{0, 3, 100, 300_000} {
		if err := client.Load(t.Context()); err != nil {
			t.Fatal(err)
		}
		if value, err := direct.Get(t.Context(), "pmkvb:0000000099").Result(); err != nil || len(value) != client.ValueSize {
			t.Fatalf("the last key has %d bytes, want %d: %v", len(value), client.ValueSize, err)
		}
		for _, command := range []Command{Set, Get} {
			figures, err := client.Measure(t.Context(), command, load.Plan{Pipeline: 8, Operations: 203}, 0)
			if err != nil || figures.Err != nil || figures.Operations != 203 || figures.P50 == 0 || figures.PerServerCPU == 0 {
				t.Fatalf("%+v, %v", figures, err)
			}
		}
	}
	if err := client.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
	if keys := direct.Keys(t.Context(), "*").Val(); len(keys) != 1 || keys[0] != "precious" {
		t.Errorf("the keys left are %q", keys)
	}
}

func TestEveryWrongReplyIsCounted(t *testing.T) {
	client, direct := startServer(t)
	ctx := t.Context()
	if err := client.Load(ctx); err != nil {
		t.Fatal(err)
	}
	direct.Copy(ctx, "pmkvb:0000000001", "pmkvb:0000000002", 0, true) // another key's value
	direct.SetRange(ctx, "pmkvb:0000000003", 99, " ")                 // one wrong byte
	direct.Append(ctx, "pmkvb:0000000050", "longer")
	direct.Del(ctx, "pmkvb:0000000098", "pmkvb:0000000099")
	direct.LPush(ctx, "pmkvb:0000000098", "an error reply")
	result, err := client.Sweep(ctx, "", Get.Operation(), client.DeepPipeline())
	if err != nil {
		t.Fatal(err)
	}
	if total := result.Total(); total.Failures != 5 || total.Latency.TotalCount() != 95 || result.Err() == nil {
		t.Errorf("%d failures and %d successes, want 5 and 95", total.Failures, total.Latency.TotalCount())
	}
}

func TestPasswords(t *testing.T) {
	client, direct := startServer(t)
	direct.ConfigSet(t.Context(), "requirepass", "secret")
	for password, want := range map[string]string{"": "NOAUTH", "wrong": "WRONGPASS", "secret": "<nil>"} {
		client.Server.Password = password
		if got := fmt.Sprint(client.Load(t.Context())); !strings.Contains(got, want) {
			t.Errorf("with the password %q: %s, want %s", password, got, want)
		}
	}
}

func TestABatchAllocatesNothingHoweverItsRepliesAreSplit(t *testing.T) {
	e := Dataset{Prefix: DefaultPrefix, ValueSize: 100}.exchange(Get.Operation())
	_, err := load.Run(t.Context(), load.Plan{Threads: 1, Pipeline: 4, Operations: 1}, func(w *load.Worker) error {
		s, split := newSession(e, 4, keygen.NewZipfian(1e6, keygen.DefaultSkew), 0, 1), 0
		s.worker = w
		allocations := testing.AllocsPerRun(4*len(e.reply.text)-1, func() {
			s.Begin(load.Batch{Size: 4})
			used, early, _ := s.Receive(s.replies[:split], 0)
			rest, complete, err := s.Receive(s.replies[used:], 0)
			if early || !complete || err != nil || used+rest != len(s.replies) {
				t.Errorf("split at %d: used %d and %d, %v", split, used, rest, err)
			}
			split++
		})
		if allocations > 0 {
			t.Errorf("%v allocations a batch", allocations)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
