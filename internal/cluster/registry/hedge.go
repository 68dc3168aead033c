package registry

import (
	"context"
	"time"
)

// maxHedgeDelay is far above the time that a member of etcd takes when it is well.
const maxHedgeDelay = 250 * time.Millisecond

// hedged makes a request that does no harm if it is repeated, and returns the first answer.
//
// etcd's client gives its members turns, and takes over ten seconds to leave out
// one whose machine has died. A request that waited for that one would use up the
// lease, so another is sent beside it, which goes to the next member.
func hedged[T any](ctx context.Context, r *Registry, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	type answer struct {
		value T
		err   error
	}
	// Other requests take turns too, so a member may be asked twice.
	attempts := 2*len(r.client.Endpoints()) - 1
	answers := make(chan answer, attempts)
	for {
		go func() {
			value, err := request(ctx)
			answers <- answer{value, err}
		}()
		var next <-chan time.Time
		if attempts--; attempts > 0 {
			next = time.After(min(r.timeout/5, maxHedgeDelay))
		}
		select {
		case first := <-answers:
			return first.value, first.err
		case <-next:
		}
	}
}
