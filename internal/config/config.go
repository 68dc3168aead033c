// Package config holds pmkv's settings. One table feeds the flags, the
// configuration file, the PMKV_* variables, CONFIG and the reference page.
package config

import (
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"pmkv/internal/backend"
	"pmkv/internal/store"
	"pmkv/pmem"
)

// A Config is a value for every setting. The rows of [Settings] say what each
// field means. Once shared it is read-only: change a [Config.Clone].
type Config struct {
	Port           int
	Bind           []string
	UnixSocket     string
	UnixSocketPerm fs.FileMode
	ProtectedMode  bool
	TCPKeepAlive   time.Duration
	Transport      Transport

	Access                 Access
	MasterUser, MasterAuth string
	TLS                    TLS
	HTTP                   HTTP
	Replication            Replication
	Cluster                Cluster

	Dir            string
	Backend        backend.Kind
	Durability     store.Durability
	Capacity       int64
	MaxMemory      int64
	Eviction       store.Eviction
	ResetOnDamage  bool
	SegmentSize    int
	WriteUnit      int
	GarbagePercent int
	Index          Index
	OrderedKeys    bool
	Shards         int
	CPUs           []int

	PmemFormat  bool
	PmemFlush   pmem.Flush
	PmemProfile PmemProfile
	PmemModel   pmem.Model

	MaxClients       int
	IdleTimeout      time.Duration
	ProtoMaxBulkLen  int
	QueryBufferLimit int
	OutputLimits     [ClientClasses]OutputLimit

	Diagnostics
	BusyThreshold   time.Duration
	ScriptMaxMemory int
	TrackingMaxKeys int
	DumpFile        string

	KeyspaceEvents       Events
	HLLSparseMaxBytes    int
	StreamNodeMaxEntries int
	LogLevel             slog.Level
	LogFile              string

	// File is the configuration file that was read, if any.
	File string

	maxMemoryGiven bool              // by the user, as a number
	cacheBounded   bool              // the store has been told that its capacity follows maxmemory
	deviceSize     int64             // of a device that cannot grow, once the store is open
	ignored        map[string]string // what the ignored settings were set to
}

// Default returns the settings of a server that was given none.
func Default() *Config {
	c := &Config{}
	for _, s := range settings {
		if err := s.value.parse(c, s.Default); err != nil {
			panic("config: the default of " + s.Name + ": " + err.Error())
		}
	}
	c.ignored = map[string]string{}
	return c
}

// Clone returns a copy that may be changed.
func (c *Config) Clone() *Config {
	clone := *c
	clone.ignored = maps.Clone(c.ignored)
	return &clone
}

// Set changes the setting of the given name, in any letter case.
func (c *Config) Set(name, text string) error {
	s := Find(name)
	if s == nil {
		return fmt.Errorf("there is no setting %q", name)
	}
	if err := s.Set(c, text); err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return nil
}

// Ignored lists the settings that were given and have no effect.
func (c *Config) Ignored() []string { return slices.Sorted(maps.Keys(c.ignored)) }

// Resolve fills in the settings that follow from others, once all are given.
func (c *Config) Resolve() {
	switch {
	case c.Shards == 0 && len(c.CPUs) > 0:
		c.Shards = min(len(c.CPUs), maxShards)
	case c.Shards == 0:
		c.Shards = min(runtime.GOMAXPROCS(0), maxShards) // which follows the control group's quota
	}
}

// A Setting is one row of the table.
type Setting struct {
	Name    string
	Aliases []string
	Default string
	Doc     string
	// Live says that CONFIG SET may change it.
	Live bool
	// Secret says that nothing may record its value.
	Secret bool
	// Directive says that each use adds something, so there is no value to get.
	Directive bool

	topic topic
	value value
}

// Set parses text into the setting's place in c. After an error c is unchanged.
func (s *Setting) Set(c *Config, text string) error { return s.value.parse(c, text) }

// Get returns the setting's value in c, as Set would take it.
func (s *Setting) Get(c *Config) string { return s.value.format(c) }

// effective reports whether the setting does anything, rather than being there
// for the sake of configurations written for Redis.
func (s *Setting) effective() bool { return s.topic != ignoredTopic && s.topic != fixedTopic }

// Names returns the name and the aliases.
func (s *Setting) Names() []string { return append([]string{s.Name}, s.Aliases...) }

// Settings returns the table, which is read-only.
func Settings() []*Setting { return settings }

// Find returns the setting with a name or alias, in any letter case, or nil.
func Find(name string) *Setting {
	name = strings.ToLower(name)
	for _, s := range settings {
		if s.Name == name || slices.Contains(s.Aliases, name) {
			return s
		}
	}
	return nil
}
