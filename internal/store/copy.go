package store

import (
	"fmt"

	"pmkv/logalloc"
)

// An Origin is what a replica has to know before the records of a full copy. Its
// size is fixed, for encoding/binary.
type Origin struct {
	Past
	SegmentSize uint64
	LastSpace   logalloc.Space
	Databases   [Databases]logalloc.Space
}

// A Shipment is a snapshot between two commits of a history. It must be closed.
type Shipment struct {
	*Snapshot
	Origin Origin
	shipper
}

// Ship prepares a full copy of a store that leads or follows.
func (s *Store) Ship() (shipment *Shipment, err error) {
	shipment = &Shipment{}
	shipment.Snapshot = s.Snapshot(func() {
		err = s.log.Flush()
		now := s.present()
		shipment.shift, shipment.Origin.Past = now.Shift, now.Past
	})
	if shipment.Origin.Offset == 0 && err == nil {
		err = ErrDiverged
	}
	if err != nil {
		shipment.Close()
		return nil, err
	}
	origin := &shipment.Origin
	origin.SegmentSize, origin.LastSpace = uint64(s.log.SegmentSize()), shipment.id(shipment.lastSpace)
	for db := range origin.Databases {
		origin.Databases[db] = shipment.id(shipment.databases[db].id)
	}
	return shipment, nil
}

// Parts visits the changes to give to [Copy.Add], and returns those for [Copy.Install].
func (sh *Shipment) Parts(visit func(changes []byte) error) (last []byte, err error) {
	const partSize = 256 << 10
	var part []byte
	inSystem := false // which comes last, and can change only with the rest
	err = sh.Records(func(r logalloc.Record) (err error) {
		if !inSystem {
			if inSystem = r.Space() == systemSpace; inSystem || len(part) >= partSize {
				part, err = part[:0], visit(part)
			}
		}
		if isLinked(r) {
			part = sh.appendCreate(part, linkOf(r).space, orderOf(typeOf(r)))
		}
		if !isOwnKey(r) {
			part = sh.appendPut(part, r)
		}
		return err
	})
	return part, err
}

// A Copy is another store's data on its way in. Until it is installed the store
// keeps its own, through a crash too. It must be closed.
type Copy struct {
	*Stage
	next standing
}

// NewCopy makes a passive store forget its history, and readies it for another's.
func (s *Store) NewCopy(origin Origin) (c *Copy, err error) {
	// Chunks are addressed by number, and every record has to fit.
	if theirs := int(origin.SegmentSize); theirs > s.log.SegmentSize() || sizesFor(theirs).chunk != s.sizes.chunk {
		return nil, fmt.Errorf("the primary's segments are of %d bytes and this store's of %d; start an empty one with --segment-size %[1]d",
			theirs, s.log.SegmentSize())
	}
	_, err = s.alone(func(tx *Tx) {
		shift := logalloc.Space(s.spaces.lastID.Load())
		for _, id := range origin.Databases {
			if id <= systemSpace || id > origin.LastSpace || origin.LastSpace >= maxSpace-shift {
				tx.Abort(errBadChanges)
			}
		}
		tx.SetBookmark(nil)
		tx.setStanding(standing{})
		s.spaces.reserve(shift + origin.LastSpace)
		stage := s.newStage(func(db int) logalloc.Space { return shift + origin.Databases[db] })
		c = &Copy{stage, standing{Past: origin.Past, Shift: shift, SpaceFloor: shift}}
	})
	return c, err
}

// Add takes a part of a [Shipment].
func (c *Copy) Add(changes []byte) (Receipt, error) {
	return c.store.RunAside(&Scope{All: true, Upstream: true}, func(tx *Tx) { c.apply(tx, changes) })
}

// Install takes the last part, and replaces all of the store's data at one instant.
func (c *Copy) Install(changes []byte) (Receipt, error) {
	return c.store.RunAside(&Scope{All: true, Upstream: true}, func(tx *Tx) {
		tx.Install(c.Stage)
		var old [][]byte
		for system, i := tx.store.databases[SystemDB], 0; i < len(system.tables); i++ {
			tx.eachRecord(&system.tables[i], func(r logalloc.Record) bool {
				if !isOwnKey(r) {
					old = append(old, r.Key())
				}
				return true
			})
		}
		for _, key := range old {
			tx.putSystem(key, nil)
		}
		c.apply(tx, changes)
		tx.setStanding(c.next)
	})
}

func (c *Copy) apply(tx *Tx, changes []byte) {
	(&applier{tx: tx, shift: c.next.Shift, floor: c.next.SpaceFloor}).apply(changes)
}
