package command

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"pmkv/internal/acl"
	"pmkv/internal/config"
	"pmkv/internal/host"
	"pmkv/internal/pubsub"
	"pmkv/internal/store"
	"pmkv/internal/version"
)

func init() {
	register(GroupServer, []Command{{
		Name: "info", Arity: -1, Flags: Loading | Stale | LocksAll | showsNoData, Categories: CategoryDangerous, Since: "1.0.0",
		Syntax: "[section [section ...]]", Summary: "Describes the server and what it has done.",
		Difference: "Has a `storage` section, and leaves out the fields that describe Redis's internals. " +
			"Past a command's first 61 calls on a shard, its time is estimated from one call in 61.",
		Run: info,
	}})
}

var infoSections = []struct {
	title     string
	byDefault bool
	write     func(*report)
}{
	{"Server", true, (*report).server},
	{"Clients", true, (*report).connections},
	{"Memory", true, (*report).memory},
	{"Persistence", true, (*report).persistence},
	{"Storage", true, (*report).storage},
	{"Stats", true, (*report).stats},
	{"Replication", true, (*report).replication},
	{"CPU", true, (*report).cpu},
	{"Modules", true, func(*report) {}},
	{"Commandstats", false, (*report).commandStats},
	{"Errorstats", true, (*report).errorStats},
	{"Latencystats", false, (*report).latencyStats},
	{"Cluster", true, func(r *report) { r.flag("cluster_enabled", r.context.inCluster()) }},
	{"Keyspace", true, (*report).keyspace},
}

// A report is the text of one INFO reply.
type report struct {
	*Engine
	context *Context
	lines   strings.Builder
}

func info(c *Context) error {
	asked := func(name string) bool {
		return slices.ContainsFunc(c.Args[1:], func(arg []byte) bool { return isWord(arg, name) })
	}
	all, defaults := asked("all") || asked("everything"), len(c.Args) == 1 || asked("default")
	c.worker.stats.publish()
	r := &report{Engine: c.engine, context: c}
	for _, section := range infoSections {
		if all || defaults && section.byDefault || asked(section.title) {
			if r.lines.Len() > 0 {
				r.lines.WriteString("\r\n")
			}
			r.lines.WriteString("# " + section.title + "\r\n")
			section.write(r)
		}
	}
	c.Reply.Verbatim("txt", r.lines.String())
	return nil
}

var withoutLineEnds = strings.NewReplacer("\r", "_", "\n", "_")

func (r *report) text(name, value string) {
	r.lines.WriteString(withoutLineEnds.Replace(name+":"+value) + "\r\n")
}

func (r *report) number(name string, value int)     { r.text(name, strconv.Itoa(value)) }
func (r *report) number64(name string, value int64) { r.number(name, int(value)) }

// setting reports a setting under its name, with underscores.
func (r *report) setting(name string) {
	r.text(strings.ReplaceAll(name, "-", "_"), config.Find(name).Get(r.Config()))
}

// bytes reports a size twice, the second time for people.
func (r *report) bytes(name string, n int64) {
	r.number64(name, n)
	human, scaled := strconv.FormatInt(n, 10)+"B", float64(n)
	for _, unit := range "KMGTP" {
		if scaled /= 1024; scaled >= 1 {
			human = fmt.Sprintf("%.2f%c", scaled, unit)
		}
	}
	r.text(name+"_human", human)
}

func (r *report) server() {
	uptime := int(time.Since(r.started) / time.Second)
	executable, _ := os.Executable() // empty if unknown
	r.text("redis_version", version.Redis)
	r.text("pmkv_version", version.Pmkv())
	r.text("redis_mode", r.mode())
	r.text("os", host.System())
	r.number("arch_bits", strconv.IntSize)
	r.text("multiplexing_api", r.transport)
	r.text("go_version", runtime.Version())
	r.number("process_id", os.Getpid())
	r.text("run_id", r.runID)
	r.number("tcp_port", r.Config().Port)
	r.number64("server_time_usec", time.Now().UnixMicro())
	r.number("uptime_in_seconds", uptime)
	r.number("uptime_in_days", uptime/(24*60*60))
	r.text("executable", executable)
	r.text("config_file", r.Config().File)
	r.setting("shards")
}

func (r *report) connections() {
	r.clientsMu.Lock()
	connected := len(r.clients)
	r.clientsMu.Unlock()
	keys, onDeletion := r.blocking.keyCounts()
	r.number("connected_clients", connected)
	r.setting("maxclients")
	r.number64("blocked_clients", r.blocking.waiters.Load()+int64(r.pause.heldCount()))
	r.number64("tracking_clients", r.tracking.clients.Load())
	r.number("total_blocking_keys", keys)
	r.number("total_blocking_keys_on_nokey", onDeletion)
}

func (r *report) memory() {
	stats := r.storeMemory()
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	r.bytes("used_memory", stats.IndexBytes+stats.CachedBytes) // what maxmemory bounds
	if resident, known := host.ResidentBytes(); known {
		r.bytes("used_memory_rss", resident)
	}
	r.number64("used_memory_index", stats.IndexBytes)
	r.number64("used_memory_log", stats.CachedBytes)
	r.number64("used_memory_go_heap", int64(heap[0].Value.Uint64()))
	r.number("number_of_cached_scripts", len(r.scripts.cache))
	r.bytes("total_system_memory", host.Memory())
	r.bytes("maxmemory", r.Config().MaxMemory)
	r.setting("maxmemory-policy")
}

