package cluster

import "testing"

// The slots are those that CLUSTER KEYSLOT gives in Redis 7.2.
func TestSlotOf(t *testing.T) {
	for key, want := range map[string]Slot{
		"": 0, "123456789": 12739, "foo": 12182, "bar": 5061, "{user1000}.following": 3443,
		"foo{}{bar}": 8363, "foo{{bar}}zap": 4015, "foo{bar}{zap}": 5061, "{": 4092, "}{a": 12925,
	} {
		if got := SlotOf([]byte(key)); got != want {
			t.Errorf("%q is in slot %d; want %d", key, got, want)
		}
	}
}
