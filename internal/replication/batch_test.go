package replication

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pmkv/internal/store"
	"pmkv/proto"
)

func encodeCommands(lines string) []byte {
	var stream proto.Writer
	for line := range strings.SplitSeq(lines, ";") {
		args := strings.Fields(line)
		stream.Array(len(args))
		for _, arg := range args {
			stream.BulkString(arg)
		}
	}
	return stream.Bytes()
}

// readAll returns the writes and the cuts of a stream, as if it were one batch.
func readAll(source io.Reader, db store.DB) (writes []string, cuts []cut, err error) {
	for r, at := newBatchReader(source, db), (cut{}); ; {
		b, err := r.next()
		if err != nil {
			return writes, cuts, err
		}
		for _, write := range b.writes {
			writes = append(writes, fmt.Sprintf("%d %q", write.DB, write.Args))
		}
		for _, c := range b.cuts {
			cuts = append(cuts, cut{at.bytes + c.bytes, at.writes + c.writes, c.db})
		}
		at = cuts[len(cuts)-1]
	}
}

func TestBatchesEndBetweenTransactions(t *testing.T) {
	whole := encodeCommands("SET a 1; PING; MULTI; SELECT 3; DEL a; DEL b; EXEC; REPLCONF GETACK *")
	stream := append(slices.Clip(whole), encodeCommands("MULTI; SELECT 4; DEL c")...)
	want := []string{`2 ["SET" "a" "1"]`, `3 ["DEL" "a"]`, `3 ["DEL" "b"]`}
	for _, source := range []io.Reader{bytes.NewReader(stream), iotest.OneByteReader(bytes.NewReader(stream))} {
		writes, cuts, err := readAll(source, 2)
		if !errors.Is(err, io.EOF) || !slices.Equal(writes, want) || cuts[len(cuts)-1] != (cut{len(whole), 3, 3}) ||
			slices.ContainsFunc(cuts, func(c cut) bool { return c.writes == 2 }) {
			t.Errorf("read %s, cut at %v, up to the error %v", writes, cuts, err)
		}
	}
}

type shortReader struct {
	io.Reader
	most int
}

func (r shortReader) Read(buffer []byte) (int, error) {
	return r.Reader.Read(buffer[:min(len(buffer), r.most)])
}

// Neither how a stream arrives, nor resuming it at any cut, may change its writes.
func FuzzBatchReader(f *testing.F) {
	f.Add(encodeCommands("SELECT 1; SET a 1; multi; SELECT 2; INCR a; exec; PING; DEL a; MULTI; DEL b"), uint8(7))
	f.Add(encodeCommands("DEL a; SELECT 16; DEL a"), uint8(0))
	f.Add([]byte("\n*0\r\nSET \"a b\" c\r\n*1\r\n$-1\r\n"), uint8(3))
	f.Fuzz(func(t *testing.T, stream []byte, step uint8) {
		want, wantCuts, _ := readAll(iotest.OneByteReader(bytes.NewReader(stream)), 0)
		got, cuts, _ := readAll(shortReader{bytes.NewReader(stream), int(step) + 1}, 0)
		if !slices.Equal(got, want) || !slices.Equal(cuts, wantCuts) {
			t.Fatalf("read %s cut at %v, and byte by byte %s cut at %v", got, cuts, want, wantCuts)
		}
		if len(cuts) > 0 {
			c := cuts[len(cuts)/2]
			if rest, _, _ := readAll(iotest.OneByteReader(bytes.NewReader(stream[c.bytes:])), c.db); !slices.Equal(rest, want[c.writes:]) {
				t.Fatalf("resumed at %v with %s, want %s", c, rest, want[c.writes:])
			}
		}
	})
}