func (r *report) persistence() {
	r.number("loading", 0) // the lobby answers until the store is loaded
	r.number("async_loading", 0)
	r.snapshots()
	r.number("aof_rewrite_in_progress", 0)
	r.setting("appendfsync")
}

func (r *report) storage() {
	for _, field := range r.backend() {
		r.text(field.Name, field.Value)
	}
	stats := r.store.Stats()
	r.setting("index")
	r.setting("ordered-keys")
	r.number64("capacity", r.Config().EffectiveCapacity())
	r.number("segment_size", stats.SegmentSize)
	r.number64("device_bytes", stats.DeviceBytes)
	r.number64("live_bytes", r.store.LiveBytes())
	r.number64("commits", stats.Commits)
	r.number64("bytes_written", stats.BytesWritten)
	r.number64("cleaner_segments_cleaned", stats.SegmentsCleaned)
	r.number64("cleaner_bytes_moved", stats.BytesMoved)
	r.text("write_amplification", strconv.FormatFloat(stats.WriteAmplification(), 'f', 2, 64))
	r.number64("cold_bytes", stats.ColdBytes)
	r.number64("cache_hits", stats.CacheHits)
	r.number64("cache_misses", stats.CacheMisses)
	r.number64("device_reads", stats.DeviceReads)
	r.number64("checkpoints", stats.Checkpoints)
}

func (r *report) stats() {
	r.clientsMu.Lock()
	accepted, refused := r.accepted, r.refused
	r.clientsMu.Unlock()
	r.number64("total_connections_received", accepted)
	r.number64("total_commands_processed", r.totalCalls()-1) // this one is not done yet
	r.number64("instantaneous_ops_per_sec", r.rate.perSecond())
	r.number64("total_net_input_bytes", r.total(func(s *workerStats) *atomic.Int64 { return &s.bytesIn }))
	r.number64("total_net_output_bytes", r.total(func(s *workerStats) *atomic.Int64 { return &s.bytesOut }))
	r.number64("rejected_connections", refused)
	r.syncCounts()
	r.number64("expired_keys", r.store.Stats().ExpiredKeys-r.expiredAtReset.Load())
	r.number64("evicted_keys", r.store.Stats().EvictedKeys-r.evictedAtReset.Load())
	r.number64("keyspace_hits", r.total(func(s *workerStats) *atomic.Int64 { return &s.hits }))
	r.number64("keyspace_misses", r.total(func(s *workerStats) *atomic.Int64 { return &s.misses }))
	r.number("pubsub_channels", r.broker.Len(pubsub.Channel))
	r.number("pubsub_patterns", r.broker.Len(pubsub.Pattern))
	r.number("pubsubshard_channels", r.broker.Len(pubsub.ShardChannel))
	r.number64("tracking_total_keys", r.tracking.keys.Load())
	r.number64("tracking_total_items", r.tracking.items.Load())
	r.number("tracking_total_prefixes", r.tracking.prefixCount())
	for reason, count := range r.refusals.Counts() {
		if reason := acl.Reason(reason); reason != acl.Allowed {
			r.number64("acl_access_denied_"+strings.Replace(reason.String(), "command", "cmd", 1), count)
		}
	}
	r.number64("total_error_replies", r.total(func(s *workerStats) *atomic.Int64 { return &s.errorReplies }))
}

func (r *report) cpu() {
	user, system := host.CPUTime()
	r.text("used_cpu_sys", fmt.Sprintf("%.6f", system.Seconds()))
	r.text("used_cpu_user", fmt.Sprintf("%.6f", user.Seconds()))
}

func (r *report) commandStats() {
	for id, command := range table.all {
		var calls, rejected, failed int64
		for _, w := range r.workers {
			s := &w.stats.commands[id]
			calls, rejected, failed = calls+s.calls.Load(), rejected+s.rejected.Load(), failed+s.failed.Load()
		}
		if command == r.context.command {
			calls-- // this one is not done yet
		}
		if calls+rejected+failed > 0 {
			micros := r.latencyOf(command).meanMicros() * float64(calls)
			r.text("cmdstat_"+command.fullName, fmt.Sprintf("calls=%d,usec=%.0f,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d",
				calls, micros, micros/float64(max(calls, 1)), rejected, failed))
		}
	}
}

func (r *report) errorStats() {
	counts := map[string]int64{}
	for _, w := range r.workers {
		w.stats.mu.Lock()
		for code, count := range w.stats.errors {
			counts[code] += count
		}
		w.stats.mu.Unlock()
	}
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.text("errorstat_"+strings.ReplaceAll(code, ":", "_"), "count="+strconv.FormatInt(counts[code], 10))
	}
}

func (r *report) keyspace() {
	tx := r.context.Tx
	defer tx.Select(tx.DB())
	for db := range store.DB(store.Databases) {
		tx.Select(db)
		if count := tx.Count(); count.Keys > 0 {
			r.text(fmt.Sprint("db", db), fmt.Sprintf("keys=%d,expires=%d,avg_ttl=%d", count.Keys, count.Expiring, count.MeanTTL))
		}
	}
}
