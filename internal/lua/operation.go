package lua

import "math"

// maxChain bounds a chain of __index or __newindex tables, which may be a loop.
const maxChain = 100

func (t *Thread) metatable(v Value) *Table {
	if table := v.Table(); table != nil {
		return table.meta
	}
	if v.IsString() {
		return t.state.strings
	}
	return nil
}

func (t *Thread) metamethod(v Value, event string) Value {
	if meta := t.metatable(v); meta != nil {
		return meta.Field(event)
	}
	return Nil
}

// Index is object[key].
func (t *Thread) Index(object, key Value) Value { return t.index(object, key, fromGo) }

func (t *Thread) index(object, key Value, at *site) Value {
	t.Scan(len(key.Text()))
	of := at.operand
	for range maxChain {
		table := object.Table()
		if table != nil {
			if value := table.Get(key); table.meta == nil || !value.IsNil() {
				return value
			}
		}
		switch handler := t.metamethod(object, "__index"); {
		case handler.Function() != nil:
			return t.invoke(at, handler, object, key)
		case !handler.IsNil():
			object, of = handler, operand{}
		case table == nil:
			t.failType(at.line, "index", object, of)
		default:
			return Nil
		}
	}
	t.failAt(at.line, "loop in gettable")
	return Nil
}

// field is index for a constant string.
func (t *Thread) field(object, key Value, hint *int, at *site) Value {
	if table := object.Table(); table != nil {
		if value := table.getHinted(key, hint); table.meta == nil || !value.IsNil() {
			return value
		}
	}
	return t.index(object, key, at)
}

func (t *Thread) setIndex(object, key, value Value, at *site) {
	if table := object.Table(); table != nil && table.meta == nil && !table.readOnly && key.IsNumber() {
		if _, i := asKey(key); table.setInArray(i, value) {
			return
		}
	}
	t.Scan(len(key.Text()))
	of := at.operand
	for range maxChain {
		table, handler := object.Table(), t.metamethod(object, "__newindex")
		switch {
		case table != nil && (handler.IsNil() || table.readOnly || !table.Get(key).IsNil()):
			t.rawSet(table, key, value, at.line)
			return
		case handler.IsNil():
			t.failType(at.line, "index", object, of)
		case handler.Function() != nil:
			t.invoke(at, handler, object, key, value)
			return
		}
		object, of = handler, operand{}
	}
	t.failAt(at.line, "loop in settable")
}

func (t *Thread) toNumber(v Value) (float64, bool) {
	t.Scan(len(v.Text()))
	return v.ToNumber()
}

// An operator is arithmetic on two numbers.
type operator struct {
	event string
	apply func(a, b float64) float64
}

var operators = map[string]*operator{
	"+": {"__add", func(a, b float64) float64 { return a + b }},
	"-": {"__sub", func(a, b float64) float64 { return a - b }},
	"*": {"__mul", func(a, b float64) float64 { return a * b }},
	"/": {"__div", func(a, b float64) float64 { return a / b }},
	"%": {"__mod", func(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }}, // the conversion forbids fusing
	"^": {"__pow", math.Pow},
}

var negation = &operator{"__unm", func(a, _ float64) float64 { return -a }}

// A binarySite is a site with a right operand too.
type binarySite struct {
	site
	right operand
}

// arithmetic is for operands that are not both numbers.
func (t *Thread) arithmetic(op *operator, a, b Value, at *binarySite) Value {
	x, leftFits := t.toNumber(a)
	y, rightFits := t.toNumber(b)
	if leftFits && rightFits {
		return Number(op.apply(x, y))
	}
	return t.overloaded(op.event, "perform arithmetic on", a, b, leftFits, at)
}

// overloaded calls either operand's metamethod, or blames the first that does not fit.
func (t *Thread) overloaded(event, action string, a, b Value, leftFits bool, at *binarySite) Value {
	handler := t.metamethod(a, event)
	if handler.IsNil() {
		handler = t.metamethod(b, event)
	}
	if handler.IsNil() && leftFits {
		t.failType(at.line, action, b, at.right)
	} else if handler.IsNil() {
		t.failType(at.line, action, a, at.operand)
	}
	return t.invoke(&at.site, handler, a, b)
}

func isText(v Value) bool { return v.IsNumber() || v.IsString() }

// concatenate joins and drops the values on the stack from an index on, from
// right to left. It takes a site for each value but the last.
func (t *Thread) concatenate(from int, sites []binarySite) Value {
	for last := len(t.stack) - 1; last > from; last = len(t.stack) - 1 {
		first := last - 1
		var joined Value
		if a, b := t.stack[first], t.stack[last]; isText(a) && isText(b) {
			for first > from && isText(t.stack[first-1]) {
				first--
			}
			joined = t.Join(t.stack[first:], "")
		} else {
			joined = t.overloaded("__concat", "concatenate", a, b, isText(a), &sites[first-from])
		}
		t.stack = append(t.stack[:first], joined)
	}
	return t.takeFirst(from)
}

// Join joins strings and numbers.
func (t *Thread) Join(parts []Value, separator string) Value {
	const longestNumber = 22
	size := 0
	for _, part := range parts {
		if size += len(part.Text()) + len(separator); part.IsNumber() {
			size += longestNumber
		}
	}
	t.Charge(size)
	joined := make([]byte, 0, size)
	for i, part := range parts {
		if i > 0 {
			joined = append(joined, separator...)
		}
		if part.IsNumber() {
			joined = AppendNumber(joined, part.Float(), Precision)
		} else {
			joined = append(joined, part.Text()...)
		}
	}
	return Own(joined)
}

func (t *Thread) equal(a, b Value, at *site) bool {
	if a.Table() == nil || b.Table() == nil || a == b {
		t.Scan(len(a.Text()))
		return a.Equal(b)
	}
	result, _ := t.compareBy("__eq", a, b, at)
	return result
}

// compareBy calls a metamethod, if both operands have the same.
func (t *Thread) compareBy(event string, a, b Value, at *site) (result, found bool) {
	handler := t.metamethod(a, event)
	if handler.IsNil() || !handler.Equal(t.metamethod(b, event)) {
		return false, false
	}
	return t.invoke(at, handler, a, b).Truth(), true
}

// Less is a < b.
func (t *Thread) Less(a, b Value) bool { return t.ordered(a, b, false, fromGo) }

func (t *Thread) ordered(a, b Value, orEqual bool, at *site) bool {
	switch {
	case a.IsNumber() && b.IsNumber():
		return a.Float() < b.Float() || orEqual && a.Float() == b.Float()
	case a.IsString() && b.IsString():
		t.Scan(len(a.Text()))
		return a.Text() < b.Text() || orEqual && a.Text() == b.Text()
	case a.Kind() != b.Kind():
		t.failAt(at.line, "attempt to compare %s with %s", a.Kind(), b.Kind())
	}
	if orEqual {
		if result, found := t.compareBy("__le", a, b, at); found {
			return result
		}
		a, b = b, a
	}
	result, found := t.compareBy("__lt", a, b, at)
	if !found {
		t.failAt(at.line, "attempt to compare two %s values", a.Kind())
	}
	return result != orEqual
}

func (t *Thread) length(v Value, at *site) Value {
	if table := v.Table(); table != nil {
		return Int(table.Len())
	}
	if !v.IsString() {
		t.failType(at.line, "get length of", v, at.operand)
	}
	return Int(len(v.Text()))
}
