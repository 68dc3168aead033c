package lua

import (
	"math"
	"unsafe"
)

// A Value is any Lua value, in two words, so that none needs an allocation of
// its own. The zero Value is nil. Only this file looks inside one.
type Value struct {
	// pointer is nil for nil and false, and numberTag for a number.
	pointer unsafe.Pointer
	// bits holds a number, or else the Kind in its top byte and a string's length below.
	bits uint64
}

// A Kind is the type of a value.
type Kind uint8

// The kinds of value. The only userdata is [Null].
const (
	KindNil Kind = iota
	KindBoolean
	KindNumber
	KindString
	KindTable
	KindFunction
	KindThread
	KindUserdata
)

const kindShift = 56

var kindNames = [...]string{"nil", "boolean", "number", "string", "table", "function", "thread", "userdata"}

// String returns Lua's name for the type.
func (k Kind) String() string { return kindNames[k] }

var numberTag, otherTag byte

// The values that stand alone.
var (
	Nil   = Value{}
	False = tagged(KindBoolean, nil)
	True  = tagged(KindBoolean, unsafe.Pointer(&otherTag))
	// Null stands for JSON's null, where nil would leave a hole.
	Null = tagged(KindUserdata, unsafe.Pointer(&otherTag))
)

func tagged(kind Kind, pointer unsafe.Pointer) Value {
	return Value{pointer, uint64(kind) << kindShift}
}

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Number returns a number.
func Number(f float64) Value { return Value{unsafe.Pointer(&numberTag), math.Float64bits(f)} }

// Int returns a whole number.
func Int(n int) Value { return Number(float64(n)) }

// String returns a string.
func String(s string) Value {
	if s == "" {
		return tagged(KindString, unsafe.Pointer(&otherTag))
	}
	return Value{unsafe.Pointer(unsafe.StringData(s)), uint64(KindString)<<kindShift | uint64(len(s))}
}

// Own returns a string made of bytes that nothing will change again.
func Own(b []byte) Value { return String(unsafe.String(unsafe.SliceData(b), len(b))) }

// View returns the bytes of a string, which must not be changed.
func View(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Value returns the table as a value.
func (t *Table) Value() Value { return tagged(KindTable, unsafe.Pointer(t)) }

// Value returns the function as a value.
func (f *Function) Value() Value { return tagged(KindFunction, unsafe.Pointer(f)) }

func (t *Thread) value() Value { return tagged(KindThread, unsafe.Pointer(t)) }

// newCell returns a box for a variable that functions share and change. It
// lives in a stack slot or an upvalue, and Lua never sees it.
func newCell(v Value) Value { return Value{pointer: unsafe.Pointer(&v)} }

func (v Value) cell() *Value { return (*Value)(v.pointer) }

// set is assignment. It spares a variable that stays a number the collector's write barrier.
func (v *Value) set(to Value) {
	if v.bits = to.bits; v.pointer != to.pointer {
		v.pointer = to.pointer
	}
}

// Kind returns the value's type.
func (v Value) Kind() Kind {
	if v.IsNumber() {
		return KindNumber
	}
	return Kind(v.bits >> kindShift)
}

func (v Value) is(kind Kind) bool { return Kind(v.bits>>kindShift) == kind && !v.IsNumber() }

// IsNil reports whether the value is nil.
func (v Value) IsNil() bool { return v.pointer == nil && v.bits == 0 }

// IsNumber reports whether the value is a number.
func (v Value) IsNumber() bool { return v.pointer == unsafe.Pointer(&numberTag) }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v.is(KindString) }

// Truth reports whether the value is neither nil nor false.
func (v Value) Truth() bool { return v.pointer != nil }

// Float returns a value that IsNumber.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Text returns a string's bytes, and none for any other value.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	return unsafe.String((*byte)(v.pointer), v.bits&(1<<kindShift-1))
}

// Table returns nil unless the value is a table.
func (v Value) Table() *Table {
	if !v.is(KindTable) {
		return nil
	}
	return (*Table)(v.pointer)
}

// Function returns nil unless the value is a function.
func (v Value) Function() *Function {
	if !v.is(KindFunction) {
		return nil
	}
	return (*Function)(v.pointer)
}

func (v Value) thread() *Thread {
	if !v.is(KindThread) {
		return nil
	}
	return (*Thread)(v.pointer)
}

func (v Value) address() uintptr { return uintptr(v.pointer) }

// Equal is equality without metamethods.
func (v Value) Equal(other Value) bool {
	if v.IsNumber() {
		return other.IsNumber() && v.Float() == other.Float()
	}
	return v.identical(other)
}

// identical is Equal, but compares numbers by their bits.
func (v Value) identical(other Value) bool {
	return v.bits == other.bits && (v.pointer == other.pointer || v.sameText(other))
}

func (v Value) sameText(other Value) bool {
	return v.IsString() && other.IsString() && v.Text() == other.Text()
}
