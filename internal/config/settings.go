package config

import (
	"log/slog"
	"math"
	"slices"
	"strconv"
	"time"

	"pmkv/gc"
	"pmkv/internal/backend"
	"pmkv/internal/store"
	"pmkv/logalloc"
	"pmkv/pmem"
)

// A topic is a section of the reference page.
type topic string

const (
	storageTopic topic = "Storage"
	pmemTopic    topic = "Persistent memory"
	limitsTopic  topic = "Limits"
	fixedTopic   topic = "Features that pmkv lacks"
	ignoredTopic topic = "Ignored settings"
)

const maxShards = 256

var settings = slices.Concat(
	under("Network", networkSettings), under(accessTopic, accessSettings), under(tlsTopic, tlsSettings),
	under("HTTP", httpSettings),
	under(storageTopic, storageSettings), under(pmemTopic, pmemSettings),
	under("Replication", replicationSettings), under(clusterTopic, clusterSettings),
	under(limitsTopic, limitSettings), under("Scripts", scriptSettings),
	under("Diagnostics", diagnosticSettings), under("Other", otherSettings),
	under(fixedTopic, fixedSettings), under(ignoredTopic, ignoredSettings()),
)

func under(t topic, rows []*Setting) []*Setting {
	for _, s := range rows {
		s.topic = t
	}
	return rows
}

var networkSettings = []*Setting{{
	Name: "port", Default: "6379", value: integer(func(c *Config) *int { return &c.Port }, 0, math.MaxUint16),
	Doc: "The TCP port, or 0 for none.",
}, {
	Name: "bind", Default: "127.0.0.1 -::1", value: addresses(func(c *Config) *[]string { return &c.Bind }),
	Doc: "The addresses to listen on. * is every IPv4 address and ::* every IPv6 one; a leading - skips one that the machine lacks.",
}, {
	Name: "unixsocket", value: filePath(func(c *Config) *string { return &c.UnixSocket }),
	Doc: "A Unix socket to listen on.",
}, {
	Name: "unixsocketperm", Default: "0", value: socketPermissions,
	Doc: "The socket's permissions, such as 770. 0 leaves them to the umask.",
}, {
	Name: "protected-mode", Default: "yes", Live: true, value: yesNo(func(c *Config) *bool { return &c.ProtectedMode }),
	Doc: "Refuse clients from other machines, while the default user has no password.",
}, {
	Name: "tcp-keepalive", Default: "300", Live: true, value: seconds(func(c *Config) *time.Duration { return &c.TCPKeepAlive }),
	Doc: "How long a new connection may be silent before it is probed, or 0 for no probes.",
}, {
	Name: "transport", Default: "auto", value: choice(func(c *Config) *Transport { return &c.Transport }, "auto", "portable"),
	Doc: "auto uses epoll on Linux. portable uses Go's network poller, as other systems always do, and is slower.",
}}

