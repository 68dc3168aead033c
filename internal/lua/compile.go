package lua

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// A Chunk is compiled source.
type Chunk struct{ code *code }

// Function returns the chunk as a function that sees the given globals.
func (c Chunk) Function(globals *Table) *Function { return &Function{code: c.code, globals: globals} }

const (
	// maxNesting bounds the compiler's recursion. A chain of operators or of
	// elseif nests once for each link.
	maxNesting = 2000
	// These two are Lua's own, and keep the search for a name short.
	maxLocals   = 200
	maxUpvalues = 60
	// treeBytes is about the most that the tree, or the closures, take for a byte of source.
	treeBytes = 100
)

// Compile compiles source, whose errors will start with the name.
func (t *Thread) Compile(source, name string) (Chunk, error) {
	tree, err := parse.Parse(meteredSource{t, strings.NewReader(source)}, name)
	if t.state.halted != nil { // the parser recovers from every panic
		t.Halt(t.state.halted)
	}
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		at, near := syntax.Pos.Line, syntax.Token
		if at == parse.EOF {
			at, near = strings.Count(source, "\n")+1, "<eof>"
		}
		return Chunk{}, fmt.Errorf("%s:%d: %s near '%.80s'", name, at, syntax.Message, near)
	} else if err != nil {
		return Chunk{}, fmt.Errorf("%s: %w", name, err)
	}

	// How a variable is kept depends on all its uses, so a first pass finds those.
	c := &compiler{thread: t, source: name}
	var chunk Chunk
	for pass := 0; pass < 2 && c.err == nil; pass++ {
		c.declared = 0
		chunk.code, _ = c.function(&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: tree}, false)
	}
	return chunk, c.err
}

// meteredSource makes the parser keep to the run's limits.
type meteredSource struct {
	thread *Thread
	rest   *strings.Reader
}

func (s meteredSource) Read(p []byte) (int, error) {
	n, err := s.rest.Read(p)
	s.thread.Charge(n * treeBytes)
	return n, err
}

type compiler struct {
	thread *Thread
	source string
	err    error // the first

	variables []*variable // in the order of their declarations
	declared  int         // how many of them this pass has met
	scope     *scope
	nesting   int
}

// A variable is a local one. A function that uses it from further in gets a
// copy, unless it can change: then they share a cell.
type variable struct {
	name               string
	slot               int
	captured, assigned bool
	// initializing holds in the body of a local function, which sees its own name.
	initializing bool
}

func (v *variable) inCell() bool { return v.captured && v.assigned }

// A scope is the function that is being compiled.
type scope struct {
	outer    *scope
	code     *code
	locals   []*variable // visible now, by slot
	upvalues []place     // where the outer function has them
	nesting  int         // the compiler's, at its start
	loops    int
}

// A place is where a function finds a variable.
type place struct {
	*variable
	upvalue bool
	index   int
}

func (c *compiler) fail(at ast.PositionHolder, format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("%s:%d: %s", c.source, at.Line(), fmt.Sprintf(format, args...))
	}
}

// enter starts a node, and reports whether to compile it. Call leave either way.
func (c *compiler) enter(node ast.PositionHolder) bool {
	c.thread.Charge(treeBytes)
	if c.nesting++; c.nesting > maxNesting {
		c.fail(node, "chunk has too many syntax levels")
	}
	c.scope.code.depth = max(c.scope.code.depth, c.nesting-c.scope.nesting+callDepth)
	return c.err == nil
}

// callDepth is what a call takes of Go's stack, in nodes.
const callDepth = 4

func (c *compiler) leave() { c.nesting-- }

func (c *compiler) declare(name string, at ast.PositionHolder) *variable {
	s := c.scope
	if len(s.locals) == maxLocals {
		c.fail(at, "function has more than %d local variables", maxLocals)
	}
	if c.declared == len(c.variables) {
		c.variables = append(c.variables, &variable{name: name, slot: len(s.locals)})
	}
	v := c.variables[c.declared]
	c.declared++
	s.locals = append(s.locals, v)
	s.code.slots = max(s.code.slots, len(s.locals))
	return v
}

func (c *compiler) declareAll(names []string, at ast.PositionHolder) (variables []*variable) {
	for _, name := range names {
		variables = append(variables, c.declare(name, at))
	}
	return variables
}

// endBlock forgets all but the first n local variables.
func (c *compiler) endBlock(n int) { c.scope.locals = c.scope.locals[:n] }

// resolve finds a name, whose place has no variable if it is a global's.
func (c *compiler) resolve(s *scope, name *ast.IdentExpr) place {
	if s == nil {
		return place{}
	}
	for _, v := range slices.Backward(s.locals) {
		if v.name == name.Value {
			return place{v, false, v.slot}
		}
	}
	outside := c.resolve(s.outer, name)
	if outside.variable == nil {
		return place{}
	}
	outside.captured, outside.assigned = true, outside.assigned || outside.initializing
	index := slices.Index(s.upvalues, outside)
	if index < 0 {
		index, s.upvalues = len(s.upvalues), append(s.upvalues, outside)
	}
	if index == maxUpvalues {
		c.fail(name, "function has more than %d upvalues", maxUpvalues)
	}
	return place{outside.variable, true, index}
}

// raw returns what the place holds, which may be a cell.
func (p place) raw(t *Thread) Value {
	if p.upvalue {
		return t.function.upvalues[p.index]
	}
	return t.stack[t.base+p.index]
}

// store assigns to the variable, which is either local or in a cell.
func (p *place) store(t *Thread, value Value) {
	if p.inCell() {
		p.raw(t).cell().set(value)
	} else {
		t.stack[t.base+p.index].set(value)
	}
}

// bind gives a new instance of the variable its first value.
func (v *variable) bind(t *Thread, value Value) {
	if v.inCell() {
		t.Charge(valueSize)
		value = newCell(value)
	}
	t.stack[t.base+v.slot].set(value)
}

// bindAll binds variables to the values on the stack from an index on, and drops those.
func bindAll(t *Thread, variables []*variable, from int) {
	t.adjust(from, len(variables))
	for i, v := range variables {
		v.bind(t, t.stack[from+i])
	}
	t.stack = t.stack[:from]
}

func (c *compiler) function(node *ast.FunctionExpr, method bool) (*code, []place) {
	names := node.ParList.Names
	if method {
		names = append([]string{"self"}, names...)
	}
	compiled := &code{source: c.source, parameters: len(names), variadic: node.ParList.HasVargs, depth: callDepth}
	s := &scope{outer: c.scope, code: compiled, nesting: c.nesting}
	c.scope = s
	shared := slices.DeleteFunc(c.declareAll(names, node), func(v *variable) bool { return !v.inCell() })
	body := c.block(node.Stmts)
	if compiled.body = body; len(shared) > 0 {
		compiled.body = func(t *Thread) flow {
			for _, v := range shared {
				v.bind(t, t.stack[t.base+v.slot])
			}
			return body(t)
		}
	}
	c.scope = s.outer
	return compiled, s.upvalues
}

func (c *compiler) closure(node *ast.FunctionExpr, method bool) expression {
	compiled, captures := c.function(node, method)
	return func(t *Thread) Value {
		t.Charge(functionSize + len(captures)*valueSize)
		function := &Function{code: compiled, globals: t.function.globals}
		if len(captures) > 0 {
			function.upvalues = make([]Value, len(captures))
			for i, from := range captures {
				function.upvalues[i] = from.raw(t)
			}
		}
		return function.Value()
	}
}
