package cluster

import (
	"cmp"
	"testing"

	"pgregory.net/rapid"
)

func TestParcelIDsSortAsTheyWereMade(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Make[ParcelID]().Draw(t, "a"), rapid.Make[ParcelID]().Draw(t, "b")
		want := cmp.Or(cmp.Compare(a.Move, b.Move), cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Number, b.Number))
		if cmp.Compare(a.String(), b.String()) != want || MoveOfParcel(a.String()) != a.Move {
			t.Fatal(a, b)
		}
	})
}