var storageSettings = []*Setting{{
	Name: "dir", Default: "./pmkv-data", value: filePath(func(c *Config) *string { return &c.Dir }),
	Doc: "The store's folder, or a DAX device such as /dev/dax0.0.",
}, {
	Name: "backend", Default: "auto", value: choice(func(c *Config) *backend.Kind { return &c.Backend }, backend.KindNames()...),
	Doc: "nvme is a file with O_DIRECT, pmem is DAX with MAP_SYNC, pmem-emulated is the pmem code on an ordinary file, " +
		"and memory keeps nothing. auto is what the store was made with, else pmem on DAX, else nvme.",
}, {
	Name: "appendfsync", Default: "always", Live: true,
	value: choice(func(c *Config) *store.Durability { return &c.Durability }, "always", "onread", "everysec"),
	Doc: "always acknowledges only what is durable. onread acknowledges a write at once, but holds a reply that reveals it " +
		"until it is durable. everysec may lose a second of writes.",
}, {
	Name: "capacity", Default: "0", Live: true, value: size(func(c *Config) *int64 { return &c.Capacity }, 0, math.MaxInt64),
	Doc: "The most space to take on the device. 0 grows while the disk has room to spare; but it follows maxmemory " +
		"under the memory backend, or when that and an evicting policy are both set.",
}, {
	Name: "maxmemory", Default: "auto", Live: true, value: maxMemory,
	Doc: "The DRAM for the indexes and the cached part of the log. The store is full when the indexes alone fill it. " +
		"auto is half of the machine's or the control group's memory, and 0 is no limit.",
}, {
	Name: "maxmemory-policy", Default: "noeviction", Live: true,
	value: enumeration(func(c *Config) *store.Eviction { return &c.Eviction },
		[]string{"volatile-lru", "volatile-lfu", "volatile-random", "volatile-ttl", "allkeys-lru", "allkeys-lfu", "allkeys-random", "noeviction"},
		[]store.Eviction{
			store.VolatileLRU, store.VolatileLFU, store.VolatileRandom, store.VolatileTTL,
			store.AllKeysLRU, store.AllKeysLFU, store.AllKeysRandom, store.NoEviction,
		}),
	Doc: "Which keys a full store evicts. With none to evict, it answers writes with -OOM.",
}, {
	Name: "on-damage", Default: "refuse",
	value: enumeration(func(c *Config) *bool { return &c.ResetOnDamage }, []string{"refuse", "reset"}, []bool{false, true}),
	Doc:   "What to do with a damaged store at start. reset logs the damage, erases everything and starts empty, which suits a cache.",
}, {
	Name: "cleaner-threshold", Default: strconv.Itoa(gc.DefaultGarbagePercent), Live: true,
	value: integer(func(c *Config) *int { return &c.GarbagePercent }, 1, 1000),
	Doc:   "How much garbage the log may keep, as a percentage of its live bytes. More takes space and saves copying.",
}, {
	Name: "segment-size", Default: "0",
	value: size(func(c *Config) *int { return &c.SegmentSize }, 0, logalloc.MaxSegmentSize),
	Doc: "The unit of cleaning in a new store, a power of two from 8kb. 0 is 4mb, or as little as 256kb for a small store that evicts. " +
		"A key may be a quarter as long, up to 1 MiB.",
}, {
	Name: "write-unit", Default: "0", value: size(func(c *Config) *int { return &c.WriteUnit }, 0, 4096),
	Doc: "What each commit is padded to, a power of two from 64. 0 is the device's own: its physical sector, or 256 bytes on pmem.",
}, {
	Name: "index", Default: "hopscotch", value: choice(func(c *Config) *Index { return &c.Index }, "hopscotch", "hotring"),
	Doc: "The hash index. A store opens under either.",
}, {
	Name: "ordered-keys", Default: "no", value: yesNo(func(c *Config) *bool { return &c.OrderedKeys }),
	Doc: "Also keep the keys in order, for range and prefix scans.",
}, {
	Name: "shards", Default: "0", value: integer(func(c *Config) *int { return &c.Shards }, 0, maxShards),
	Doc: "How many event loops to run. 0 is one for each CPU in server-cpulist, or else for each that the process may use. " +
		"A store opens under any number.",
}, {
	Name: "server-cpulist", Aliases: []string{"server_cpulist"}, value: cpuList,
	Doc: "The CPUs to pin the shards to, in turn, such as 0,2,8-15:2.",
}}

var pmemSettings = []*Setting{{
	Name: "format", Default: "no", value: yesNo(func(c *Config) *bool { return &c.PmemFormat }),
	Doc: "Overwrite a DAX device that holds something other than a store.",
}, {
	Name: "pmem-flush", Default: "auto", value: choice(func(c *Config) *pmem.Flush { return &c.PmemFlush }, pmem.FlushNames()...),
	Doc: "How stores leave the CPU's caches. auto is the best that the CPU has.",
}, {
	Name: "pmem-model", Default: "none", value: choice(func(c *Config) *PmemProfile { return &c.PmemProfile }, "none", "optane"),
	Doc: "The media whose delays to add, where DRAM stands in for it. The next four settings override it, unless they are 0.",
}, {
	Name: "pmem-read-latency", Default: "0", value: nanoseconds(func(c *Config) *time.Duration { return &c.PmemModel.ReadLatency }),
	Doc: "The delay added to a random read.",
}, {
	Name: "pmem-write-latency", Default: "0", value: nanoseconds(func(c *Config) *time.Duration { return &c.PmemModel.WriteLatency }),
	Doc: "The delay added to a fence.",
}, {
	Name: "pmem-read-bandwidth", Default: "0", value: size(func(c *Config) *int64 { return &c.PmemModel.ReadBandwidth }, 0, math.MaxInt64),
	Doc: "How much the media reads in a second.",
}, {
	Name: "pmem-write-bandwidth", Default: "0", value: size(func(c *Config) *int64 { return &c.PmemModel.WriteBandwidth }, 0, math.MaxInt64),
	Doc: "How much the media writes in a second.",
}}

