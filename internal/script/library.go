package script

import (
	"errors"
	"slices"
	"strings"

	"pmkv/internal/lua"
)

// A Library is the functions that one piece of code registers.
type Library struct {
	Name      string
	Code      string
	Functions []*Function
}

// A Function is what FCALL calls.
type Function struct {
	Name        string
	Description *string
	Flags       Flags
	callback    lua.Value
}

const nameRule = "can only contain letters, numbers, or underscores(_) and must be at least one character long"

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

// LibraryName reads the first line of a library's code.
func LibraryName(code string) (name string, err error) {
	if !strings.HasPrefix(code, "#!") {
		return "", errorf("ERR Missing library metadata")
	}
	words, _, ok := cutFirstLine(code)
	if !ok {
		return "", errorf("ERR Invalid library metadata")
	}
	named := false
	for _, word := range words[1:] {
		key, value, assigns := strings.Cut(word, "=")
		switch {
		case !assigns || !strings.EqualFold(key, "name"):
			return "", errorf("ERR Invalid metadata value given: %s", word)
		case named:
			return "", errorf("ERR Invalid metadata value, name argument was given multiple times")
		}
		name, named = value, true
	}
	switch {
	case !named:
		return "", errorf("ERR Library name was not given")
	case !isName(name):
		return "", errorf("ERR Library names " + nameRule)
	case !strings.EqualFold(words[0], "#!lua"):
		return "", errorf("ERR Engine '%s' not found", words[0][2:])
	}
	return name, nil
}

// Load runs a library's code, which can only register functions.
func (in *Interpreter) Load(host Host, code string, maxMemory int) (*Library, error) {
	name, err := LibraryName(code)
	if err != nil {
		return nil, err
	}
	library := &Library{Name: name, Code: code}
	err = in.run(host, lua.Limits{Memory: maxMemory}, func(t *lua.Thread) {
		_, body, _ := cutFirstLine(code)
		chunk, err := t.Compile(body, "user_function")
		if err != nil {
			t.Halt(errorf("ERR Error compiling function: %v", err))
		}
		in.loading = library
		t.Force(in.functionMeta, lua.String("__index"), in.loadGlobals.Value())
		t.Invoke(chunk.Function(in.functionGlobals).Value())
	})
	if raised, ok := errors.AsType[*lua.Error](err); ok {
		text := errorField(raised.Value).Text()
		if text == "" {
			text = "ERR " + raised.Error()
		}
		return nil, errorf("ERR Error registering functions: %s", text)
	}
	if err == nil && len(library.Functions) == 0 {
		return nil, errorf("ERR No functions registered")
	}
	return library, err
}

// register is redis.register_function.
func (in *Interpreter) register(c lua.Call) {
	f := &Function{}
	switch {
	case in.loading == nil:
		raise(c, "ERR redis.register_function can only be called on FUNCTION LOAD command")
	case len(c.Args) == 1:
		f.readNamedArguments(c)
	case len(c.Args) != 2:
		raise(c, "ERR wrong number of arguments to redis.register_function")
	default:
		var named bool
		if f.Name, named = c.Arg(1).ToString(); !named {
			raise(c, "ERR first argument to redis.register_function must be a string")
		}
		if f.callback = c.Arg(2); f.callback.Function() == nil {
			raise(c, "ERR second argument to redis.register_function must be a function")
		}
	}
	if !isName(f.Name) {
		raise(c, "ERR Library names "+nameRule)
	}
	c.Work(len(in.loading.Functions))
	if slices.ContainsFunc(in.loading.Functions, func(other *Function) bool { return other.Name == f.Name }) {
		raise(c, "ERR Function already exists in the library")
	}
	in.loading.Functions = append(in.loading.Functions, f)
}

func (f *Function) readNamedArguments(c lua.Call) {
	const given = " given to redis.register_function"
	need := func(ok bool, problem string) {
		if !ok {
			raise(c, "ERR "+problem)
		}
	}
	need(c.Arg(1).Table() != nil, "calling redis.register_function with a single argument is only applicable to "+
		"Lua table (representing named arguments).")
	named := false
	for key, value := range c.Arg(1).Table().All() {
		name, ok := key.ToString()
		need(ok, "named argument key"+given+" is not a string")
		switch text, isText := value.ToString(); strings.ToLower(name) {
		case "function_name":
			need(isText, "function_name argument"+given+" must be a string")
			f.Name, named = text, true
		case "description":
			need(isText, "description argument"+given+" must be a string")
			f.Description = &text
		case "callback":
			need(value.Function() != nil, "callback argument"+given+" must be a function")
			f.callback = value
		case "flags":
			need(value.Table() != nil, "flags argument to redis.register_function must be a table representing function flags")
			for i := range value.Table().Len() {
				flag, known := parseFlag(strings.ToLower(value.Table().At(i + 1).Text()))
				need(known, "unknown flag given")
				f.Flags |= flag
			}
		default:
			need(false, "unknown argument"+given)
		}
	}
	need(named, "redis.register_function must get a function name argument")
	need(!f.callback.IsNil(), "redis.register_function must get a callback argument")
}

// Call runs a function, and writes its reply unless it returns an error.
func (in *Interpreter) Call(f *Function, r *Run) error {
	const transient = false // it may keep a table in its library's variables
	return in.answer(r, f.Name, transient, func(t *lua.Thread) lua.Value {
		t.Force(in.functionMeta, lua.String("__index"), in.callGlobals.Value())
		return t.Invoke(f.callback, listOf(t, r.Keys), listOf(t, r.Args))
	})
}
