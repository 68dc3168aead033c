package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"pmkv/bench/load"
)

const (
	longQuiet    = 110 * time.Millisecond // Redis decides on a rewrite every 100 ms
	briefQuiet   = 20 * time.Millisecond
	pollInterval = 5 * time.Millisecond
	patience     = 10 * time.Minute // for a server to start, stop or settle
)

// A Process is a server that this package started, in a process group of its own.
type Process struct {
	Server load.Server // its plain TCP port

	name      string
	side      Side
	cpus      []int
	front     load.Server // where the measured load goes
	flags     []string    // that give it its addresses and folder
	dir       string
	socketDir string   // if it has a Unix socket
	replica   *Process // if it has one, whose work counts as its own

	pid    int // zero while none runs
	exited chan struct{}
	status error // set before exited is closed
}

// Start runs a server on loopback in a new folder, and waits until it answers.
func Start(ctx context.Context, side Side, where Placement, transport Transport) (*Process, error) {
	p, err := newProcess(side, where, transport)
	if err != nil {
		return nil, err
	}
	if err := p.launch(ctx); err != nil {
		return nil, errors.Join(p.Blame(err), p.Remove())
	}
	return p, nil
}

func newProcess(side Side, where Placement, transport Transport) (*Process, error) {
	parent, err := filepath.Abs(where.Dir) // Redis changes its working folder
	if err != nil {
		return nil, err
	}
	p := &Process{name: side.Program, side: side, cpus: where.ServerCPUs}
	if p.dir, err = os.MkdirTemp(parent, "pmkv-compare-"); err != nil {
		return nil, err
	}
	if err := errors.Join(os.Mkdir(p.DataDir(), 0o700), p.chooseAddresses(transport)); err != nil {
		return nil, errors.Join(err, p.Remove())
	}
	return p, nil
}

// DataDir is the server's --dir.
func (p *Process) DataDir() string { return filepath.Join(p.dir, "data") }

func (p *Process) logPath() string { return filepath.Join(p.dir, "output.log") }

func (p *Process) isPmkv() bool { return strings.HasPrefix(p.name, "pmkv ") }

// spawn starts the server's program on the server's CPUs.
func (p *Process) spawn(ctx context.Context, output io.Writer, args []string) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, p.side.Program, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = output, output, childAttributes()
	// Settings in the environment would change pmkv without showing in the report.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PMKV_") })
	// A child inherits its parent's CPUs, and so sizes itself for them from the start.
	unpin, err := Pin(p.cpus)
	if err != nil {
		return nil, err
	}
	return cmd, errors.Join(cmd.Start(), unpin())
}

// Subcommand runs the server's program to its end, and returns its output and its CPU time.
func (p *Process) Subcommand(ctx context.Context, args ...string) (string, time.Duration, error) {
	var output strings.Builder
	cmd, err := p.spawn(ctx, &output, args)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return output.String(), 0, fmt.Errorf("%s: %w\n  %s", args[0], err, lastLines(output.String()))
	}
	return output.String(), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// launch starts the server on whatever its folder holds, and waits until it answers.
func (p *Process) launch(ctx context.Context) error {
	output, err := os.Create(p.logPath())
	if err != nil {
		return err
	}
	defer output.Close()
	// These flags come last, so that no other can aim the server at someone's data.
	cmd, err := p.spawn(context.WithoutCancel(ctx), output, slices.Concat(p.side.Flags, p.flags, []string{"--dir", p.DataDir()}))
	if err != nil {
		return err
	}
	p.pid, p.exited = cmd.Process.Pid, make(chan struct{})
	go func() {
		p.status = cmd.Wait()
		close(p.exited)
	}()
	return p.awaitReady(ctx)
}

func (p *Process) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		info, err := p.Server.Info(ctx)
		if err == nil && info["loading"] != "1" {
			p.name = info.Product()
			return nil
		}
		if pauseErr := p.pause(ctx, pollInterval); pauseErr != nil {
			return fmt.Errorf("starting: %w", pauseErr)
		}
	}
}

func (p *Process) pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.exited:
		return errors.New("the server exited")
	case <-time.After(d):
		return nil
	}
}

// settle waits until the server has no child, and has used next to no CPU for
// a window of time. With no window it does not wait. It returns the CPU time so far.
func (p *Process) settle(ctx context.Context, window time.Duration) (time.Duration, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("still busy after %v without requests", patience))
	defer cancel()
	var previous time.Duration
	for {
		var cpu time.Duration
		var children float64
		for server := p; server != nil; server = server.replica {
			info, err := server.Server.Info(ctx)
			if err != nil {
				return 0, err
			}
			cpu += info.CPU()
			children += info.Number("aof_rewrite_in_progress") + info.Number("aof_rewrite_scheduled") + info.Number("rdb_bgsave_in_progress")
		}
		if window == 0 || previous != 0 && children == 0 && cpu-previous < window/10 {
			return cpu, nil
		}
		previous = cpu
		if err := p.pause(ctx, window); err != nil {
			return 0, err
		}
	}
}

// signal reaches the server and its children.
func (p *Process) signal(signal syscall.Signal) error {
	if p.pid == 0 { // which would name this process's own group
		return syscall.ESRCH
	}
	return syscall.Kill(-p.pid, signal)
}

// suspend stops a settled server, so that no timer of its own, such as Redis's
// for snapshots, starts work during another's turn.
func (p *Process) suspend() error {
	if p.replica != nil && p.isPmkv() {
		return nil // it has its lease to keep
	}
	return p.signalPair(syscall.SIGSTOP)
}

func (p *Process) resume() error { return p.signalPair(syscall.SIGCONT) }

func (p *Process) signalPair(signal syscall.Signal) (err error) {
	for server := p; server != nil; server = server.replica {
		err = errors.Join(err, server.signal(signal))
	}
	return err
}

// Blame adds the server's name and last words to an error.
func (p *Process) Blame(err error) error {
	output, _ := os.ReadFile(p.logPath())
	if len(output) == 0 || errors.Is(err, context.Canceled) {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	return fmt.Errorf("%s: %w\nits output ends:\n  %s", p.name, err, lastLines(string(output)))
}

func lastLines(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-6):], "\n  ")
}

// Stop asks the server to exit, and waits until it has done so cleanly.
func (p *Process) Stop(ctx context.Context) error {
	if err := errors.Join(p.signal(syscall.SIGTERM), p.resume()); err != nil && !errors.Is(err, syscall.ESRCH) {
		return err
	}
	select {
	case <-p.exited:
		p.pid = 0
		return p.status
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(patience):
		return fmt.Errorf("still running %v after SIGTERM", patience)
	}
}

// kill ends the server and its children at once.
func (p *Process) kill() {
	if p.pid != 0 {
		_ = p.signal(syscall.SIGKILL) // fails only if they are gone
		<-p.exited
		p.pid = 0
	}
}

// Remove kills the server if it still runs, and deletes its folder.
func (p *Process) Remove() (err error) {
	if p.kill(); p.replica != nil {
		err = p.replica.Remove()
	}
	return errors.Join(err, os.RemoveAll(p.dir), os.RemoveAll(p.socketDir))
}
