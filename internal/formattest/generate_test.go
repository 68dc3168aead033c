package formattest

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pmkv/internal/devicetest"
	"pmkv/internal/testenv"
)

var generate = flag.String("generate", "", "write a store and its listing to testdata under this `name`, which must be new")

const (
	// Small segments make a store that compresses well large enough for cleaning and a checkpoint.
	segmentSize = 64 << 10
	year2200    = 7258118400000 // in Unix milliseconds
	large       = 150           // more elements than any type packs
)

func TestGenerate(t *testing.T) {
	if *generate == "" {
		t.Skip("needs -generate")
	}
	path := filepath.Join("testdata", *generate)
	if _, err := os.Stat(path + ".zip"); err == nil {
		t.Fatalf("%s.zip exists, and a released store must not change", path)
	}
	server := testenv.StartPmkv(t, "--segment-size", fmt.Sprint(segmentSize), "--shards", "2")
	c := connect(t, server)
	c.writeStrings()
	c.writeCollections()
	c.writeStreams()
	c.writeDatabases()
	c.writeFunctions()
	// A replica leaves the record of a history in its primary.
	testenv.StartPmkv(t, "--replicaof", server.Addr())
	c.run("WAIT 1 0")
	server.Restart() // so that generations come from two epochs
	c = connect(t, server)
	c.cleanAndCheckpoint(server)
	c.writeAfterCheckpoint()
	listing := c.contents()
	c.do("SET", "expires while stopped", "gone", "PX", 500)
	server.Stop()

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	devicetest.Must(t, archive.AddFS(os.DirFS(server.Dir)))
	devicetest.Must(t, archive.Close())
	devicetest.Must(t, os.WriteFile(path+".zip", packed.Bytes(), 0o644))
	devicetest.Must(t, os.WriteFile(path+".txt", []byte(listing), 0o644))
	time.Sleep(500 * time.Millisecond) // for the tests that follow, the last key must have expired
}

// numbered returns the formats' texts for each number below n.
func numbered(n int, formats ...string) (args []any) {
	for i := range n {
		for _, format := range formats {
			args = append(args, fmt.Sprintf(format, i))
		}
	}
	return args
}

// longText fills several chunks, no two alike.
func longText() string {
	var text strings.Builder
	for i := range 30 {
		text.WriteString(strings.Repeat(fmt.Sprintf("%02d-", i), 233))
	}
	return text.String()
}

// run sends commands whose words are separated by spaces.
func (c client) run(commands ...string) {
	c.t.Helper()
	for _, command := range commands {
		words := strings.Fields(command)
		var args []any
		for _, word := range words[1:] {
			args = append(args, word)
		}
		c.do(words[0], args...)
	}
}

func (c client) writeStrings() {
	c.do("MSET", "", "an empty key", "string:empty", "", "string:\x00\xff\r\n", "\x00\x01\xfe\xff", "string:long", longText())
	c.do("SET", "string:expiring", "soon", "PXAT", year2200)
	c.do("SET", "string:long expiring", longText(), "PXAT", year2200+1)
	c.do("PFADD", append([]any{"hll:dense"}, numbered(3000, "%d")...)...)
	c.run("SET string:overwritten old", "SET string:overwritten new", "INCRBY string:counter -42",
		"SET string:persisted kept EX 1000", "PERSIST string:persisted", "SET deleted early", "DEL deleted",
		"SETRANGE string:holes 100000 after-missing-chunks", "SETBIT string:holes 7 1", "SETRANGE string:long 4090 patched-across-chunks", "PFADD hll:sparse a b c",
		"SET deleted:late 1", "SET string:overwritten-late old")
}

