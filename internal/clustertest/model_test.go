package clustertest

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/anishathalye/porcupine"
)

// A cell is four keys of one slot, whose history is checked by itself: the
// strings a and b, the hash h and the list l.
type cellState struct {
	a, b   string // empty if missing
	count  int    // the hash's field n, missing at zero
	filled bool   // the hash has its other fields
	list   string // each element and a space
}

// These are past the sizes up to which a collection is packed into one record.
const largeHash, largeList = 150, 40

// A request is one command, or several in a transaction.
type request [][]string

func (r request) String() string {
	var lines []string
	for _, command := range r {
		lines = append(lines, strings.Join(command[:min(len(command), 5)], " "))
	}
	return strings.Join(lines, "; ")
}

// unknown is the output of a write that got no reply.
const unknown = "?"

var cellModel = porcupine.Model{
	Init: func() any { return cellState{} },
	Step: func(state, input, output any) (bool, any) {
		s, commands := state.(cellState), input.(request)
		var replies []string
		for _, command := range commands {
			replies = append(replies, s.apply(command))
		}
		reply := strings.Join(replies, " ")
		if len(commands) > 1 {
			reply = "[" + reply + "]"
		}
		return output == unknown || output == reply, s
	},
	DescribeOperation: func(input, output any) string { return fmt.Sprintf("%s -> %.200s", input, output) },
}

func bulk(text string) string {
	if text == "" {
		return "nil"
	}
	return `"` + text + `"`
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (s *cellState) hashLen() int { return oneIf(s.count > 0) + largeHash*oneIf(s.filled) }

// apply returns the reply, in the form of [proto.Reply.String].
func (s *cellState) apply(command []string) string {
	key, text := command[1], &s.a
	if strings.HasSuffix(key, "b") {
		text = &s.b
	}
	before := *s
	switch command[0] {
	case "GET":
		return bulk(*text)
	case "SET":
		*text = command[2]
		return "OK"
	case "APPEND":
		*text += command[2]
		return strconv.Itoa(len(*text))
	case "DEL":
		switch key[len(key)-1] {
		case 'h':
			s.count, s.filled = 0, false
		case 'l':
			s.list = ""
		default:
			*text = ""
		}
		return strconv.Itoa(oneIf(*s != before))
	case "MSET":
		s.a, s.b = command[2], command[4]
		return "OK"
	case "MGET":
		return "[" + bulk(s.a) + " " + bulk(s.b) + "]"
	case "HINCRBY":
		s.count++
		return strconv.Itoa(s.count)
	case "HGET":
		return bulk(strings.TrimPrefix(strconv.Itoa(s.count), "0"))
	case "HSET":
		s.filled = true
		return strconv.Itoa(s.hashLen() - before.hashLen())
	case "HLEN":
		return strconv.Itoa(s.hashLen())
	case "RPUSH":
		s.list += strings.Join(command[2:], " ") + " "
		fallthrough
	case "LLEN":
		return strconv.Itoa(strings.Count(s.list, " "))
	case "LPOP":
		var head string
		head, s.list, _ = strings.Cut(s.list, " ")
		return bulk(head)
	case "LRANGE":
		return fmt.Sprintf("%q", strings.Fields(s.list))
	}
	panic("the model lacks " + command[0])
}

func cellKeys(prefix string) (a, b, h, l string) {
	return prefix + "a", prefix + "b", prefix + "h", prefix + "l"
}

func wholeRead(prefix string) request {
	a, b, h, l := cellKeys(prefix)
	return request{{"MGET", a, b}, {"HGET", h, "n"}, {"HLEN", h}, {"LRANGE", l, "0", "-1"}}
}

// In a moving slot, a request for several keys may wait for the move's end. So
// only some clients make them, and the others keep the slot busy.
func randomRead(random *rand.Rand, prefix string, severalKeys bool) request {
	a, b, h, l := cellKeys(prefix)
	choices := []request{{{"GET", a}}, {{"GET", b}}, {{"HGET", h, "n"}}, {{"HLEN", h}}, {{"LLEN", l}}}
	if severalKeys {
		choices = append(choices, request{{"MGET", a, b}}, request{{"MGET", a, b}}, wholeRead(prefix))
	}
	return choices[random.IntN(len(choices))]
}

func randomWrite(random *rand.Rand, prefix, value string, severalKeys bool) request {
	a, b, h, l := cellKeys(prefix)
	switch random.IntN(60) {
	case 0:
		fill := []string{"HSET", h}
		for i := range largeHash {
			fill = append(fill, strconv.Itoa(i), "x")
		}
		return request{fill}
	case 1:
		return request{append([]string{"RPUSH", l}, strings.Fields(strings.Repeat(value+" ", largeList))...)}
	case 2:
		return request{{"DEL", h}}
	case 3:
		return request{{"DEL", l}}
	}
	choices := []request{
		{{"SET", a, value}}, {{"SET", b, value}}, {{"APPEND", a, value}}, {{"APPEND", b, value}}, {{"DEL", a}},
		{{"HINCRBY", h, "n", "1"}}, {{"RPUSH", l, value}}, {{"LPOP", l}},
	}
	if severalKeys {
		choices = append(choices,
			request{{"MSET", a, value, b, value}},
			request{{"GET", a}, {"APPEND", b, value}},
			request{{"LPOP", l}, {"HINCRBY", h, "n", "1"}, {"SET", a, value}})
	}
	return choices[random.IntN(len(choices))]
}
