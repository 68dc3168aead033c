package command

import (
	"fmt"
	"time"

	"pmkv/internal/replication"
	"pmkv/internal/store"
)

func secondsSince(then time.Time) int { return int(time.Since(then) / time.Second) }

func (r *report) flag(name string, set bool) { r.number(name, map[bool]int{true: 1}[set]) }

func (r *report) replication() {
	status, settings := r.node.Status(), &r.Config().Replication
	if status.Link == nil {
		r.text("role", "master")
	} else {
		r.link(&status)
	}
	r.number("connected_slaves", len(status.Replicas))
	if settings.MinReplicas > 0 && settings.MaxLag > 0 {
		r.number("min_slaves_good_slaves", r.node.CountGood(settings.MaxLag))
	}
	for i, replica := range status.Replicas {
		state := map[bool]string{true: "online", false: "send_bulk"}[replica.Streaming]
		r.text(fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d",
			replica.Host, replica.Port, state, replica.Offset, secondsSince(replica.HeardAt)))
	}
	replid := func(name string, history store.History) { r.text(name, fmt.Sprintf("%040x", history)) }
	r.text("master_failover_state", status.Failover)
	replid("master_replid", status.Lineage[0].History)
	replid("master_replid2", status.Lineage[1].History)
	r.number64("master_repl_offset", int64(status.Offset))
	if status.Lineage[1].History != 0 {
		r.number64("second_repl_offset", int64(status.Lineage[0].Offset))
	} else {
		r.number("second_repl_offset", -1)
	}
	r.flag("repl_backlog_active", status.Offset != 0)
	r.number64("repl_backlog_size", settings.BacklogSize)
	r.number64("repl_backlog_first_offset", int64(status.BacklogFirst))
	r.number64("repl_backlog_histlen", status.BacklogBytes)
}

func (r *report) link(status *replication.Status) {
	link := status.Link
	host, port := splitAddress(link.Address)
	r.text("role", "slave")
	r.text("master_host", host)
	r.number("master_port", port)
	if link.State == replication.Connected {
		r.text("master_link_status", "up")
		r.number("master_last_io_seconds_ago", secondsSince(link.HeardAt))
	} else {
		r.text("master_link_status", "down")
		r.number("master_last_io_seconds_ago", -1)
		r.number("master_link_down_since_seconds", secondsSince(link.DownAt))
	}
	if link.Failure != "" {
		r.text("master_link_error", link.Failure)
	}
	r.flag("master_sync_in_progress", link.State == replication.Copying)
	r.number64("slave_repl_offset", followedOffset(status))
	r.number("slave_read_only", 1)
}

func (r *report) syncCounts() {
	counts := r.node.Status().Counts
	r.number("sync_full", counts.Copied)
	r.number("sync_partial_ok", counts.Resumed)
	r.number("sync_partial_err", counts.Refused)
}

// mode and role return what HELLO and INFO call the server.
func (e *Engine) mode() string {
	return map[bool]string{true: "cluster", false: "standalone"}[e.Config().Cluster.Enabled()]
}

func (e *Engine) role() string {
	following, _ := e.node.Following()
	return map[bool]string{true: "replica", false: "master"}[following]
}
