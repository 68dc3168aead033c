package script

import (
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"

	"pmkv/internal/lua"
	"pmkv/proto"
)

// Flags are what a script or a function declares about itself.
type Flags uint8

// The flags, in the order of [FlagNames].
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlotKeys
	// Undeclared marks a script with no first line of flags.
	Undeclared
)

// FlagNames are the flags as scripts spell them.
var FlagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

func parseFlag(name string) (_ Flags, known bool) {
	i := slices.Index(FlagNames, name)
	return 1 << max(i, 0), i >= 0
}

// A Digest is the SHA-1 of a script, in lower-case hexadecimal.
type Digest [2 * sha1.Size]byte

// DigestOf names a script as Redis does.
func DigestOf(source []byte) (d Digest) {
	sum := sha1.Sum(source)
	hex.Encode(d[:], sum[:])
	return d
}

// A Script is compiled for one interpreter.
type Script struct {
	Flags Flags
	// Size is that of its source.
	Size     int
	name     string
	function lua.Value
}

// Compile compiles the source of an EVAL.
func (in *Interpreter) Compile(host Host, source []byte, maxMemory int) (*Script, error) {
	digest := DigestOf(source)
	s := &Script{Flags: Undeclared, Size: len(source), name: string(digest[:])}
	body := string(source)
	if strings.HasPrefix(body, "#!") {
		words, rest, ok := cutFirstLine(body)
		if !ok {
			return nil, errorf("ERR Invalid script shebang")
		}
		var err error
		if s.Flags, err = parseShebang(words); err != nil {
			return nil, err
		}
		body = rest
	}
	return s, in.run(host, lua.Limits{Memory: maxMemory}, func(t *lua.Thread) {
		chunk, err := t.Compile(body, "user_script")
		if err != nil {
			t.Halt(errorf("ERR Error compiling script (new function): %v", err))
		}
		s.function = chunk.Function(in.scriptGlobals).Value()
	})
}

// cutFirstLine leaves the line's end in the rest, so that lines keep their numbers.
func cutFirstLine(source string) (words []string, rest string, ok bool) {
	end := strings.IndexByte(source, '\n')
	if end < 0 {
		return nil, "", false
	}
	split, ok := proto.SplitWords(nil, []byte(source[:end]))
	for _, word := range split {
		words = append(words, string(word))
	}
	return words, source[end:], ok
}

func parseShebang(words []string) (flags Flags, err error) {
	if words[0] != "#!lua" {
		return 0, errorf("ERR Unexpected engine in script shebang: %s", words[0])
	}
	for _, option := range words[1:] {
		names, ok := strings.CutPrefix(option, "flags=")
		if !ok {
			return 0, errorf("ERR Unknown lua shebang option: %s", option)
		}
		for name := range strings.SplitSeq(names, ",") {
			if flag, known := parseFlag(name); known {
				flags |= flag
			} else if names != "" {
				return 0, errorf("ERR Unexpected flag in script shebang: %s", name)
			}
		}
	}
	return flags, nil
}

// Eval runs a script, and writes its reply unless it returns an error.
func (in *Interpreter) Eval(s *Script, r *Run) error {
	const transient = true // unlike a function, a script has no upvalues
	return in.answer(r, s.name, transient, func(t *lua.Thread) lua.Value {
		keys, args := lua.String("KEYS"), lua.String("ARGV")
		t.Force(in.scriptGlobals, keys, listOf(t, r.Keys))
		t.Force(in.scriptGlobals, args, listOf(t, r.Args))
		defer func() {
			t.Force(in.scriptGlobals, keys, lua.False)
			t.Force(in.scriptGlobals, args, lua.False)
		}()
		return t.Invoke(s.function)
	})
}
