package replication

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"pmkv/internal/peer"
	"pmkv/internal/rdb"
	"pmkv/internal/store"
	"pmkv/internal/transfer"
)

// ErrUnfollowable is wrapped by the error for a Redis's data or write that pmkv
// has no counterpart of. It halts the link, as the store would differ from there on.
var ErrUnfollowable = errors.New("pmkv cannot follow this primary")

// A bookmark is a place in a Redis's stream. It is stored as text, in the job
// that brings the store there.
type bookmark struct {
	id     string
	offset int64 // in bytes
	db     store.DB
}

const bookmarkFormat = "%s %d %d"

func (b bookmark) encode() []byte { return fmt.Appendf(nil, bookmarkFormat, b.id, b.offset, b.db) }

// A mirror follows a Redis or a Valkey over one connection.
type mirror struct {
	*link
	conn *peer.Conn
	at   bookmark

	acking sync.Mutex
	acked  int64 // guarded by acking
}

func (l *link) followRedis(ctx context.Context, conn *peer.Conn) error {
	err := (&mirror{link: l, conn: conn}).follow(ctx)
	if errors.Is(err, rdb.ErrUnsupported) || errors.Is(err, store.ErrKeyTooLong) {
		return fmt.Errorf("%w: %w", ErrUnfollowable, err)
	}
	return err
}

func (m *mirror) follow(ctx context.Context) error {
	_, err := m.store.RunAside(&store.Scope{All: true}, func(tx *store.Tx) {
		if _, err := fmt.Sscanf(string(tx.Bookmark()), bookmarkFormat, &m.at.id, &m.at.offset, &m.at.db); err != nil || m.afresh {
			m.at = bookmark{id: "?", offset: -2}
		}
	})
	if err == nil {
		err = m.psync()
	}
	if err != nil {
		return err
	}
	m.afresh = false
	m.mirroring.Store(true)
	m.update(func(s *LinkStatus) { s.RedisOffset = m.at.offset })
	m.setState(Connected)
	if err := m.sync(m.store.Latest()); err != nil {
		return err
	}
	defer sendEvery(ctx, time.Second, func() error { return m.acknowledge(0) })()
	return m.stream()
}

func (m *mirror) psync() error {
	if _, err := m.conn.Do("REPLCONF", "capa", "eof", "capa", "psync2"); err != nil {
		return err
	}
	// Otherwise a Valkey dumps in Redis 7.2's format, and just hangs up at data
	// that does not fit it. A Redis refuses the option.
	if _, err := m.conn.Do("REPLCONF", "version", "9.0.0"); err != nil && !errors.As(err, new(peer.ReplyError)) {
		return err
	}
	answer, err := m.conn.Do("PSYNC", m.at.id, strconv.FormatInt(m.at.offset+1, 10))
	if err != nil {
		return err
	}
	if id, resumed := strings.CutPrefix(answer, "+CONTINUE"); resumed {
		if id != "" { // it may have been promoted since
			m.at.id = strings.TrimSpace(id)
		}
		// What is written from now on is part of this store's history, if it has one.
		if m.Position().Offset != 0 {
			err = m.lead()
		}
		m.log.Info("following a Redis", "primary", m.primary.Address, "resumed", true)
		return err
	}
	if _, err := fmt.Sscanf(answer, "+FULLRESYNC %s %d", &m.at.id, &m.at.offset); err != nil {
		return fmt.Errorf("the primary answered PSYNC with %.40q", answer)
	}
	m.setState(Copying)
	return m.makeRoom(m.withoutHistory(m.takeDump))
}

func (m *mirror) takeDump() error {
	header, err := m.conn.Line()
	if err != nil {
		return err
	}
	var dump io.Reader
	if mark, marked := strings.CutPrefix(header, "$EOF:"); marked && mark != "" {
		dump = &markedReader{m.conn, []byte(mark)}
	} else if size, err := strconv.ParseInt(strings.TrimPrefix(header, "$"), 10, 64); err == nil {
		dump = io.LimitReader(m.conn, size)
	} else {
		return fmt.Errorf("the primary's dump starts with %.40q", header)
	}
	imported, err := transfer.Mirror(m.store, dump, func(tx *store.Tx, summary rdb.Summary) {
		m.at.db = store.DB(min(max(summary.StreamDB, 0), store.Databases-1))
		tx.SetBookmark(m.at.encode())
	})
	if err == nil {
		m.log.Info("following a Redis", "primary", m.primary.Address, "resumed", false, "keys", imported.Keys)
	}
	return err
}

// A markedReader ends at a random mark, which it consumes.
type markedReader struct {
	conn *peer.Conn
	mark []byte // nil once it has passed
}

func (r *markedReader) Read(buffer []byte) (int, error) {
	if r.mark == nil {
		return 0, io.EOF
	}
	if _, err := r.conn.Peek(len(r.mark)); err != nil {
		return 0, fmt.Errorf("reading the primary's dump: %v", err) //nolint:errorlint // io.EOF would pass for the mark
	}
	ahead, _ := r.conn.Peek(min(r.conn.Buffered(), len(buffer)+len(r.mark)))
	n := bytes.Index(ahead, r.mark)
	if n == 0 {
		_, _ = r.conn.Discard(len(r.mark)) // it is in the buffer
		r.mark = nil
		return 0, io.EOF
	}
	if n < 0 {
		n = len(ahead) - len(r.mark) + 1
	}
	return r.conn.Read(buffer[:min(n, len(buffer))])
}

func (m *mirror) stream() error {
	for batches := newBatchReader(m.conn, m.at.db); ; {
		b, err := batches.next()
		if err != nil {
			return err
		}
		receipt, err := m.replay(b)
		if receipt != 0 {
			err = errors.Join(err, m.sync(receipt))
		}
		if err != nil {
			return err
		}
	}
}

// replay runs a batch as a few jobs, since each keeps clients out, and keeps
// all that it replaces until it ends. One that fails is tried again in halves,
// which may fit in the store, and which come as near as can be to a bad write.
func (m *mirror) replay(b batch) (last store.Receipt, _ error) {
	const cutsPerJob = 512
	var done cut
	for step := cutsPerJob; len(b.cuts) > 0; {
		step = min(step, len(b.cuts))
		to := b.cuts[step-1]
		next := bookmark{m.at.id, m.at.offset + int64(to.bytes-done.bytes), to.db}
		switch receipt, err := m.host.Replay(b.writes[done.writes:to.writes], next.encode()); {
		case err == nil:
			m.at, done, b.cuts, last = next, to, b.cuts[step:], receipt
		case step == 1:
			return last, err
		default:
			step /= 2
		}
	}
	return last, nil
}

// sync acknowledges what was replayed, once it is durable.
func (m *mirror) sync(receipt store.Receipt) error {
	if err := m.store.Await(receipt); err != nil {
		return err
	}
	m.heard()
	m.update(func(s *LinkStatus) { s.RedisOffset = m.at.offset })
	defer m.host.Applied()
	return m.acknowledge(m.at.offset)
}

func (m *mirror) acknowledge(offset int64) error {
	m.acking.Lock()
	defer m.acking.Unlock()
	m.acked = max(m.acked, offset)
	text := strconv.FormatInt(m.acked, 10)
	return m.conn.Send("REPLCONF", "ACK", text, "FACK", text)
}