func (c client) writeCollections() {
	for name, n := range map[string]int{"packed": 3, "large": large} {
		c.do("HSET", append([]any{"hash:" + name}, numbered(n, "f%d", "v%d")...)...)
		c.do("SADD", append([]any{"set:" + name}, numbered(n, "m%d")...)...)
		c.do("ZADD", append([]any{"zset:" + name}, numbered(n, "%d.5", "m%d")...)...)
		c.do("RPUSH", append([]any{"list:" + name}, numbered(n, "e%d")...)...)
		c.run("HDEL hash:"+name+" f1", "SREM set:"+name+" m1", "ZREM zset:"+name+" m1",
			"ZADD zset:"+name+" -inf lowest +inf highest -1.25 negative 0 zero 0 tied",
			"LPUSH list:"+name+" head", "LINSERT list:"+name+" BEFORE e1 between", "LINSERT list:"+name+" BEFORE e1 closer", "RPOP list:"+name)
		c.do("COPY", "hash:"+name, "hash:"+name+" expiring")
		c.do("PEXPIREAT", "hash:"+name+" expiring", year2200+2)
	}
	c.do("HSET", "hash:packed", "two-byte length", strings.Repeat("x", 130))
	c.do("HSET", "hash:long value", "long", longText(), "short", "s")
	c.do("RPUSH", "list:long element", "short", longText())
	c.run("GEOADD zset:geo 13.361389 38.115556 Palermo 15.087269 37.502669 Catania",
		"COPY set:large set:before-rename", "RENAME set:before-rename set:renamed",
		"COPY zset:large deleted:large", "DEL deleted:large", "COPY list:large string:was-a-list", "SET string:was-a-list now")
}

func (c client) writeStreams() {
	for key, n := range map[string]int{"stream:packed": 5, "stream:large": 50} {
		for i := range n {
			c.do("XADD", key, fmt.Sprintf("%d-%d", 1000*(i+1), i), "n", i, "text", "entry")
		}
		c.run("XGROUP CREATE "+key+" readers 0", "XGROUP CREATE "+key+" idle $", "XGROUP CREATECONSUMER "+key+" readers carol",
			"XREADGROUP GROUP readers alice COUNT 3 STREAMS "+key+" >", "XACK "+key+" readers 1000-0",
			"XCLAIM "+key+" readers bob 0 2000-1 TIME 1700000000000 RETRYCOUNT 7", "XDEL "+key+" 4000-3", "XTRIM "+key+" MINID 2000")
	}
	c.run("XADD stream:empty 5-5 a b", "XDEL stream:empty 5-5")
}

func (c client) writeDatabases() {
	c.run("COPY hash:large flushed DB 3", "SET moved from-0", "MOVE moved 15",
		"SELECT 1", "SET origin 1", "SELECT 2", "SET origin 2", "SWAPDB 1 2",
		"SELECT 3", "SET flushed:too 1", "FLUSHDB", "SET after-flush 3",
		"SELECT 4", "SET flushed:late 4", "SELECT 5", "SET origin 5", "SELECT 0")
}

func (c client) writeFunctions() {
	c.do("FUNCTION", "LOAD", "#!lua name=kept\nredis.register_function('first', function(keys) return redis.call('LINDEX', keys[1], 0) end)")
	c.do("FUNCTION", "LOAD", "#!lua name=deleted\nredis.register_function('gone', function() return 1 end)")
	c.do("FUNCTION", "DELETE", "deleted")
}

// cleanAndCheckpoint adds ballast until the log is worth a checkpoint, and
// overwrites a key until segments have been retired.
func (c client) cleanAndCheckpoint(server *testenv.Server) {
	filler := strings.Repeat("-", segmentSize/10)
	for i := range 300 {
		c.do("HSET", "hash:ballast", i%100, strings.Repeat(filler, 3))
		c.do("SET", "string:churned", filler)
	}
	for range 600 {
		time.Sleep(100 * time.Millisecond)
		if _, err := os.Stat(filepath.Join(server.Dir, checkpointFile)); err == nil {
			return
		}
	}
	c.t.Fatal("the server wrote no checkpoint")
}

// writeAfterCheckpoint changes what the checkpoint lists, so that replay must overrule it.
func (c client) writeAfterCheckpoint() {
	c.run("DEL deleted:late", "SET string:overwritten-late new", "APPEND string:long tail",
		"HSET hash:large f0 late", "HDEL hash:large f2", "SREM set:large m2", "ZINCRBY zset:large 1000 m0", "LPOP list:large",
		"XADD stream:large 99000-0 n late", "COPY zset:large zset:late",
		"SELECT 4", "FLUSHDB", "SWAPDB 5 6", "SELECT 0")
}
