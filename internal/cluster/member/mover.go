package member

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"pmkv/internal/cluster"
	"pmkv/internal/peer"
	"pmkv/internal/store"
	"pmkv/internal/transfer"
)

// A parcel has at most so many keys, and passes so many bytes only by its last.
const (
	parcelKeys  = 1024
	parcelBytes = 2 << 20
	// keysPerScan is how many keys are looked at with the store locked.
	keysPerScan = 1024
)

// parcelKey holds the parcel that is on its way, in the system database, so
// whoever is the primary next finishes it.
var parcelKey = []byte("cluster-parcel")

type parcel struct {
	ID   string   `json:"id"`
	Keys [][]byte `json:"keys"`
}

func (p *parcel) frozen() cluster.Frozen {
	frozen := cluster.Frozen{}
	for _, key := range p.Keys {
		frozen[string(key)] = true
	}
	return frozen
}

// discard deletes a parcel that has arrived, and its keys.
func (p *parcel) discard(tx *store.Tx) {
	for _, key := range p.Keys {
		tx.Delete(key)
	}
	tx.Select(store.SystemDB)
	tx.Delete(parcelKey)
}

func storedParcel(tx *store.Tx) (p parcel) {
	defer tx.Select(tx.DB())
	tx.Select(store.SystemDB)
	if stored := tx.Get(parcelKey); stored.Exists() {
		if err := json.Unmarshal(tx.String(stored), &p); err != nil {
			tx.Abort(err)
		}
	}
	return p
}

// freezeParcel guards the keys that the last primary may have sent.
func (m *Member) freezeParcel() error {
	_, err := m.store.RunAside(&store.Scope{All: true}, func(tx *store.Tx) {
		p, active := storedParcel(tx), m.reading.Map.ActiveMove(m.reading.Map.GroupOf(m.id).ID)
		// Only a replica that was promoted by force can have one of a move that has ended.
		if len(p.Keys) > 0 && (active == nil || active.ID != cluster.MoveOfParcel(p.ID)) {
			p.discard(tx)
			p = parcel{}
		}
		m.engine.Freeze(p.frozen())
	})
	return err
}

// A mover sends the keys of one move to their new group.
type mover struct {
	*Member
	move   cluster.Move
	epoch  cluster.Epoch
	cancel context.CancelFunc
	ended  chan struct{}

	target  *peer.Conn
	cursor  uint64
	scanned bool
	found   [][]byte
}

// mindMove runs a move, unless it is nil, and writes its end to the map.
func (m *Member) mindMove(ctx context.Context, move *cluster.Move) error {
	o := m.office
	if o.mover != nil && (move == nil || o.mover.move != *move) {
		m.stopMoving()
	}
	if move == nil {
		return nil
	}
	if o.mover == nil {
		moving, cancel := context.WithCancel(context.Background()) // it outlasts the session
		o.mover = &mover{Member: m, move: *move, epoch: o.epoch, cancel: cancel, ended: make(chan struct{})}
		go o.mover.run(moving)
	}
	select {
	case <-o.mover.ended:
		next := m.reading.Map.Clone()
		next.Finish(*move)
		return m.write(ctx, next)
	default:
		return nil
	}
}

func (m *Member) stopMoving() {
	if o := m.office; o != nil && o.mover != nil {
		o.mover.cancel()
		<-o.mover.ended
		o.mover = nil
	}
}

// run returns once no key is left on any copy that is in sync, or ctx is done.
func (v *mover) run(ctx context.Context) {
	defer close(v.ended)
	defer v.hangUp()
	for complaint := ""; ctx.Err() == nil; {
		done, err := v.step(ctx)
		if done {
			v.log.Info("slots have moved", "slots", v.move.Range)
			return
		}
		if err != nil && ctx.Err() == nil {
			if err.Error() != complaint {
				complaint = err.Error()
				v.log.Warn("cannot move slots; trying again", "slots", v.move.Range, "error", err)
			}
			v.hangUp()
			pause(ctx, stepInterval)
		}
	}
}

func (v *mover) dial(ctx context.Context) (err error) {
	view, settings := v.engine.View(), v.engine.Config()
	if view.Map == nil || view.Map.Group(v.move.To) == nil {
		return errors.New("the move is over")
	}
	v.target, err = peer.Dial(ctx, settings, view.Address(view.Map.Group(v.move.To).Primary), settings.TLS.Cluster, v.lease)
	return err
}

