// Package server connects sockets to commands.
//
// Each shard has one event loop, which reads its connections' requests, runs
// them, commits once for all of them and sends the replies. A connection's code
// sees only a non-blocking socket, so it is the same under epoll and over a
// [net.Conn].
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"time"

	"pmkv/internal/backend"
	"pmkv/internal/command"
	"pmkv/internal/config"
	"pmkv/internal/host"
	"pmkv/internal/store"
)

// Options are the parts that a server is made of.
type Options struct {
	Config *config.Config // resolved, and with its TLS files loaded
	Store  *store.Store   // opened with Config, and closed by the caller
	// Backend describes the store's device to INFO.
	Backend  func() []backend.Field
	Log      *slog.Logger
	LogLevel *slog.LevelVar
	Lobby    *Lobby // may be nil
	// Folder is where the backlog of replication lies, or empty if the store has none.
	Folder string
	// Join makes the server a node of its cluster, and returns what undoes that.
	// It is needed only if the settings name one.
	Join func(*command.Engine) (leave func(), err error)
}

// A Server serves one store.
type Server struct {
	store     *store.Store
	engine    *command.Engine
	log       *slog.Logger
	listeners []net.Listener
	loops     []*loop

	commitWanted chan struct{} // calls the committer
	idle         chan struct{} // closed once no loop will run again
	leave        func()

	// stopping is done once the server is to stop. Its cause is the failure,
	// or context.Canceled if there was none.
	stopping context.Context
	stop     context.CancelCauseFunc
}

// Listen opens the server's sockets. The caller must go on to [Server.Serve].
func Listen(options Options) (*Server, error) {
	s := &Server{store: options.Store, log: options.Log, commitWanted: make(chan struct{}, 1), idle: make(chan struct{}), leave: func() {}}
	s.stopping, s.stop = context.WithCancelCause(context.Background())
	settings := s.fitOpenFileLimit(options.Config)
	transport := transportFor(settings.Transport)
	s.engine = command.NewEngine(command.Options{
		Store: s.store, Config: settings, Log: s.log, LogLevel: options.LogLevel,
		Shutdown: func() { s.stop(nil) }, Loops: s, Transport: transport.name, Backend: options.Backend,
	})
	if err := s.engine.LoadUsers(); err != nil {
		return nil, err
	}
	for i := range settings.Shards {
		poller, err := transport.newPoller()
		if err != nil {
			s.release()
			return nil, err
		}
		s.loops = append(s.loops, newLoop(s, s.engine.Worker(i), poller))
	}
	var guests []*guest
	if s.listeners, guests = options.Lobby.empty(); s.listeners == nil {
		var err error
		if s.listeners, err = listen(settings, s.log); err != nil {
			s.release()
			return nil, err
		}
	}
	for _, g := range guests {
		s.admit(g.conn, g.input, false)
	}
	// Only now that it has its address may it take an earlier process's place.
	err := s.engine.Replication().Start(options.Folder)
	if err == nil && settings.Cluster.Enabled() {
		s.leave, err = options.Join(s.engine)
	}
	if err != nil {
		s.engine.Close()
		s.release()
		return nil, err
	}
	return s, nil
}

// fitOpenFileLimit lowers maxclients so that a client too many is told so,
// instead of waiting for an accept that keeps failing.
func (s *Server) fitOpenFileLimit(settings *config.Config) *config.Config {
	ownFiles := 32 + 4*settings.Shards
	if room := max(host.OpenFileLimit()-ownFiles, 1); settings.MaxClients > room {
		s.log.Warn("lowering maxclients to fit the limit on open files; raise that with ulimit -n", "maxclients", room)
		settings = settings.Clone()
		settings.MaxClients = room
	}
	return settings
}

// Addresses returns where the server listens.
func (s *Server) Addresses() (addresses []string) {
	for _, listener := range s.listeners {
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// Serve serves until ctx is done, a client says SHUTDOWN or the store fails,
// and then closes every connection. It returns the failure, if there was one.
func (s *Server) Serve(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { s.stop(nil) })()
	context.AfterFunc(s.stopping, s.engine.Stop) // anything may be waiting for a long script

	// With a spare P, timers and accepts need not take one from a loop, and the
	// runtime leaves a loop its P during epoll_wait and the commit's system calls.
	if wanted := len(s.loops) + 1; runtime.GOMAXPROCS(0) < wanted {
		runtime.GOMAXPROCS(wanted)
	}

	var running sync.WaitGroup
	cpus := s.engine.Config().CPUs
	for i, l := range s.loops {
		running.Go(func() {
			if len(cpus) > 0 {
				s.failOn(host.Pin(cpus[i%len(cpus)]))
			}
			s.failOn(l.run())
		})
	}
	for _, listener := range s.listeners {
		running.Go(func() { s.accept(listener) })
	}
	running.Go(func() { s.failOn(s.runCommitter()) })
	running.Go(func() { host.TrimHeap(s.stopping) })
	s.failOn(s.tick(&running))

	closeListeners(s.listeners)
	for _, l := range s.loops {
		l.poller.wake()
	}
	running.Wait()
	close(s.idle)
	s.leave()
	s.engine.Close()
	s.release()
	if err := context.Cause(s.stopping); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

func (s *Server) failOn(err error) {
	if err != nil {
		s.stop(err)
	}
}

// storeFailure words an error after which the store cannot say what is durable.
func storeFailure(err error) error {
	return fmt.Errorf("stopped, so as to acknowledge nothing that is not durable: %w", err)
}

// tick drives the background work until the server stops.
func (s *Server) tick(running *sync.WaitGroup) error {
	// Grooming takes milliseconds, which background commits must not wait for.
	groom := make(chan struct{})
	defer close(groom)
	running.Go(func() {
		for range groom {
			if err := errors.Join(s.store.Groom(), s.engine.Replication().Tick()); err != nil {
				s.log.Warn("background work failed", "error", err)
			}
		}
	})

	const ticksPerSample = 4
	ticker := time.NewTicker(store.TickInterval)
	defer ticker.Stop()
	for ticks := 0; ; ticks++ {
		select {
		case <-s.stopping.Done():
			return nil
		case <-ticker.C:
		}
		if err := s.store.Tick(); err != nil {
			return storeFailure(err)
		}
		if s.store.Resting() {
			ticker.Reset(2 * store.TickInterval)
		} else {
			ticker.Reset(store.TickInterval)
		}
		select {
		case groom <- struct{}{}:
		default:
		}
		for _, l := range s.loops {
			if l.maintainIfAsleep() {
				break
			}
		}
		if ticks%ticksPerSample == 0 {
			s.engine.Sample()
		}
	}
}

// release closes everything, once no loop runs.
func (s *Server) release() {
	closeListeners(s.listeners)
	// A client on one loop may wake another, so the pollers go last.
	for _, l := range s.loops {
		l.closeConnections()
	}
	for _, l := range s.loops {
		l.poller.close()
	}
}
