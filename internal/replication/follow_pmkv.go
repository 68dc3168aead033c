package replication

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"pmkv/internal/peer"
	"pmkv/internal/store"
)

// maxUnsynced bounds the bytes of changes that a replica applies between two of its own commits.
const maxUnsynced = 4 << 20

// A receiver takes one connection's frames.
type receiver struct {
	*link
	conn   *peer.Conn
	frames frameReader

	applied  store.Past
	receipt  store.Receipt
	unsynced int

	acking sync.Mutex
	acked  store.Position // guarded by acking
}

func (l *link) followPmkv(ctx context.Context, conn *peer.Conn) error {
	if err := l.stopLeading(); err != nil {
		return err
	}
	l.mirroring.Store(false)
	r := &receiver{link: l, conn: conn, frames: frameReader{source: conn}}
	l.mu.Lock()
	r.applied, l.quorum.confirmed = l.past, 0
	l.mu.Unlock()

	answer, err := r.psync()
	if err != nil {
		return err
	}
	defer sendEvery(ctx, beatInterval, func() error { return r.acknowledge(store.Position{}) })()
	switch answer {
	case "+FULLRESYNC":
		l.setState(Copying)
		err = l.makeRoom(l.withoutHistory(r.takeCopy))
	case "+CONTINUE":
	default:
		err = fmt.Errorf("the primary answered PSYNC with %.40q", answer)
	}
	if err == nil {
		l.log.Info("following the primary", "primary", l.primary.Address, "resumed", answer == "+CONTINUE")
		l.setState(Connected)
		err = r.stream()
	}
	if errors.Is(err, store.ErrDiverged) {
		l.readable.Store(false)
		err = errors.Join(err, l.forget())
	}
	return err
}

func (r *receiver) psync() (string, error) {
	from := r.applied.Position()
	request := []string{"PSYNC", fmt.Sprintf("%x", from.History), fmt.Sprint(from.Offset)}
	if r.primary.takeOver == nil {
		return r.conn.Do(request...)
	}
	answer, err := r.conn.Do(append(request, "FAILOVER")...)
	// With no answer, it is not known who the primary is.
	if _, refused := errors.AsType[peer.Refusal](err); err == nil || refused {
		r.primary.takeOver <- err
		r.primary.takeOver = nil
	}
	return answer, err
}

// acknowledge tells the primary how far the replica has come, or says so again.
func (r *receiver) acknowledge(at store.Position) error {
	r.acking.Lock()
	defer r.acking.Unlock()
	if at.Offset != 0 {
		r.acked = at
	}
	return frame{kind: ackFrame, at: r.acked}.writeTo(r.conn)
}

func (r *receiver) takeCopy() error {
	var incoming *store.Copy
	for {
		f, err := r.frames.next()
		switch {
		case err != nil:
		case f.kind == beatFrame:
		case f.kind == originFrame && incoming == nil:
			var origin store.Origin
			if _, err = binary.Decode(f.body, le, &origin); err == nil {
				incoming, err = r.store.NewCopy(origin)
			}
			if err == nil {
				defer incoming.Close()
			}
			r.applied = origin.Past
		case f.kind == partFrame && incoming != nil:
			if r.receipt, err = incoming.Add(f.body); err == nil && r.unsynced > maxUnsynced {
				r.unsynced, err = 0, r.store.Await(r.receipt)
			}
			r.unsynced += len(f.body)
		case f.kind == installFrame && incoming != nil:
			if r.receipt, err = incoming.Install(f.body); err != nil {
				return err
			}
			return r.sync()
		default:
			err = errBadFrame
		}
		if err != nil {
			return err
		}
	}
}

func (r *receiver) stream() (err error) {
	defer func() { err = errors.Join(err, r.reach(r.applied, r.receipt)) }()
	joined := r.applied.Offset
	for err = r.acknowledge(r.applied.Position()); err == nil; {
		var f frame
		if f, err = r.frames.next(); err != nil {
			break
		}
		switch f.kind {
		case commitFrame:
			err = r.apply(f)
		case messageFrame:
			var m Message
			if m, err = decodeMessage(f.body); err == nil {
				m.Receipt = r.receipt
				r.host.Deliver(m)
			}
		case beatFrame:
			r.learn(f.at.Offset, joined)
		default:
			err = errBadFrame
		}
		// A beat ends each lot that the primary sends. More may be here already.
		if err == nil && (f.kind == beatFrame && r.unsynced > 0 && r.conn.Buffered() <= frameHeaderSize || r.unsynced > maxUnsynced) {
			err = r.sync()
		}
	}
	return err
}

func (r *receiver) apply(f frame) error {
	receipt, err := r.store.Apply(f.at, f.body)
	if err != nil {
		return err
	}
	feed{r.Node}.Closed(f.at, f.body) // for replicas of this one, and the others if it is promoted
	r.applied.Advance(f.at)
	r.receipt, r.unsynced = receipt, r.unsynced+frameHeaderSize+len(f.body)
	return nil
}

// learn takes the primary's word for what is confirmed.
func (r *receiver) learn(confirmed, joined store.Offset) {
	if r.heard(); !r.quorum.gated {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.quorum.confirmed = confirmed
	r.confirm()
	r.announce()
	r.readable.Store(confirmed >= joined)
}

// sync makes what was applied durable, and says so.
func (r *receiver) sync() error {
	if err := r.reach(r.applied, r.receipt); err != nil {
		return err
	}
	r.unsynced = 0
	defer r.host.Applied()
	return r.acknowledge(r.applied.Position())
}