func (v *mover) hangUp() {
	if v.target != nil {
		v.target.Close()
		v.target = nil
	}
}

// step makes a parcel, unless there is one, and sees it through.
func (v *mover) step(ctx context.Context) (done bool, err error) {
	// A new key of these slots is made at the target, so one scan finds them all.
	for !v.scanned && len(v.found) < parcelKeys && err == nil {
		if err = ctx.Err(); err == nil {
			err = v.scan()
		}
	}
	// While the target is out of reach, its keys are better served here than frozen.
	if err == nil && v.target == nil {
		err = v.dial(ctx)
	}
	var p parcel
	if err == nil {
		err = v.confirmed(ctx, func(tx *store.Tx) {
			if p = storedParcel(tx); len(p.Keys) == 0 {
				p = v.pack(tx)
			}
		})
	}
	if err != nil || len(p.Keys) == 0 {
		return err == nil && v.scanned && len(v.found) == 0, err
	}
	if err := v.send(p); err != nil {
		return false, err
	}
	return false, v.confirmed(ctx, func(tx *store.Tx) {
		p.discard(tx)
		v.engine.Freeze(nil)
	})
}

// confirmed runs a job, and waits until all that it saw and wrote is on every copy that is in sync.
func (v *mover) confirmed(ctx context.Context, job store.JobFunc) error {
	receipt, err := v.store.RunAside(&store.Scope{All: true}, job)
	if err == nil && !v.node.AwaitReady(ctx, receipt) {
		return errors.New("the replicas have not confirmed")
	}
	return err
}

func (v *mover) scan() error {
	cursor, found := v.cursor, v.found
	_, err := v.store.RunAside(&store.Scope{All: true, Unnoticed: true}, func(tx *store.Tx) {
		cursor, found = v.cursor, v.found
		for seen, more := 0, true; more; seen, more = seen+1, cursor != 0 && seen < keysPerScan {
			cursor = tx.Scan(cursor, func(o store.Object) {
				if seen++; v.move.Has(cluster.SlotOf(o.Key())) {
					found = append(found, append([]byte{}, o.Key()...))
				}
			})
		}
	})
	if err == nil {
		v.cursor, v.found, v.scanned = cursor, found, cursor == 0
	}
	return err
}

// pack notes and freezes the next of the keys that were found.
func (v *mover) pack(tx *store.Tx) (p parcel) {
	var bytes int64
	rest, packed := v.found, cluster.Frozen{}
	for ; len(rest) > 0 && len(p.Keys) < parcelKeys && bytes < parcelBytes; rest = rest[1:] {
		if o := tx.Get(rest[0]); o.Exists() && !packed[string(rest[0])] {
			size := tx.Footprint(o)
			if limit := v.engine.Config().ProtoMaxBulkLen; size > int64(limit) {
				tx.Abort(fmt.Errorf("the key %.100q takes %d bytes; to move it, raise proto-max-bulk-len on every node", rest[0], size))
			}
			p.Keys, packed[string(rest[0])], bytes = append(p.Keys, rest[0]), true, bytes+size
		}
	}
	if len(p.Keys) > 0 {
		at := v.node.Position() // which only rises, as long as the group loses no write
		p.ID = cluster.ParcelID{Move: v.move.ID, Epoch: v.epoch, Number: uint64(at.Offset)}.String()
		encoded, _ := json.Marshal(p) // it has only strings
		tx.Select(store.SystemDB)
		tx.SetString(parcelKey, encoded, store.Never)
		v.engine.Freeze(packed)
	}
	v.found = rest
	return p
}

func (v *mover) send(p parcel) error {
	var request []string
	_, err := v.store.RunAside(&store.Scope{Keys: p.Keys, Unnoticed: true}, func(tx *store.Tx) {
		request = []string{"CLUSTER", "IMPORT", p.ID}
		for _, key := range p.Keys {
			if o := tx.Get(key); o.Exists() {
				request = append(request, string(key), strconv.FormatInt(int64(o.ExpiresAt()), 10), string(transfer.AppendDump(nil, tx, o)))
			}
		}
	})
	if err == nil {
		_, err = v.target.Do(request...)
	}
	return err
}
