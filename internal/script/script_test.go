package script

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"pmkv/internal/lua"
	"pmkv/proto"
)

// An echoHost answers each command with its name, and stops a script after so many polls.
type echoHost struct{ polls int }

var errOutOfTime = errors.New("out of time")

func (*echoHost) Call(args [][]byte, reply *proto.Writer) { reply.Bulk(args[0]) }
func (*echoHost) Allows([][]byte) (bool, error)           { return true, nil }
func (*echoHost) Log(slog.Level, string)                  {}

func (h *echoHost) Poll() error {
	if h.polls--; h.polls < 0 {
		return errOutOfTime
	}
	return nil
}

const testMemory = 16 << 20

func eval(in *Interpreter, source string, polls int) (string, error) {
	host, reply := &echoHost{polls}, new(proto.Writer)
	compiled, err := in.Compile(host, []byte(source), testMemory)
	if err == nil {
		err = in.Eval(compiled, &Run{Host: host, Reply: reply, MaxMemory: testMemory})
	}
	return string(reply.Bytes()), err
}

func expectHealth(t *testing.T, in *Interpreter) {
	t.Helper()
	if reply, err := eval(in, "return cjson.encode({('x'):rep(2), redis.call('y')})", 100); reply != "$10\r\n[\"xx\",\"y\"]\r\n" {
		t.Fatalf("the next script gave %q, %v", reply, err)
	}
}

func TestEveryRunIsBounded(t *testing.T) {
	in := NewInterpreter()
	for source, want := range map[string]error{
		"while true do end": errOutOfTime,
		"while true do pcall(function() while true do end end) end":         errOutOfTime,
		"coroutine.wrap(function() repeat until false end)()":               errOutOfTime,
		"local function f() return f() end f()":                             errOutOfTime,
		"return ('a'):rep(40):match(('a*'):rep(40) .. 'b')":                 errOutOfTime,
		"local s = 'x' while true do s = s .. s end":                        lua.ErrMemory,
		"local t = {} while true do t[#t + 1] = {} end":                     lua.ErrMemory,
		"return ('x'):rep(2 ^ 40)":                                          lua.ErrMemory,
		"local t = {1} for i = 1, 60 do t = {t, t} end return t":            lua.ErrMemory,
		"local t = {1} for i = 1, 60 do t = {t, t} end cjson.encode(t)":     errOutOfTime,
		"local s = ('x'):rep(1e5) return s:gsub('.', s)":                    lua.ErrMemory,
		"local function f() return 1 + f() end f()":                         nil,
		"local t = setmetatable({}, {}) getmetatable(t).__index = t; t.x()": nil,
		"return cjson.decode(('['):rep(1e6))":                               nil,
		"return cmsgpack.unpack(('\\145'):rep(1e6))":                        nil,
		"return " + strings.Repeat("{", 1e4) + strings.Repeat("}", 1e4):     nil,
		"return " + strings.Repeat("not ", 1e4) + "1":                       nil,
	} {
		_, err := eval(in, source, 5000)
		if _, raised := errors.AsType[*Error](err); want == nil && !raised || want != nil && !errors.Is(err, want) {
			t.Errorf("%.80s: got %v, want %v", source, err, want)
		}
		expectHealth(t, in)
	}
}

func TestNoScriptReachesOutOrLeavesAnythingBehind(t *testing.T) {
	in := NewInterpreter()
	for _, source := range []string{
		"io.open('x')", "os.exit()", "require('os')", "dofile('x')", "loadfile('x')", "debug.getinfo(1)", "print(1)",
		"x = 1", "rawset(_G, 'x', 1)", "getmetatable('').__index = {}", "getmetatable(_G).__index = {}", "string.rep = nil",
		"table.insert(redis, 1)", "setmetatable(cjson, {})", "loadstring('x = 1')()", "setfenv(0, {})", "setfenv(cjson.encode, {})",
	} {
		if _, err := eval(in, source, 100); err == nil {
			t.Errorf("%s succeeded", source)
		}
		expectHealth(t, in)
	}
	for range 2 {
		reply, err := eval(in, "local n = cjson.encode_max_depth() cjson.encode_max_depth(1) setfenv(1, {}) return n", 100)
		if reply != ":1000\r\n" {
			t.Errorf("got %q, %v", reply, err)
		}
	}
}

func TestTablesThatOutliveARunKeepTheirValues(t *testing.T) {
	const grow = "for i = 1, 10 do kept[#kept + 1] = i end return #kept"
	in, host := NewInterpreter(), &echoHost{1000}
	library, err := in.Load(host, "#!lua name=l\nlocal kept = {} redis.register_function('f', function() "+grow+" end)", testMemory)
	if err != nil {
		t.Fatal(err)
	}
	script, err := in.Compile(host, []byte("if getfenv(1).redis then setfenv(1, {kept = {}, getfenv = getfenv}) end "+grow), testMemory)
	if err != nil {
		t.Fatal(err)
	}
	for _, call := range []func(*Run) error{
		func(r *Run) error { return in.Call(library.Functions[0], r) },
		func(r *Run) error { return in.Eval(script, r) },
	} {
		run := &Run{Host: host, Reply: new(proto.Writer), MaxMemory: testMemory}
		if err := errors.Join(call(run), call(run), call(run)); err != nil || string(run.Reply.Bytes()) != ":10\r\n:20\r\n:30\r\n" {
			t.Errorf("got %q, %v", run.Reply.Bytes(), err)
		}
	}
}

func FuzzScripts(f *testing.F) {
	for _, seed := range []string{
		"local t = {1, x = 2} for k, v in pairs(t) do t[k] = v .. k end return t",
		"return {('a(b)'):gsub('%b()', '%0'), string.format('%5.2f %q', 1, 'x')}",
		"return cjson.decode('[1, {\"a\": \"\\\\u00e9\"}]'), cmsgpack.unpack('\\146\\1\\2'), struct.unpack('>hc0', '\\0\\1x')",
		"return coroutine.wrap(function(...) return select('#', coroutine.yield(...)) end)(1)",
	} {
		f.Add(seed)
	}
	in := NewInterpreter()
	f.Fuzz(func(t *testing.T, source string) {
		if reply, err := eval(in, source, 20); err == nil {
			if _, rest, err := proto.ParseReply([]byte(reply)); err != nil || len(rest) > 0 {
				t.Fatalf("the reply is %q", reply)
			}
		}
		expectHealth(t, in)
	})
}
