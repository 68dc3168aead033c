package config

import (
	"errors"
	"slices"
	"strings"
)

// fixedSettings are Redis's settings that it would be unsafe to ignore. Each
// takes only the value that describes what pmkv does.
var fixedSettings = []*Setting{
	fixed("maxmemory-clients", "0", "pmkv limits each client's memory, not their sum"),
	atStartOnly(fixed("databases", "16", "pmkv has 16 databases")),
	fixed("rename-command", "", "pmkv cannot rename commands; deny them with an ACL rule, such as -flushall"),
	secret(fixed("tls-key-file-pass", "", noEncryptedKeys)),
	secret(fixed("tls-client-key-file-pass", "", noEncryptedKeys)),
	fixed("enable-debug-command", "no", "pmkv has no DEBUG command"),
	fixed("enable-module-command", "no", noModules),
	fixed("loadmodule", "", noModules),
	fixed("enable-protected-configs", "no", "CONFIG SET cannot move pmkv's files"),
}

const (
	noEncryptedKeys = "pmkv reads only keys that are not encrypted; decrypt it with openssl pkey"
	noModules       = "pmkv has no modules"
)

func secret(s *Setting) *Setting {
	s.Secret = true
	return s
}

func atStartOnly(s *Setting) *Setting {
	s.Live = false
	return s
}

func fixed(name, only, reason string) *Setting {
	return &Setting{Name: name, Default: only, Doc: reason + ".", Live: true, value: value{
		takes: "value", list: true,
		parse: func(_ *Config, text string) error {
			if !strings.EqualFold(text, only) {
				return errors.New(reason) // without the text, which may be a secret
			}
			return nil
		},
		format: func(*Config) string { return only },
	}}
}

// ignoredDefaults are the settings that tune parts of Redis that pmkv does not
// have, with Redis's defaults. An old name follows a slash.
const ignoredDefaults = `
	activedefrag=no active-defrag-cycle-max=25 active-defrag-cycle-min=1 active-defrag-ignore-bytes=104857600
	active-defrag-max-scan-fields=1000 active-defrag-threshold-lower=10 active-defrag-threshold-upper=100
	active-expire-effort=1 activerehashing=yes always-show-logo=no
	aof-load-truncated=yes aof-rewrite-incremental-fsync=yes aof-timestamp-enabled=no aof-use-rdb-preamble=yes
	aof_rewrite_cpulist= appenddirname=appendonlydir appendfilename=appendonly.aof
	auto-aof-rewrite-min-size=67108864 auto-aof-rewrite-percentage=100 bgsave_cpulist= bio_cpulist=
	crash-log-enabled=yes crash-memcheck-enabled=yes
	daemonize=no disable-thp=yes dynamic-hz=yes
	hash-max-listpack-entries/hash-max-ziplist-entries=128 hash-max-listpack-value/hash-max-ziplist-value=64
	hz=10 ignore-warnings= io-threads=1 io-threads-do-reads=no jemalloc-bg-thread=yes
	lazyfree-lazy-eviction=no lazyfree-lazy-expire=no lazyfree-lazy-server-del=no lazyfree-lazy-user-del=no
	lazyfree-lazy-user-flush=no lfu-decay-time=1 lfu-log-factor=10
	list-compress-depth=0 list-max-listpack-size/list-max-ziplist-size=-2 locale-collate=
	maxmemory-eviction-tenacity=10 maxmemory-samples=5 no-appendfsync-on-rewrite=no
	oom-score-adj=no oom-score-adj-values= pidfile= proc-title-template=
	rdbchecksum=yes rdbcompression=yes rdb-del-sync-files=no rdb-save-incremental-fsync=yes
	repl-disable-tcp-nodelay=no repl-diskless-load=disabled
	repl-diskless-sync=yes repl-diskless-sync-delay=5 repl-diskless-sync-max-replicas=0
	repl-ping-replica-period/repl-ping-slave-period=10
	replica-lazy-flush/slave-lazy-flush=no replica-priority/slave-priority=100
	replica-read-only/slave-read-only=yes
	sanitize-dump-payload=no set-max-intset-entries=512 set-max-listpack-entries=128 set-max-listpack-value=64
	set-proc-title=yes shutdown-on-sigint=default shutdown-on-sigterm=default shutdown-timeout=10
	stop-writes-on-bgsave-error=yes
	stream-node-max-bytes=4096 supervised=no
	syslog-enabled=no syslog-facility=local0 syslog-ident=redis tcp-backlog=511
	tls-dh-params-file= tls-prefer-server-ciphers=no tls-session-cache-size=20480 tls-session-cache-timeout=300
	zset-max-listpack-entries/zset-max-ziplist-entries=128 zset-max-listpack-value/zset-max-ziplist-value=64`

func ignoredSettings() []*Setting {
	// Tools read these two to learn how data is kept, so they always tell the truth.
	rows := []*Setting{ignored([]string{"appendonly"}, "yes", false), ignored([]string{"save"}, "", false)}
	for row := range strings.FieldsSeq(ignoredDefaults) {
		names, initial, _ := strings.Cut(row, "=")
		rows = append(rows, ignored(strings.Split(names, "/"), initial, true))
	}
	return rows
}

var startOnly = []string{"daemonize", "supervised", "pidfile"}

func ignored(names []string, initial string, readsBack bool) *Setting {
	name := names[0]
	return &Setting{Name: name, Aliases: names[1:], Default: initial, Live: !slices.Contains(startOnly, name), value: value{
		takes: "value", list: true,
		parse: func(c *Config, text string) error {
			if c.ignored != nil { // it is nil while the defaults are set
				c.ignored[name] = text
			}
			return nil
		},
		format: func(c *Config) string {
			if text, given := c.ignored[name]; given && readsBack {
				return text
			}
			return initial
		},
	}}
}
