package lua

import (
	"fmt"
	"slices"

	"github.com/yuin/gopher-lua/ast"
)

// What an expression compiles to depends on how it is used.
type (
	expression func(*Thread) Value
	condition  func(*Thread) bool
	spread     func(*Thread) // pushes any number of values
)

func constant(value Value) expression { return func(*Thread) Value { return value } }

func (c *compiler) expression(node ast.Expr) expression {
	defer c.leave()
	if !c.enter(node) {
		return nil
	}
	switch node := node.(type) {
	case *ast.NilExpr:
		return constant(Nil)
	case *ast.TrueExpr:
		return constant(True)
	case *ast.FalseExpr:
		return constant(False)
	case *ast.StringExpr:
		return constant(String(node.Value))
	case *ast.NumberExpr:
		f, ok := ParseNumber(node.Value)
		if !ok {
			c.fail(node, "malformed number near '%.80s'", node.Value)
		}
		return constant(Number(f))
	case *ast.IdentExpr:
		return c.name(node)
	case *ast.AttrGetExpr:
		return c.index(node)
	case *ast.FunctionExpr:
		return c.closure(node, false)
	case *ast.TableExpr:
		return c.constructor(node)
	case *ast.FuncCallExpr:
		return first(c.call(node, false).run)
	case *ast.Comma3Expr:
		return first(c.varargs(node))
	case *ast.ArithmeticOpExpr:
		return c.arithmetic(node)
	case *ast.StringConcatOpExpr:
		return c.concatenation(node)
	case *ast.LogicalOpExpr:
		left, right, settledBy := c.expression(node.Lhs), c.expression(node.Rhs), node.Operator == "or"
		return func(t *Thread) Value {
			if value := left(t); value.Truth() == settledBy {
				return value
			}
			return right(t)
		}
	case *ast.RelationalOpExpr, *ast.UnaryNotOpExpr:
		holds := c.condition(node)
		return func(t *Thread) Value { return Bool(holds(t)) }
	case *ast.UnaryMinusOpExpr:
		operand, at := c.expression(node.Expr), c.binarySite(node, node.Expr, node.Expr)
		return func(t *Thread) Value {
			value := operand(t)
			return t.arithmetic(negation, value, value, at)
		}
	case *ast.UnaryLenOpExpr:
		operand, at := c.expression(node.Expr), c.site(node, node.Expr)
		return func(t *Thread) Value { return t.length(operand(t), at) }
	}
	panic(fmt.Sprintf("lua: the parser made a %T", node))
}

func first(values spread) expression {
	return func(t *Thread) Value {
		at := len(t.stack)
		values(t)
		return t.takeFirst(at)
	}
}

// site describes a node that acts on an operand.
func (c *compiler) site(node ast.PositionHolder, on ast.Expr) *site {
	at := &site{line: line(max(node.Line(), 1))}
	switch on := on.(type) {
	case *ast.IdentExpr:
		at.operand = operand{"local", on.Value}
		if p := c.resolve(c.scope, on); p.variable == nil {
			at.role = "global"
		} else if p.upvalue {
			at.role = "upvalue"
		}
	case *ast.AttrGetExpr:
		at.operand = operand{"field", "?"}
		if key, ok := on.Key.(*ast.StringExpr); ok {
			at.name = key.Value
		}
	}
	return at
}

func (c *compiler) binarySite(node, left, right ast.Expr) *binarySite {
	return &binarySite{*c.site(node, left), c.site(node, right).operand}
}

func (c *compiler) name(node *ast.IdentExpr) expression {
	switch p := c.resolve(c.scope, node); {
	case p.variable == nil:
		key, hint, at := String(node.Value), new(int), c.site(node, nil)
		return func(t *Thread) Value { return t.field(t.function.globals.Value(), key, hint, at) }
	case p.inCell():
		return func(t *Thread) Value { return *p.raw(t).cell() }
	case p.upvalue:
		index := p.index
		return func(t *Thread) Value { return t.function.upvalues[index] }
	default:
		slot := p.index
		return func(t *Thread) Value { return t.stack[t.base+slot] }
	}
}

