package lua

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

type statement func(*Thread) flow

// flow says how a statement ended.
type flow uint8

const (
	completed flow = iota
	broke
	returned // with its values at Thread.results
)

func (c *compiler) block(nodes []ast.Stmt) statement {
	defer c.endBlock(len(c.scope.locals))
	return c.sequence(nodes)
}

func (c *compiler) sequence(nodes []ast.Stmt) statement {
	statements := make([]statement, len(nodes))
	for i, node := range nodes {
		statements[i] = c.statement(node)
	}
	if len(statements) == 1 {
		return statements[0]
	}
	return func(t *Thread) flow {
		for _, run := range statements {
			if ended := run(t); ended != completed {
				return ended
			}
		}
		return completed
	}
}

func (c *compiler) statement(node ast.Stmt) statement {
	defer c.leave()
	if !c.enter(node) {
		return nil
	}
	switch node := node.(type) {
	case *ast.LocalAssignStmt:
		return c.local(node)
	case *ast.AssignStmt:
		return c.assignment(node)
	case *ast.FuncDefStmt:
		if name := node.Name; name.Func == nil {
			method := &ast.AttrGetExpr{Object: name.Receiver, Key: &ast.StringExpr{Value: name.Method}}
			method.SetLine(node.Line())
			return c.target(method).assign(c.closure(node.Func, true))
		}
		return c.target(node.Name.Func).assign(c.closure(node.Func, false))
	case *ast.FuncCallStmt:
		compiled := c.call(node.Expr.(*ast.FuncCallExpr), true)
		return func(t *Thread) flow {
			top := len(t.stack)
			compiled.run(t)
			t.stack = t.stack[:top]
			return completed
		}
	case *ast.DoBlockStmt:
		return c.block(node.Stmts)
	case *ast.IfStmt:
		return c.choice(node)
	case *ast.WhileStmt:
		return c.while(node)
	case *ast.RepeatStmt:
		return c.repeat(node)
	case *ast.NumberForStmt:
		return c.numericFor(node)
	case *ast.GenericForStmt:
		return c.genericFor(node)
	case *ast.ReturnStmt:
		return c.exit(node)
	case *ast.BreakStmt:
		if c.scope.loops == 0 {
			c.fail(node, "no loop to break")
		}
		return func(*Thread) flow { return broke }
	}
	c.fail(node, "Lua 5.1 has no goto or labels")
	return nil
}

func (c *compiler) local(node *ast.LocalAssignStmt) statement {
	if len(node.Names) != 1 || len(node.Exprs) != 1 {
		values := c.list(node.Exprs)
		variables := c.declareAll(node.Names, node)
		return func(t *Thread) flow {
			from := len(t.stack)
			values.push(t)
			bindAll(t, variables, from)
			return completed
		}
	}
	// The parser gives "local function f" the same nodes as "local f = function",
	// in which f is not yet in scope. Only the first has a last line.
	if function, ok := node.Exprs[0].(*ast.FunctionExpr); ok && node.LastLine() != 0 {
		v := c.declare(node.Names[0], node)
		v.initializing = true
		value := c.expression(function)
		v.initializing = false
		assign := target{place: place{v, false, v.slot}}.assign(value)
		return func(t *Thread) flow {
			v.bind(t, Nil)
			return assign(t)
		}
	}
	value := c.expression(node.Exprs[0])
	v := c.declare(node.Names[0], node)
	return func(t *Thread) flow {
		v.bind(t, value(t))
		return completed
	}
}

// A target is the left side of an assignment: a variable, or a key of an object.
type target struct {
	place       // with no variable for a key
	object, key term
	site        *site
}

func (c *compiler) target(node ast.Expr) target {
	switch node := node.(type) {
	case *ast.AttrGetExpr:
		return target{object: c.term(node.Object), key: c.term(node.Key), site: c.site(node, node.Object)}
	case *ast.IdentExpr:
		if p := c.resolve(c.scope, node); p.variable != nil {
			p.assigned = true
			return target{place: p}
		}
		globals := func(t *Thread) Value { return t.function.globals.Value() }
		return target{object: term{compute: globals}, key: term{compute: constant(String(node.Value))}, site: c.site(node, nil)}
	}
	c.fail(node, "syntax error")
	return target{}
}

func (to target) assign(value expression) statement {
	if to.variable != nil {
		return func(t *Thread) flow {
			to.store(t, value(t))
			return completed
		}
	}
	return func(t *Thread) flow {
		t.setIndex(to.object.value(t), to.key.value(t), value(t), to.site)
		return completed
	}
}

func (c *compiler) assignment(node *ast.AssignStmt) statement {
	if len(node.Lhs) == 1 && len(node.Rhs) == 1 {
		return c.target(node.Lhs[0]).assign(c.expression(node.Rhs[0]))
	}
	targets := make([]target, len(node.Lhs))
	for i, left := range node.Lhs {
		targets[i] = c.target(left)
	}
	values := c.list(node.Rhs)
	return func(t *Thread) flow {
		for _, to := range targets {
			if to.variable == nil {
				t.PushAll(to.object.value(t), to.key.value(t))
			}
		}
		from := len(t.stack)
		values.push(t)
		t.adjust(from, len(targets))
		operands := from
		for i, to := range slices.Backward(targets) {
			if to.variable != nil {
				to.store(t, t.stack[from+i])
			} else {
				operands -= 2
				t.setIndex(t.stack[operands], t.stack[operands+1], t.stack[from+i], to.site)
			}
		}
		t.stack = t.stack[:operands]
		return completed
	}
}

func (c *compiler) choice(node *ast.IfStmt) statement {
	holds, then := c.condition(node.Condition), c.block(node.Then)
	var otherwise statement
	if len(node.Else) > 0 {
		otherwise = c.block(node.Else)
	}
	return func(t *Thread) flow {
		if holds(t) {
			return then(t)
		} else if otherwise != nil {
			return otherwise(t)
		}
		return completed
	}
}

func (c *compiler) exit(node *ast.ReturnStmt) statement {
	if len(node.Exprs) == 1 {
		if last, ok := node.Exprs[0].(*ast.FuncCallExpr); ok && !last.AdjustRet {
			return c.call(last, false).runLast
		}
	}
	values := c.list(node.Exprs)
	return func(t *Thread) flow {
		from := len(t.stack)
		values.push(t)
		t.results = from
		return returned
	}
}

// runLast returns a call's results. A Lua function takes over its caller's frame.
func (c *call) runLast(t *Thread) flow {
	callee, at := c.prepare(t)
	if function := callee.Function(); function != nil && function.code != nil {
		t.tailCall = function
	} else {
		t.call(callee, at, c.site)
	}
	t.results = at
	return returned
}
