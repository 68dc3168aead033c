package lua

import "github.com/yuin/gopher-lua/ast"

// A loop is the body of one.
type loop struct {
	body statement
	work int // of one turn, which is charged even if it calls nothing
}

// loop compiles a body, whose local variables stay in scope.
func (c *compiler) loop(nodes []ast.Stmt) loop {
	const statementsPerWork = 8
	c.scope.loops++
	body := c.sequence(nodes)
	c.scope.loops--
	return loop{body, 1 + len(nodes)/statementsPerWork}
}

// afterLoop returns how a loop ends whose body did not complete.
func (f flow) afterLoop() flow {
	if f == broke {
		return completed
	}
	return f
}

func (c *compiler) while(node *ast.WhileStmt) statement {
	defer c.endBlock(len(c.scope.locals))
	holds, l := c.condition(node.Condition), c.loop(node.Stmts)
	return func(t *Thread) flow {
		for holds(t) {
			t.Work(l.work)
			if ended := l.body(t); ended != completed {
				return ended.afterLoop()
			}
		}
		return completed
	}
}

func (c *compiler) repeat(node *ast.RepeatStmt) statement {
	defer c.endBlock(len(c.scope.locals))
	l, done := c.loop(node.Stmts), c.condition(node.Condition)
	return func(t *Thread) flow {
		for {
			t.Work(l.work)
			if ended := l.body(t); ended != completed || done(t) {
				return ended.afterLoop()
			}
		}
	}
}

func (c *compiler) numericFor(node *ast.NumberForStmt) statement {
	defer c.endBlock(len(c.scope.locals))
	start, end, stride := c.expression(node.Init), c.expression(node.Limit), constant(Int(1))
	if node.Step != nil {
		stride = c.expression(node.Step)
	}
	counter, l, at := c.declare(node.Name, node), c.loop(node.Stmts), c.site(node, nil)
	number := func(t *Thread, value Value, role string) float64 {
		f, ok := t.toNumber(value)
		if !ok {
			t.failAt(at.line, "'for' %s must be a number", role)
		}
		return f
	}
	return func(t *Thread) flow {
		a, b, c := start(t), end(t), stride(t)
		i, limit, step := number(t, a, "initial value"), number(t, b, "limit"), number(t, c, "step")
		for ; step > 0 && i <= limit || step <= 0 && i >= limit; i += step {
			counter.bind(t, Number(i))
			t.Work(l.work)
			if ended := l.body(t); ended != completed {
				return ended.afterLoop()
			}
		}
		return completed
	}
}

// An iteration is a generic for loop.
type iteration struct {
	loop
	variables []*variable
	site      *site
}

func (c *compiler) genericFor(node *ast.GenericForStmt) statement {
	defer c.endBlock(len(c.scope.locals))
	values, variables := c.list(node.Exprs), c.declareAll(node.Names, node)
	l := &iteration{c.loop(node.Stmts), variables, c.site(node, nil)}
	return func(t *Thread) flow {
		top := len(t.stack)
		values.push(t)
		t.adjust(top, 3)
		iterator, invariant, control := t.stack[top], t.stack[top+1], t.stack[top+2]
		t.stack = t.stack[:top]
		if next := stepOf(iterator, invariant, control); next != nil {
			return l.bySteps(t, next, invariant.Table(), control)
		}
		return l.byCalls(t, iterator, invariant, control)
	}
}

func (l *iteration) byCalls(t *Thread, iterator, invariant, control Value) flow {
	for top := len(t.stack); ; {
		t.stack = append(t.stack[:top], invariant, control)
		if t.call(iterator, top, l.site); len(t.stack) == top || t.stack[top].IsNil() {
			t.stack = t.stack[:top]
			return completed
		}
		control = t.stack[top]
		bindAll(t, l.variables, top)
		t.Work(l.work)
		if ended := l.body(t); ended != completed {
			return ended.afterLoop()
		}
	}
}

func (l *iteration) bySteps(t *Thread, next step, table *Table, control Value) flow {
	for {
		e := next(t, table, control, l.site.line)
		if control = e.key; control.IsNil() {
			return completed
		}
		for _, v := range l.variables {
			v.bind(t, e.key)
			e = entry{key: e.value} // the second variable gets the value, and any others nil
		}
		t.Work(l.work)
		if ended := l.body(t); ended != completed {
			return ended.afterLoop()
		}
	}
}