// A term is an expression that costs no call if it is a local variable, as most operands are.
type term struct {
	compute expression // nil for a variable
	slot    int
}

func (c *compiler) term(node ast.Expr) term {
	if name, ok := node.(*ast.IdentExpr); ok {
		if p := c.resolve(c.scope, name); p.variable != nil && !p.upvalue && !p.inCell() {
			return term{slot: p.index}
		}
	}
	return term{compute: c.expression(node)}
}

func (e term) value(t *Thread) Value { return t.evaluate(e.compute, e.slot) }

// evaluate stands apart from value because Go inlines a call of a parameter, but not of a field.
func (t *Thread) evaluate(compute expression, slot int) Value {
	if compute == nil {
		return t.stack[t.base+slot]
	}
	return compute(t)
}

// maxHinted is the longest key that may be looked up without counting the work.
const maxHinted = 256

func (c *compiler) index(node *ast.AttrGetExpr) expression {
	object, at := c.term(node.Object), c.site(node, node.Object)
	if name, ok := node.Key.(*ast.StringExpr); ok && len(name.Value) <= maxHinted {
		key, hint := String(name.Value), new(int)
		return func(t *Thread) Value { return t.field(object.value(t), key, hint, at) }
	}
	key := c.term(node.Key)
	return func(t *Thread) Value { return t.index(object.value(t), key.value(t), at) }
}

func (c *compiler) arithmetic(node *ast.ArithmeticOpExpr) expression {
	left, right := c.term(node.Lhs), c.term(node.Rhs)
	op, at := operators[node.Operator], c.binarySite(node, node.Lhs, node.Rhs)
	return func(t *Thread) Value {
		a, b := left.value(t), right.value(t)
		if a.IsNumber() && b.IsNumber() {
			return Number(op.apply(a.Float(), b.Float()))
		}
		return t.arithmetic(op, a, b, at)
	}
}

func (c *compiler) concatenation(node *ast.StringConcatOpExpr) expression {
	var parts []expression
	var sites []binarySite
	var rest ast.Expr = node
	for more := true; more; node, more = rest.(*ast.StringConcatOpExpr) {
		parts, sites = append(parts, c.expression(node.Lhs)), append(sites, *c.binarySite(node, node.Lhs, node.Rhs))
		rest = node.Rhs
	}
	parts = append(parts, c.expression(rest))
	return func(t *Thread) Value {
		from := len(t.stack)
		for _, part := range parts {
			t.Push(part(t))
		}
		return t.concatenate(from, sites)
	}
}

func (c *compiler) condition(node ast.Expr) condition {
	defer c.leave()
	if !c.enter(node) {
		return nil
	}
	switch node := node.(type) {
	case *ast.UnaryNotOpExpr:
		operand := c.condition(node.Expr)
		return func(t *Thread) bool { return !operand(t) }
	case *ast.LogicalOpExpr:
		left, right := c.condition(node.Lhs), c.condition(node.Rhs)
		if node.Operator == "or" {
			return func(t *Thread) bool { return left(t) || right(t) }
		}
		return func(t *Thread) bool { return left(t) && right(t) }
	case *ast.RelationalOpExpr:
		return c.comparison(node)
	}
	value := c.expression(node)
	return func(t *Thread) bool { return value(t).Truth() }
}

func (c *compiler) comparison(node *ast.RelationalOpExpr) condition {
	left, right, at := c.term(node.Lhs), c.term(node.Rhs), c.site(node, nil)
	switch orEqual := len(node.Operator) == 2; node.Operator {
	case "==", "~=":
		want := node.Operator == "=="
		return func(t *Thread) bool { return t.equal(left.value(t), right.value(t), at) == want }
	case "<", "<=":
		return func(t *Thread) bool { return t.ordered(left.value(t), right.value(t), orEqual, at) }
	default:
		return func(t *Thread) bool {
			a, b := left.value(t), right.value(t)
			return t.ordered(b, a, orEqual, at)
		}
	}
}

