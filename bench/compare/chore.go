package compare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pmkv/bench/load"
)

// A Chore is work on all of a server's data. Each key counts as an operation.
type Chore string

// The chores.
const (
	// Snapshot is BGSAVE, on an idle server.
	Snapshot Chore = "snapshot"
	// Restart runs from kill -9 until the server answers.
	Restart Chore = "restart"
	// Export turns a stopped server's files into a dump. A peer must start, and SAVE.
	Export Chore = "export"
	// Import loads the server's own dump. A peer starts from it, and writes nothing.
	Import Chore = "import"
)

// The cost of a chore leaves out its preparation and its checks.
type cost struct{ elapsed, cpu time.Duration }

func (p *Process) doChore(ctx context.Context, chore Chore) (Sample, error) {
	keys, err := p.countKeys(ctx)
	if err != nil {
		return Sample{}, err
	}
	var spent cost
	switch chore {
	case Snapshot:
		spent, err = p.snapshot(ctx)
	case Restart:
		spent, err = p.restart(ctx, keys)
	case Export:
		spent, err = p.export(ctx, keys)
	case Import:
		spent, err = p.importDump(ctx, keys)
	default:
		err = fmt.Errorf("there is no chore %q", chore)
	}
	if err == nil {
		_, err = p.settle(ctx, longQuiet)
	}
	return Sample{Throughput: load.PerSecond(float64(keys), spent.elapsed), PerServerCPU: load.PerSecond(float64(keys), spent.cpu)}, err
}

func (p *Process) dumpPath() string { return filepath.Join(p.DataDir(), "dump.rdb") }

func (p *Process) countKeys(ctx context.Context) (int64, error) {
	reply, err := p.Server.Do(ctx, "DBSIZE")
	return reply.Int(), err
}

func (p *Process) snapshot(ctx context.Context) (cost, error) {
	before, err := p.Server.Info(ctx)
	if err != nil {
		return cost{}, err
	}
	began := time.Now()
	// SAVE would be simpler to time, but BGSAVE is what a server in use can afford.
	if _, err := p.Server.Do(ctx, "BGSAVE"); err != nil {
		return cost{}, err
	}
	for time.Since(began) < patience {
		info, err := p.Server.Info(ctx)
		switch {
		case err != nil:
			return cost{}, err
		case info.Number("rdb_bgsave_in_progress") > 0:
			if err := p.pause(ctx, pollInterval); err != nil {
				return cost{}, err
			}
		case info["rdb_last_bgsave_status"] != "ok":
			return cost{}, errors.New("BGSAVE failed")
		default:
			return cost{time.Since(began), info.CPU() - before.CPU()}, nil
		}
	}
	return cost{}, fmt.Errorf("BGSAVE took over %v", patience)
}

// restart starts the server afresh, has it run a command if there is one, and checks that it has its keys.
func (p *Process) restart(ctx context.Context, keys int64, command ...string) (cost, error) {
	p.kill()
	began := time.Now()
	err := p.launch(ctx)
	if err == nil && len(command) > 0 {
		slow := p.Server
		slow.Timeout = patience
		_, err = slow.Do(ctx, command...)
	}
	if err != nil {
		return cost{}, err
	}
	elapsed := time.Since(began)
	info, infoErr := p.Server.Info(ctx)
	found, err := p.countKeys(ctx)
	if err == nil && found != keys {
		err = fmt.Errorf("it started with %d of its %d keys", found, keys)
	}
	return cost{elapsed, info.CPU()}, errors.Join(infoErr, err)
}

func (p *Process) export(ctx context.Context, keys int64) (cost, error) {
	if !p.isPmkv() {
		return p.restart(ctx, keys, "SAVE")
	}
	p.kill()
	spent, err := p.transfer(ctx, keys, "export", p.dumpPath(), "--dir", p.DataDir())
	if err != nil {
		return cost{}, err
	}
	return spent, p.launch(ctx)
}

func (p *Process) importDump(ctx context.Context, keys int64) (_ cost, err error) {
	if _, err := os.Stat(p.dumpPath()); errors.Is(err, fs.ErrNotExist) {
		if _, err := p.snapshot(ctx); err != nil {
			return cost{}, err
		}
	}
	// With an append-only file, a peer would not read the dump.
	blank, err := newProcess(p.side.With("--appendonly", "no"), Placement{Dir: p.dir, ServerCPUs: p.cpus}, TCP)
	if err != nil {
		return cost{}, err
	}
	defer func() { err = errors.Join(err, blank.Remove()) }()
	if p.isPmkv() {
		return p.transfer(ctx, keys, "import", p.dumpPath(), "--dir", blank.DataDir())
	}
	if err := os.Link(p.dumpPath(), blank.dumpPath()); err != nil {
		return cost{}, err
	}
	return blank.restart(ctx, keys)
}

// transfer times pmkv's import or export.
func (p *Process) transfer(ctx context.Context, keys int64, args ...string) (cost, error) {
	began := time.Now()
	output, cpu, err := p.Subcommand(ctx, args...)
	if err == nil && !strings.Contains(output, fmt.Sprintf("ported %d keys", keys)) {
		err = fmt.Errorf("%s of %d keys printed %q", args[0], keys, output)
	}
	return cost{time.Since(began), cpu}, err
}
