package command

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"pmkv/internal/cluster"
	"pmkv/internal/script"
	"pmkv/internal/store"
	"pmkv/proto"
)

// A scriptHost runs the commands of one script, inside the script's job.
type scriptHost struct {
	*Context
	run      script.Run
	running  bool
	flags    script.Flags
	readOnly bool
	wrote    bool
	slot     cluster.Slot // of its keys, in a cluster
	hasSlot  bool
	began    instant // at the first poll, so that a short script reads no clock
}

// runScript gives body a run with the present call's keys and arguments.
func (c *Context) runScript(flags script.Flags, keys int, body func(*script.Run) error) error {
	switch mayWrite := flags&(script.NoWrites|script.Undeclared) == 0; {
	case mayWrite && c.command.has(ReadOnly):
		return Error("ERR Can not execute a script with write flag using *_ro command.")
	case c.inCluster() && flags&script.NoCluster != 0:
		return Error("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	case mayWrite && c.worker.restraints.writes != nil:
		return c.worker.restraints.writes
	case c.worker.restraints.data != nil && flags&script.AllowStale == 0:
		return c.worker.restraints.data
	case mayWrite && flags&script.AllowOOM == 0 && c.engine.store.Full():
		return store.ErrFull
	}
	h, db, reply, tx := &c.script, c.client.db, c.Reply, c.Tx
	h.Context, h.running, h.flags, h.wrote, h.began = c, true, flags, false, 0
	h.slot, h.hasSlot = c.route.slot, len(c.route.keys) > 0
	h.readOnly = flags&script.NoWrites != 0 || c.command.has(ReadOnly)
	h.run.Host, h.run.Keys, h.run.Args, h.run.Reply, h.run.MaxMemory = h, c.Args[3:3+keys], c.Args[3+keys:], reply, c.Config().ScriptMaxMemory
	if c.worker.isDetached() {
		c.engine.longScript.running.Store(&runningScript{command: c.command, args: c.command.redacted(c.Args)})
	}
	// Deferred, because the store may unwind the job.
	defer func() {
		h.running, h.run.Keys, h.run.Args, c.client.db, c.Reply = false, nil, nil, db, reply
		tx.Select(db)
		tx.SetGrows(c.job.scope.Grows)
	}()

	err := body(&h.run)
	if _, raised := errors.AsType[*script.Error](err); err != nil && !raised {
		tx.Abort(err) // no script could have prepared for being halted
	}
	return err
}

// Call implements [script.Host].
func (h *scriptHost) Call(args [][]byte, reply *proto.Writer) {
	h.Reply = reply
	command, full := lookup(args), h.engine.store.Full()
	if err := h.admitCall(command, args, full); err != nil {
		h.refuse(command, err)
		return
	}
	// As in Redis, a script that has begun to write may finish over maxmemory.
	h.Tx.SetGrows(command.has(DenyOOM) && !full)
	h.wrote = h.wrote || command.has(Write)
	h.call(command, args)
}

func (h *scriptHost) admitCall(command *Command, args [][]byte, full bool) error {
	switch {
	case command == nil:
		return Error("ERR Unknown Redis command called from script")
	case !command.acceptsCount(len(args)):
		return Error("ERR Wrong number of args calling Redis command from script")
	case command.has(NoScript):
		return Error("ERR This Redis command is not allowed from script")
	case h.readOnly && command.mayWrite():
		return Error("ERR Write commands are not allowed from read-only scripts.")
	case full && command.has(DenyOOM) && h.flags&script.Undeclared != 0 && !h.wrote:
		return store.ErrFull
	}
	if r := &h.worker.restraints; r.writes != nil {
		if err := r.on(command, nil); errors.Is(err, errMasterDown) {
			return Error("ERR Can not execute the command on a stale replica")
		} else if err != nil {
			return err
		}
	}
	if h.inCluster() {
		return h.routeScriptCall(command, args)
	}
	return nil
}

// Allows implements [script.Host].
func (h *scriptHost) Allows(args [][]byte) (bool, error) {
	command := lookup(args)
	if command == nil {
		return false, Error("ERR Invalid command passed to redis.acl_check_cmd()")
	}
	if !command.acceptsCount(len(args)) {
		return false, Error("ERR Wrong number of args for redis.acl_check_cmd()")
	}
	return h.mayCall(command, args), nil
}

// Log implements [script.Host].
func (h *scriptHost) Log(level slog.Level, message string) {
	h.engine.log.Log(context.Background(), level, "a script says", "message", message)
}

// Poll implements [script.Host].
func (h *scriptHost) Poll() error {
	if h.worker.isDetached() {
		return h.engine.pollLongScript()
	}
	if h.began == 0 {
		h.began = readClock()
	}
	if time.Duration(readClock()-h.began) > foregroundLimit(h.Config()) {
		return errLongScript
	}
	return nil
}

// A loader is the host of code that is being compiled or loaded, which calls no command.
type loader struct {
	scriptHost
	deadline time.Time // zero for none
}

func (c *Context) newLoader(limit time.Duration) *loader {
	l := &loader{Context: c}
	if limit > 0 {
		l.deadline = time.Now().Add(limit)
	}
	return l
}

// Poll implements [script.Host].
func (l *loader) Poll() error {
	if !l.deadline.IsZero() && time.Now().After(l.deadline) {
		return Error("ERR Error registering functions: ERR FUNCTION LOAD timeout")
	}
	return nil
}
