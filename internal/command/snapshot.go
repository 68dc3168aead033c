package command

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"pmkv/internal/store"
	"pmkv/internal/transfer"
)

func init() {
	const flags = Admin | NoScript | NoAsyncLoading
	const onlyABackup = "The file is a backup: the log is what a start reads."
	register(GroupServer, []Command{{
		Name: "save", Arity: 1, Flags: flags | NoMulti, Since: "1.0.0",
		Summary: "Writes a snapshot to `dbfilename`.", Difference: "Only the caller waits. " + onlyABackup, Run: save,
	}, {
		Name: "bgsave", Arity: -1, Flags: flags, Since: "1.0.0", Syntax: "[SCHEDULE]",
		Summary: "Starts to write a snapshot to `dbfilename`.", Difference: onlyABackup, Run: backgroundSave,
	}, {
		Name: "lastsave", Arity: 1, Flags: Loading | Stale | Fast, Categories: CategoryAdmin | CategoryDangerous, Since: "1.0.0",
		Summary: "Returns when the last snapshot was written, or the server started.", Run: lastSave,
	}, {
		Name: "sync", Arity: 1, Flags: flags | NoMulti, Since: "1.0.0",
		Summary: "Sends a snapshot.", Difference: "Only for `redis-cli --rdb`: no commands follow the snapshot.", Run: sendSnapshot,
	}})
}

const errSaving Error = "ERR Background save already in progress"

var errStopping = errors.New("the server is stopping")

// saves is the state of the snapshots that go to a file.
type saves struct {
	mu       sync.Mutex
	running  bool
	lastDone time.Time
	lastErr  error
	count    int
}

// A sink is where a snapshot goes. It gives up when the server stops.
type sink struct {
	engine *Engine
	io.Writer
}

func (s sink) Write(data []byte) (int, error) {
	if s.engine.closing() {
		return 0, errStopping
	}
	return s.Writer.Write(data)
}

// A pacer has a snapshot work in short bursts while requests are arriving, so
// that a loop which shares its CPU never waits out a whole time slice.
type pacer struct {
	engine   *Engine
	began    time.Time // of this burst
	received int64     // by the server, at the end of the last one
}

func (p *pacer) pace() error {
	const burst, rest = 100 * time.Microsecond, time.Millisecond
	if time.Since(p.began) < burst {
		return nil
	}
	if received := p.engine.total(func(s *workerStats) *atomic.Int64 { return &s.bytesIn }); received != p.received {
		p.received = received
		time.Sleep(rest)
	}
	p.began = time.Now()
	return nil
}

func (e *Engine) export(to io.Writer, snapshot *store.Snapshot) error {
	if settings := &e.Config().Cluster; settings.Enabled() {
		ctx, cancel := context.WithTimeout(e.running, settings.Lease)
		defer cancel()
		if following, fresh := e.node.Following(); following && !fresh || !e.node.AwaitReady(ctx, snapshot.Receipt()) {
			return errors.New("the other nodes of the group have not confirmed this one's data")
		}
	}
	snapshot.Pace = (&pacer{engine: e}).pace
	_, err := transfer.Export(sink{e, to}, snapshot)
	return err
}

// startSave writes the file in the background, and then calls done.
func (c *Context) startSave(done func(error)) error {
	e, s := c.engine, &c.engine.saves
	s.mu.Lock()
	running := s.running
	s.running = true
	s.mu.Unlock()
	if running {
		return errSaving
	}
	var snapshot *store.Snapshot
	if !c.nested { // else it has to wait for the transaction's locks
		snapshot = e.store.Snapshot(nil)
	}
	path := filepath.Join(c.Config().Dir, c.Config().DumpFile)
	e.background.Go(func() {
		if snapshot == nil {
			snapshot = e.store.Snapshot(nil)
		}
		err := transfer.WriteFile(path, func(file *os.File) error { return e.export(transfer.SyncingAsItGoes(file), snapshot) })
		snapshot.Close()
		s.mu.Lock()
		if s.running, s.lastErr = false, err; err == nil {
			s.lastDone, s.count = time.Now(), s.count+1
			e.log.Info("saved a snapshot", "file", path)
		} else {
			e.log.Warn("cannot save a snapshot", "error", err)
		}
		s.mu.Unlock()
		done(err)
	})
	return nil
}

func save(c *Context) error {
	err := c.startSave(c.answerLater())
	if err != nil {
		c.client.state = Ready
	}
	return err
}

func backgroundSave(c *Context) error {
	if len(c.Args) > 2 || len(c.Args) == 2 && !c.Is(1, "schedule") {
		return errSyntax
	}
	if c.nested {
		c.Reply.Status("Background saving scheduled")
	} else {
		c.Reply.Status("Background saving started")
	}
	return c.startSave(func(error) {})
}

func lastSave(c *Context) error {
	s := &c.engine.saves
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Reply.Int64(cmp.Or(s.lastDone, c.engine.started).Unix())
	return nil
}

func (r *report) snapshots() {
	s, running, status := &r.saves, 0, "ok"
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running {
		running = 1
	}
	if s.lastErr != nil {
		status = "err"
	}
	r.number("rdb_bgsave_in_progress", running)
	r.number64("rdb_last_save_time", cmp.Or(s.lastDone, r.started).Unix())
	r.text("rdb_last_bgsave_status", status)
	r.number("rdb_saves", s.count)
}

// sendSnapshot uses the form that ends with a mark, as the length is not known.
func sendSnapshot(c *Context) error {
	if claim := c.client.claimed; claim == nil || !claim.wantsSnapshot {
		return errOnlyPmkv
	}
	const markLength = 40
	e, client, snapshot := c.engine, c.client, c.engine.store.Snapshot(nil)
	mark := []byte((rand.Text() + rand.Text())[:markLength])
	c.Reply.Raw([]byte("$EOF:" + string(mark) + "\r\n"))
	client.state = Blocked
	e.background.Go(func() {
		defer snapshot.Close()
		if err := e.export(mailWriter{e, client}, snapshot); err != nil {
			e.log.Warn("cannot send a snapshot", "client", client.Address(), "error", err)
			e.kill(client)
			return
		}
		client.post(0, func(box *mailbox) {
			box.replies.Raw(mark)
			box.released = true
		})
	})
	return nil
}

// A mailWriter sends a client raw bytes, no faster than it reads them.
type mailWriter struct {
	engine *Engine
	client *Client
}

func (m mailWriter) Write(data []byte) (int, error) {
	const maxUnsent, patience = 1 << 20, time.Minute
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		unsent := 0
		m.client.post(0, func(box *mailbox) {
			if unsent = box.replies.Len() + m.client.status.replyBytes; unsent < maxUnsent {
				box.replies.Limit = 0
				box.replies.Raw(data)
			}
		})
		switch {
		case m.engine.clientByID(m.client.id) == nil || m.engine.closing():
			return 0, io.ErrClosedPipe
		case unsent < maxUnsent:
			return len(data), nil
		case time.Since(began) > patience:
			return 0, errors.New("the client has stopped reading")
		}
	}
}
