package bench

import (
	"strings"
	"testing"

	"pmkv/bench/load"
)

func TestAnOperationFailsIfAnyOfItsRepliesIsWrong(t *testing.T) {
	client, direct := startServer(t)
	client.Elements = 7
	if _, err := load.Flawless(client.Sweep(t.Context(), "", Do("HSET {p}{k} f{e} {k:2}-{e:1}", Int(1)), 8)); err != nil {
		t.Fatal(err)
	}
	if got := direct.HGet(t.Context(), "pmkvb:0000000099", "f0000000006").Val(); got != "99-6" {
		t.Errorf("the last element is %q", got)
	}
	right := Do("HGET {p}{k1} f{e1}", Bulk("{k1:2}-{e1:1}"))
	for _, c := range []struct {
		request string
		reply   Reply
		failure string
	}{
		{"HKEYS {p}{k}", Items(7, 7), ""},
		{"GET absent", AnyBulk().OrNull(), ""},
		{"HMGET {p}{k} f{e} absent", Array(Bulk("{k:2}-{e:1}"), Null()), ""},
		{"HKEYS absent", Items(1, 7), `"*0\r\n"`},
		{"HLEN {p}{k}", AtLeast(8), `":7\r\n"`},
		{"GET absent", AnyBulk(), `"$-1\r\n"`},
		{"GET {p}{k}", Bulk("{v}").OrNull(), "WRONGTYPE"},
		{"INCR {p}{k}", AtLeast(0), "WRONGTYPE"},
	} {
		result, err := client.Repeat(t.Context(), "", append(right.Then(c.request, c.reply), right...), load.Plan{Pipeline: 4, Operations: 50})
		if err != nil {
			t.Fatal(err)
		}
		if err := result.Err(); c.failure == "" && err != nil ||
			c.failure != "" && (result.Total().Failures != 50 || !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%s: %v", c.request, err)
		}
	}
}
