package bench

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/redcon"

	"pmkv/bench/keygen"
)

const keyDigits = 10

// digits is a key's number in decimal.
type digits [keyDigits]byte

func (d *digits) set(number uint64) {
	high, low := number/1e8, number%1e8
	d[0], d[1] = '0'+byte(high/10), '0'+byte(high%10)
	// Split eight digits into halves, then pairs, then singles, each in its own lane.
	v := low/1e4 | low%1e4<<32
	tens := v * 10486 >> 20 & 0x0000007f_0000007f // each lane divided by 100
	v = tens | (v-100*tens)<<16
	tens = v * 103 >> 10 & 0x000f_000f_000f_000f // each lane divided by 10
	binary.LittleEndian.PutUint64(d[2:], tens|(v-10*tens)<<8|0x30303030_30303030)
}

// A slot holds one of an operation's numbers. Each of its independent choices has three.
type slot uint8

const (
	keySlot slot = iota
	elementSlot
	randomSlot
	slotsInChoice

	maxChoices = 10
)

type numbers [maxChoices * slotsInChoice]digits

// A template is requests or replies, with holes for an operation's numbers.
type template struct {
	text  []byte
	holes []hole
}

// A hole takes the last width digits of a slot.
type hole struct {
	offset, width int
	slot          slot
}

// fill patches a copy of the template's text.
func (t *template) fill(text []byte, chosen *numbers) {
	for _, h := range t.holes {
		if number := &chosen[h.slot]; h.width == keyDigits {
			*(*digits)(text[h.offset:]) = *number
		} else {
			copy(text[h.offset:], number[keyDigits-h.width:])
		}
	}
}

var placeholder = regexp.MustCompile(`\{([pkver])(\d?)(?::(\d))?\}`)

// appendBulk appends a string, with holes for the placeholders that [Step] describes.
func (t *template) appendBulk(word string, d Dataset) {
	var content []byte
	first := len(t.holes)
	for at := placeholder.FindStringIndex(word); at != nil; at = placeholder.FindStringIndex(word) {
		parts := placeholder.FindStringSubmatch(word)
		content, word = append(content, word[:at[0]]...), word[at[1]:]
		choice, _ := strconv.Atoi(parts[2]) // zero if there is none
		h := hole{offset: len(content), width: keyDigits, slot: slot(choice) * slotsInChoice}
		switch letter := parts[1]; letter {
		case "p":
			content = append(content, d.Prefix...)
			continue
		case "v":
			h.width, content = min(d.ValueSize, keyDigits), append(content, d.value()...)
		default:
			if width, err := strconv.Atoi(parts[3]); err == nil {
				h.width = width
			}
			h.slot += map[string]slot{"k": keySlot, "e": elementSlot, "r": randomSlot}[letter]
			content = append(content, bytes.Repeat([]byte("0"), h.width)...)
		}
		t.holes = append(t.holes, h)
	}
	content = append(content, word...)
	t.text = redcon.AppendBulk(t.text, content)
	for i := first; i < len(t.holes); i++ {
		t.holes[i].offset += len(t.text) - len("\r\n") - len(content)
	}
}

// An exchange is an operation made ready for a dataset.
type exchange struct {
	request, reply template // reply has only the exact ones
	checks         []check  // one for each command
	slots          []slot   // those that have holes, in order
}

// A check judges one command's reply.
type check struct {
	request, exact span // in the templates; exact may be empty
	accepts        func(redcon.RESP) bool
}

type span struct{ start, end int }

func (s span) of(text []byte) []byte { return text[s.start:s.end] }

func (d Dataset) exchange(operation Operation) exchange {
	var e exchange
	for _, step := range operation {
		c := check{span{start: len(e.request.text)}, span{start: len(e.reply.text)}, step.Reply.accepts}
		words := strings.Fields(step.Request)
		e.request.text = redcon.AppendArray(e.request.text, len(words))
		for _, word := range words {
			e.request.appendBulk(word, d)
		}
		if step.Reply.exact != nil {
			step.Reply.exact(&e.reply, d)
		}
		c.request.end, c.exact.end = len(e.request.text), len(e.reply.text)
		e.checks = append(e.checks, c)
	}
	for _, h := range slices.Concat(e.request.holes, e.reply.holes) {
		e.slots = append(e.slots, h.slot)
	}
	slices.Sort(e.slots)
	e.slots = slices.Compact(e.slots)
	return e
}

// value is random text, which a server cannot compress much. A key's digits replace its start.
func (d Dataset) value() []byte {
	random := keygen.NewRand(0, 0)
	return random.Text(d.ValueSize)
}

// An Entry is the key and the value of one of a dataset's strings.
type Entry struct{ Key, Value []byte }

// NewEntry returns the string that is numbered zero.
func (d Dataset) NewEntry() Entry {
	e := Entry{append([]byte(d.Prefix), make([]byte, keyDigits)...), d.value()}
	e.Renumber(0)
	return e
}

// Renumber turns the entry into another of its dataset, in place.
func (e Entry) Renumber(number uint64) {
	key := (*digits)(e.Key[len(e.Key)-keyDigits:])
	key.set(number)
	copy(e.Value, key[max(0, keyDigits-len(e.Value)):])
}

// exchangeSize is about how many bytes a request and its reply have.
func (d Dataset) exchangeSize() int { return max(d.ValueSize, 0) + len(d.Prefix) + 64 }
