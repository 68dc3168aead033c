package cluster

import "fmt"

// Keys leave a group in parcels. The source notes a parcel's keys in its store,
// and from then on lets nothing change them. It sends them until the target has
// them, and then deletes them. The target takes each parcel once, so neither a
// failover on either side nor a late packet brings an old value back.

// A ParcelID orders the parcels of one group.
type ParcelID struct {
	Move Epoch
	// Epoch is that of the primary that made the parcel, and Number its offset then.
	Epoch  Epoch
	Number uint64
}

// String returns a form that sorts as the parcels were made.
func (id ParcelID) String() string {
	return fmt.Sprintf("%016x-%016x-%016x", id.Move, id.Epoch, id.Number)
}

// MoveOfParcel returns the move of a parcel's id in that form, or zero.
func MoveOfParcel(id string) (move Epoch) {
	var rest ParcelID
	if _, err := fmt.Sscanf(id, "%x-%x-%x", &move, &rest.Epoch, &rest.Number); err != nil {
		return 0
	}
	return move
}

// Frozen holds the keys of the parcel that is on its way.
type Frozen map[string]bool
