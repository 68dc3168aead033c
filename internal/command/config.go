package command

import (
	"slices"

	"pmkv/internal/config"
	"pmkv/internal/glob"
)

func init() {
	const admin = Admin | NoScript | Loading | Stale
	register(GroupServer, []Command{{
		Name: "config", Arity: -2, Since: "2.0.0", Summary: "Reads and changes settings.",
		Subcommands: []Command{{
			Name: "get", Arity: -3, Flags: admin, Since: "2.0.0", Syntax: "parameter [parameter ...]",
			Summary: "Returns the settings that match patterns.", Run: configGet,
		}, {
			Name: "set", Arity: -4, Flags: admin, Since: "2.0.0", Syntax: "parameter value [parameter value ...]",
			Summary: "Changes settings, all or none, until the server stops.", Secret: configSetSecret, Run: configSet,
		}, {
			Name: "rewrite", Arity: 2, Flags: admin, Since: "2.8.0",
			Summary:    "Saves what CONFIG SET has changed, and the users, in the configuration file.",
			Difference: "Flags and variables are not written to the file.", Run: configRewrite,
		}, {
			Name: "resetstat", Arity: 2, Flags: admin, Since: "2.0.0",
			Summary: "Sets the counters of INFO to zero.", Run: configResetStat,
		}},
	}})
}

func configGet(c *Context) error {
	mark, pairs := c.Reply.Len(), 0
	for _, setting := range config.Settings() {
		for _, name := range setting.Names() {
			i := 2 + slices.IndexFunc(c.Args[2:], func(pattern []byte) bool { return glob.MatchFold(pattern, name) })
			if i < 2 {
				continue
			}
			if c.Is(i, name) { // Redis echoes a whole name as it was typed
				name = string(c.Args[i])
			}
			c.writePair(name, setting.Get(c.Config()))
			pairs++
		}
	}
	c.Reply.InsertMap(mark, pairs)
	return nil
}

func configSet(c *Context) error {
	if len(c.Args)%2 != 0 {
		return errSyntax
	}
	failed := func(name []byte, reason string) error {
		return errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %s", name, reason)
	}
	var settings []*config.Setting
	for pair := range slices.Chunk(c.Args[2:], 2) {
		setting := config.Find(string(pair[0]))
		switch {
		case setting == nil:
			return errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", pair[0])
		case !setting.Live:
			return failed(pair[0], "can't set immutable config")
		case slices.Contains(settings, setting):
			return failed(pair[0], "duplicate parameter")
		}
		settings = append(settings, setting)
	}

	e := c.engine
	e.configMu.Lock()
	defer e.configMu.Unlock()
	next := e.Config().Clone()
	for i, setting := range settings {
		if err := setting.Set(next, string(c.Args[3+2*i])); err != nil {
			return failed(c.Args[2+2*i], err.Error())
		}
	}
	if i := slices.IndexFunc(settings, (*config.Setting).AffectsTLS); i >= 0 {
		if err := next.LoadTLS(); err != nil {
			return failed(c.Args[2+2*i], err.Error())
		}
	}
	if err := next.CheckCluster(); err != nil {
		return failed([]byte("appendfsync"), err.Error())
	}
	if err := next.ApplyTo(e.store); err != nil {
		return failed([]byte("capacity"), err.Error())
	}
	if slices.Contains(settings, config.Find("requirepass")) {
		e.users.SetDefaultPassword(next.Access.Password)
	}
	e.noteReconfigured(settings...)
	e.logLevel.Set(next.LogLevel)
	e.config.Store(next)
	c.worker.config = next
	c.worker.startTiming()
	c.Reply.OK()
	return nil
}

// noteReconfigured runs under configMu.
func (e *Engine) noteReconfigured(settings ...*config.Setting) {
	for _, setting := range settings {
		if !slices.Contains(e.reconfigured, setting) {
			e.reconfigured = append(e.reconfigured, setting)
		}
	}
}

func configRewrite(c *Context) error {
	e := c.engine
	e.configMu.Lock()
	defer e.configMu.Unlock()
	var users []string
	if access := e.Config().Access; access.File == "" && (len(access.Users) > 0 || !e.users.OnlyDefault(access.Password)) {
		users = e.users.Lines()
	}
	c.Reply.OK()
	return e.Config().Rewrite(e.reconfigured, users)
}

func configResetStat(c *Context) error {
	e := c.engine
	c.worker.stats.publish()
	for _, w := range e.workers {
		w.stats.reset()
		w.latencies.reset()
	}
	c.worker.startTiming()
	c.worker.stats.commands[c.command.id].calls.Add(1) // Redis counts a call after it
	e.refusals.ResetCounts()
	e.expiredAtReset.Store(e.store.Stats().ExpiredKeys)
	e.evictedAtReset.Store(e.store.Stats().EvictedKeys)
	e.clientsMu.Lock()
	defer e.clientsMu.Unlock()
	e.accepted, e.refused = 0, 0
	c.Reply.OK()
	return nil
}