// A list is expressions between commas, of which the last may give any number of values.
type list struct {
	single []term
	rest   spread
}

func (l *list) push(t *Thread) {
	for _, item := range l.single {
		t.Push(item.value(t))
	}
	if l.rest != nil {
		l.rest(t)
	}
}

func (c *compiler) list(nodes []ast.Expr) *list {
	l := &list{}
	for i, node := range nodes {
		c.appendTo(l, node, i == len(nodes)-1)
	}
	return l
}

func (c *compiler) appendTo(l *list, node ast.Expr, last bool) {
	if call, ok := node.(*ast.FuncCallExpr); ok && last && !call.AdjustRet {
		if c.enter(node) {
			l.rest = c.call(call, false).run
		}
		c.leave()
	} else if dots, ok := node.(*ast.Comma3Expr); ok && last && !dots.AdjustRet {
		l.rest = c.varargs(dots)
	} else {
		l.single = append(l.single, c.term(node))
	}
}

func (c *compiler) varargs(node *ast.Comma3Expr) spread {
	if !c.scope.code.variadic {
		c.fail(node, "cannot use '...' outside a vararg function near '...'")
	}
	return func(t *Thread) {
		t.Scan(t.varargs * valueSize)
		t.PushAll(t.stack[t.base-t.varargs : t.base]...)
	}
}

// A call is a call expression.
type call struct {
	callee expression // or the receiver of the method
	method Value
	hint   int
	lookup *site // of the method
	args   *list
	site   *site
}

func (c *compiler) call(node *ast.FuncCallExpr, discards bool) *call {
	compiled := &call{site: c.site(node, node.Func)}
	if node.Func != nil {
		compiled.callee = c.expression(node.Func)
	} else {
		compiled.callee, compiled.method = c.expression(node.Receiver), String(node.Method)
		compiled.lookup, compiled.site.operand = c.site(node, node.Receiver), operand{"method", node.Method}
	}
	compiled.args, compiled.site.discards = c.list(node.Args), discards
	return compiled
}

// prepare pushes the arguments, and returns what to call and where they start.
func (c *call) prepare(t *Thread) (callee Value, at int) {
	callee, at = c.callee(t), len(t.stack)
	if c.lookup != nil {
		t.Push(callee)
		callee = t.field(callee, c.method, &c.hint, c.lookup)
	}
	c.args.push(t)
	return callee, at
}

func (c *call) run(t *Thread) {
	callee, at := c.prepare(t)
	t.call(callee, at, c.site)
}

// constructor evaluates everything onto the stack, and then builds the table at its full size.
func (c *compiler) constructor(node *ast.TableExpr) expression {
	values, at := &list{}, c.site(node, nil)
	var items, pairs []int // places among the values
	for i, field := range node.Fields {
		if field.Key == nil {
			items = append(items, len(values.single))
		} else {
			pairs = append(pairs, len(values.single))
			c.appendTo(values, field.Key, false)
		}
		c.appendTo(values, field.Value, field.Key == nil && i == len(node.Fields)-1)
	}
	if values.rest != nil {
		items = items[:len(items)-1]
	}
	return func(t *Thread) Value {
		from := len(t.stack)
		values.push(t)
		given := t.stack[from:]
		rest := given[len(values.single):]
		table := t.NewTable(len(pairs))
		t.Charge((len(items) + len(rest)) * valueSize)
		table.array = slices.Grow(table.array, len(items)+len(rest))
		for _, i := range items {
			table.array = append(table.array, given[i])
		}
		table.array = append(table.array, rest...)
		listed := len(table.array)
		table.trim()
		for _, i := range pairs {
			if _, place := asKey(given[i]); !given[i].IsNumber() || uint(place) >= uint(listed) {
				t.rawSet(table, given[i], given[i+1], at.line)
			}
		}
		t.stack = t.stack[:from]
		return table.Value()
	}
}
