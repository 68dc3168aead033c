package script

import (
	"math"
	"testing"

	"pmkv/proto"
)

func BenchmarkEval(b *testing.B) {
	for _, script := range []struct{ name, source string }{
		{"call", "return redis.call('GET', KEYS[1])"},
		{"array", "local t, sum = {}, 0 for i = 1, 100 do t[i] = i * i end for _, n in ipairs(t) do sum = sum + n end return sum"},
		{"pairs", "local t, sum = {}, 0 for i = 1, 50 do t['k' .. i] = i end for _, n in pairs(t) do sum = sum + n end return sum"},
		{"recursion", "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end return fib(10)"},
	} {
		b.Run(script.name, func(b *testing.B) {
			in := NewInterpreter()
			run := &Run{Host: &echoHost{math.MaxInt}, Keys: [][]byte{[]byte("key")}, Reply: new(proto.Writer), MaxMemory: testMemory}
			compiled, err := in.Compile(run.Host, []byte(script.source), testMemory)
			for b.ReportAllocs(); b.Loop(); run.Reply.Truncate(0) {
				if err == nil {
					err = in.Eval(compiled, run)
				}
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
