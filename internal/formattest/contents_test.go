package formattest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"pmkv/internal/testenv"
)

// A client is one connection, which fails its test at any error.
type client struct {
	t    *testing.T
	conn *redis.Conn
}

func connect(t *testing.T, server *testenv.Server) client {
	pool := redis.NewClient(&redis.Options{Network: "unix", Addr: server.Socket, Protocol: 2, ReadTimeout: -1})
	t.Cleanup(func() { _ = pool.Close() })
	return client{t, pool.Conn()}
}

func (c client) do(name string, args ...any) any {
	c.t.Helper()
	reply, err := c.conn.Do(c.t.Context(), append([]any{name}, args...)...).Result()
	if err != nil && !errors.Is(err, redis.Nil) {
		c.t.Fatalf("%s %.60v: %v", name, args, err)
	}
	return reply
}

// contents lists all that the server holds, in an order that does not depend on its indexes.
func (c client) contents() string {
	var text strings.Builder
	// This comes first because it caches the count in the value.
	fmt.Fprintf(&text, "PFCOUNT: %s\n", show([]any{c.do("PFCOUNT", "hll:sparse"), c.do("PFCOUNT", "hll:dense")}))
	for db := range 16 {
		c.do("SELECT", db)
		for _, key := range slices.SortedFunc(slices.Values(c.do("KEYS", "*").([]any)), byText) {
			typ := c.do("TYPE", key).(string)
			fmt.Fprintf(&text, "db %d, %s %s, expires %d: %s\n", db, typ, show(key), c.do("PEXPIRETIME", key), show(c.value(key, typ)))
		}
	}
	c.do("SELECT", 0)
	fmt.Fprintf(&text, "functions: %s\n", show(c.do("FUNCTION", "LIST", "WITHCODE")))
	fmt.Fprintf(&text, "FCALL first: %s\n", show(c.do("FCALL", "first", 1, "list:packed")))
	return text.String()
}

func (c client) value(key any, typ string) any {
	switch typ {
	case "string":
		return c.do("GET", key)
	case "list":
		return c.do("LRANGE", key, 0, -1)
	case "set":
		return slices.SortedFunc(slices.Values(c.do("SMEMBERS", key).([]any)), byText)
	case "zset":
		return c.do("ZRANGE", key, 0, -1, "WITHSCORES")
	case "hash":
		var pairs []any
		for pair := range slices.Chunk(c.do("HGETALL", key).([]any), 2) {
			pairs = append(pairs, pair)
		}
		return slices.SortedFunc(slices.Values(pairs), byText)
	}
	var stream []any
	for field := range slices.Chunk(c.do("XINFO", "STREAM", key, "FULL", "COUNT", 0).([]any), 2) {
		if !strings.HasPrefix(field[0].(string), "radix-tree") { // the server's description of itself
			stream = append(stream, field...)
		}
	}
	return stream
}

func byText(a, b any) int { return strings.Compare(show(a), show(b)) }

// show prints a reply, with a digest in place of a long string.
func show(reply any) string {
	switch reply := reply.(type) {
	case string:
		if len(reply) > 200 {
			return fmt.Sprintf("(%d bytes, SHA-256 %x)", len(reply), sha256.Sum256([]byte(reply)))
		}
		return fmt.Sprintf("%+q", reply)
	case []any:
		items := make([]string, len(reply))
		for i, item := range reply {
			items[i] = show(item)
		}
		return "[" + strings.Join(items, " ") + "]"
	}
	return fmt.Sprint(reply)
}
