// Package command holds the table of commands and runs them against the store.
//
// Each family declares its commands in its own file, by calling register. That
// table drives dispatch, locking, COMMAND, HELP and the reference page. A
// [Handler] sees one call through a [Context]; a [Worker] runs the calls of a
// [Client] on one shard; the [Engine] holds what all the workers share.
package command

// A Handler runs a command whose arity is already checked, with its keys
// locked. It writes one reply, or returns an error, which replaces whatever it
// wrote. An error undoes no write, so a handler checks everything first.
//
// The store may undo a handler's writes and run it again, so its effects must
// all go through the Context.
type Handler func(*Context) error

// A Command is one row of the table.
type Command struct {
	Name  string // in lower case
	Arity int    // arguments, the name included; -n means at least n
	Flags Flags
	// Keys says which arguments are keys. A handler may touch no others,
	// unless it locks the whole store.
	Keys []KeySpec
	// LocksAllIf is LocksAll for the calls whose arguments need it.
	LocksAllIf func(args [][]byte) bool
	// Categories replaces the ACL category of the command's group. The ones
	// that follow from Flags are added to it.
	Categories Categories
	// Secret reports whether argument i is one that nothing may record.
	Secret func(args [][]byte, i int) bool

	Since string // the Redis version that introduced it
	// Syntax lists the arguments as Redis's manual does, with tokens in upper
	// case: "key <LEFT|RIGHT> [COUNT count] field value [field value ...]".
	Syntax     string
	Summary    string // one sentence
	Difference string // how it departs from Redis 7.2, if it does

	Run         Handler   // may be nil if there are Subcommands
	Subcommands []Command // their arity counts both names; HELP is added

	group       Group
	fullName    string // such as "client|list"
	id          int    // its place in table.all
	runsAsJob   bool   // it has keys, or locks everything
	quick       bool   // it is timed in runs
	standsAlone bool   // it has no subcommands, and is none
}

// FullName returns the name that errors and statistics use: "client|list".
func (c *Command) FullName() string { return c.fullName }

// Group returns the family that the command was registered in.
func (c *Command) Group() Group { return c.group }

func (c *Command) has(flags Flags) bool { return c.Flags&flags != 0 }

func (c *Command) acceptsCount(args int) bool {
	return args == c.Arity || c.Arity < 0 && args >= -c.Arity
}

// Flags describe a command.
type Flags uint32

// Redis's flags, in the order that COMMAND INFO lists them, and then pmkv's.
const (
	Write Flags = 1 << iota
	ReadOnly
	DenyOOM // may grow the store, so a full store refuses it
	Admin
	PubSub
	NoScript
	Blocking
	Loading
	Stale
	SkipMonitor
	SkipSlowlog
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	movableKeys // follows from Keys
	AllowBusy

	LocksAll        // gets a Tx on the whole store
	notQueued       // runs at once between MULTI and EXEC
	whileSubscribed // allowed while a RESP2 client is subscribed
	repliesByPush   // not silenced by CLIENT REPLY
	showsNoData     // locks the store, but needs no primary: it is about the server
	onlyInspects    // does not make its keys less likely to be evicted
)

var flagNames = []string{
	"write", "readonly", "denyoom", "admin", "pubsub", "noscript", "blocking", "loading", "stale",
	"skip_monitor", "skip_slowlog", "fast", "no_auth", "no_mandatory_keys", "no_async_loading",
	"no_multi", "movablekeys", "allow_busy",
}
