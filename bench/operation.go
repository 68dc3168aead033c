package bench

import (
	"bytes"
	"slices"

	"github.com/tidwall/redcon"
)

// An Operation is one or more commands that are sent together and counted as one.
type Operation []Step

// A Step is a command, and the reply that it must get.
//
// The request is words with spaces between them. In it, and in the reply's
// strings, these stand for text that each operation chooses anew:
//
//	{p}  the dataset's prefix
//	{k}  a key's number, in ten digits
//	{v}  that key's value
//	{e}  the number of one of that key's elements, in ten digits
//	{r}  ten random digits
//
// A digit after the letter, as in {k1}, names an independent choice, and a
// width, as in {r:3}, keeps only the last digits.
type Step struct {
	Request string
	Reply   Reply
}

// Do is the operation of one command.
func Do(request string, reply Reply) Operation { return Operation{{request, reply}} }

// Then adds a command to a copy of the operation.
func (o Operation) Then(request string, reply Reply) Operation {
	return append(slices.Clip(o), Step{request, reply})
}

// A Reply is right if it is the exact one, or else if it is accepted. It may
// lack either. None accepts an error.
type Reply struct {
	exact   func(*template, Dataset)
	accepts func(redcon.RESP) bool
}

// Status is this simple string.
func Status(text string) Reply {
	return Reply{exact: func(t *template, _ Dataset) { t.text = redcon.AppendString(t.text, text) }}
}

// OK is the status OK.
func OK() Reply { return Status("OK") }

// Null is the reply for a missing string.
func Null() Reply {
	return Reply{exact: func(t *template, _ Dataset) { t.text = redcon.AppendNull(t.text) }}
}

// Int is this integer.
func Int(n int64) Reply {
	return Reply{exact: func(t *template, _ Dataset) { t.text = redcon.AppendInt(t.text, n) }}
}

// Bulk is this string.
func Bulk(word string) Reply {
	return Reply{exact: func(t *template, d Dataset) { t.appendBulk(word, d) }}
}

// Array is these replies, which must all be exact ones.
func Array(items ...Reply) Reply {
	return Reply{exact: func(t *template, d Dataset) {
		t.text = redcon.AppendArray(t.text, len(items))
		for _, item := range items {
			item.exact(t, d)
		}
	}}
}

// AtLeast is any integer from least up.
func AtLeast(least int64) Reply {
	return Reply{accepts: func(r redcon.RESP) bool { return r.Type == redcon.Integer && r.Int() >= least }}
}

// AnyBulk is any string that is not empty.
func AnyBulk() Reply {
	return Reply{accepts: func(r redcon.RESP) bool { return r.Type == redcon.Bulk && len(r.Data) > 0 }}
}

// Items is any array with from least to most items. It does not suit EXEC, whose items may be errors.
func Items(least, most int) Reply {
	return Reply{accepts: func(r redcon.RESP) bool { return r.Type == redcon.Array && r.Count >= least && r.Count <= most }}
}

// OrNull also accepts the reply for a missing string.
func (r Reply) OrNull() Reply {
	accepts := r.accepts
	r.accepts = func(reply redcon.RESP) bool {
		return bytes.Equal(reply.Raw, []byte("$-1\r\n")) || accepts != nil && accepts(reply)
	}
	return r
}

// Operation is the command on a key of a dataset of strings.
func (c Command) Operation() Operation {
	if c == Set {
		return Do("SET {p}{k} {v}", OK())
	}
	return Do("GET {p}{k}", Bulk("{v}"))
}