var limitSettings = []*Setting{{
	Name: "maxclients", Default: "10000", Live: true, value: integer(func(c *Config) *int { return &c.MaxClients }, 1, math.MaxUint32),
	Doc: "The most connections at once. It is lowered at start to fit the limit on open files.",
}, {
	Name: "timeout", Default: "0", Live: true, value: seconds(func(c *Config) *time.Duration { return &c.IdleTimeout }),
	Doc: "Close a client that has been idle this long, unless it is blocked or subscribed. 0 never does.",
}, {
	Name: "proto-max-bulk-len", Default: "512mb", Live: true, value: size(func(c *Config) *int { return &c.ProtoMaxBulkLen }, 1<<20, math.MaxInt64),
	Doc: "The longest argument, and the longest string.",
}, {
	Name: "client-query-buffer-limit", Default: "1gb", Live: true,
	value: size(func(c *Config) *int { return &c.QueryBufferLimit }, 1<<20, math.MaxInt64),
	Doc: "Close a client that makes the server hold more than this in requests not yet run, queued commands, " +
		"watched keys and subscriptions. Each argument counts about 40 bytes more than its length.",
}, {
	Name: "client-output-buffer-limit", Default: "normal 1gb 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60", Live: true, value: outputLimits,
	Doc: "Close a client whose unsent replies reach the hard limit, or stay at the soft one for that many seconds. 0 is no limit.",
}}

var scriptSettings = []*Setting{{
	Name: "busy-reply-threshold", Aliases: []string{"lua-time-limit"}, Default: "5000", Live: true,
	value: milliseconds(func(c *Config) *time.Duration { return &c.BusyThreshold }),
	Doc:   "How long a script runs before other clients are told BUSY, and can kill it. 0 is for ever.",
}, {
	Name: "script-max-memory", Default: "256mb", Live: true,
	value: size(func(c *Config) *int { return &c.ScriptMaxMemory }, 1<<20, 1<<40),
	Doc:   "What a script may hold at once, its reply included. Past that it is undone, and gets an error.",
}}

var otherSettings = []*Setting{{
	Name: "tracking-table-max-keys", Default: "1000000", Live: true,
	value: integer(func(c *Config) *int { return &c.TrackingMaxKeys }, 0, math.MaxInt64),
	Doc:   "How many keys CLIENT TRACKING remembers before it invalidates some, or 0 for no limit.",
}, {
	Name: "notify-keyspace-events", Live: true, value: keyspaceEvents,
	Doc: "Which keyspace notifications to publish, in Redis's letters.",
}, {
	Name: "hll-sparse-max-bytes", Default: "3000", Live: true,
	value: size(func(c *Config) *int { return &c.HLLSparseMaxBytes }, 0, math.MaxInt64),
	Doc:   "The size at which a HyperLogLog turns dense.",
}, {
	Name: "stream-node-max-entries", Default: "100", Live: true,
	value: integer(func(c *Config) *int { return &c.StreamNodeMaxEntries }, 0, math.MaxInt64),
	Doc:   "The step, in entries, by which XADD and XTRIM trim with ~.",
}, {
	Name: "dbfilename", Default: "dump.rdb", value: fileName(func(c *Config) *string { return &c.DumpFile }),
	Doc: "The file in dir that SAVE and BGSAVE write.",
}, {
	Name: "loglevel", Default: "notice", Live: true,
	value: enumeration(func(c *Config) *slog.Level { return &c.LogLevel },
		[]string{"debug", "verbose", "notice", "warning", "nothing"},
		[]slog.Level{slog.LevelDebug - 1, slog.LevelDebug, slog.LevelInfo, slog.LevelWarn, slog.LevelError + 1}),
	Doc: "How much to log.",
}, {
	Name: "logfile", value: filePath(func(c *Config) *string { return &c.LogFile }),
	Doc: "A file to append the log to, instead of standard error.",
}}
