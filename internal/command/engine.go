package command

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pmkv/internal/acl"
	"pmkv/internal/backend"
	"pmkv/internal/cluster"
	"pmkv/internal/config"
	"pmkv/internal/pubsub"
	"pmkv/internal/replication"
	"pmkv/internal/store"
)

// ErrTooManyClients is returned by [Engine.Connect] at maxclients.
const ErrTooManyClients Error = "ERR max number of clients reached"

// Options are what an [Engine] needs of the server around it.
type Options struct {
	Store  *store.Store // opened with Config.Shards shards
	Config *config.Config
	Log    *slog.Logger
	// LogLevel is the level of Log, for CONFIG SET.
	LogLevel *slog.LevelVar
	// Shutdown asks the server to stop, and returns at once.
	Shutdown func()
	// Loops is needed only in a cluster.
	Loops Loops
	// Transport and Backend describe the server to INFO.
	Transport string
	Backend   func() []backend.Field
}

// An Engine is the state that all the clients of one server share.
type Engine struct {
	store     *store.Store
	log       *slog.Logger
	logLevel  *slog.LevelVar
	shutdown  func()
	transport string
	backend   func() []backend.Field
	workers   []*Worker
	runID     string
	started   time.Time

	background sync.WaitGroup
	// running is done once the engine is closing.
	running context.Context
	stop    context.CancelFunc

	node       *replication.Node
	linkWorker *Worker    // for what a primary sends, under [store.Store.Aside]
	member     Membership // nil outside a cluster, like the view
	view       atomic.Pointer[cluster.View]
	frozen     atomic.Pointer[cluster.Frozen]

	config       atomic.Pointer[config.Config] // replaced, never changed
	configMu     sync.Mutex                    // held while it is replaced
	reconfigured []*config.Setting             // by CONFIG SET; guarded by configMu

	users    *acl.Users
	refusals acl.Log

	scripts    scripts
	longScript longScript
	tracking   trackingTable
	monitors   monitors
	pause      pause
	slowlog    slowlog
	spikes     spikes
	saves      saves

	watches  watches
	blocking blocking
	broker   pubsub.Broker[*Client]
	rate     callRate
	// These are the store's counts at the last CONFIG RESETSTAT.
	expiredAtReset, evictedAtReset atomic.Int64

	clientsMu         sync.Mutex // guards the three below
	clients           map[int64]*Client
	lastClientID      int64
	accepted, refused int64
}

// NewEngine returns an engine with one worker for each of the store's shards.
func NewEngine(options Options) *Engine {
	var runID [20]byte
	_, _ = rand.Read(runID[:]) // it never fails
	e := &Engine{
		store: options.Store, log: options.Log, logLevel: options.LogLevel, shutdown: options.Shutdown,
		transport: options.Transport, backend: options.Backend,
		runID: hex.EncodeToString(runID[:]), started: time.Now(), clients: map[int64]*Client{},
	}
	e.config.Store(options.Config)
	e.users = acl.NewUsers(aclCatalog(), options.Config.Access.Password)
	for i := range options.Config.Shards {
		e.addWorker(e.store.Shard(i))
	}
	e.longScript.worker, e.linkWorker = e.addWorker(nil), e.addWorker(nil)
	e.running, e.stop = context.WithCancel(context.Background())
	e.node = replication.NewNode(e.store, nodeHost{e, options.Loops}, e.log)
	e.store.Observe(e.observe)
	return e
}

func (e *Engine) addWorker(shard *store.Shard) *Worker {
	w := &Worker{engine: e, shard: shard, config: e.Config()}
	w.context = Context{worker: w, engine: e}
	w.proxy = Context{worker: w, engine: e}
	w.stats.commands = make([]commandStats, len(table.all))
	w.stats.errors = map[string]int64{}
	w.stopwatch.skip = make([]int32, len(table.all))
	e.workers = append(e.workers, w)
	return w
}

// Stop has the work that runs beside the workers come to an end, and returns at once.
func (e *Engine) Stop() { e.stop() }

// Close ends the work that runs beside the workers, once they have stopped.
func (e *Engine) Close() {
	e.stop()
	e.node.Close()
	e.background.Wait()
}

func (e *Engine) closing() bool { return e.running.Err() != nil }

// Worker returns the worker of shard i.
func (e *Engine) Worker(i int) *Worker { return e.workers[i] }

// Config returns the settings in force. They are read-only.
func (e *Engine) Config() *config.Config { return e.config.Load() }

// Connect admits a client, which is then owned by the caller until Disconnect.
func (e *Engine) Connect(link Link, peer Peer) (*Client, error) {
	e.clientsMu.Lock()
	defer e.clientsMu.Unlock()
	if len(e.clients) >= e.Config().MaxClients {
		e.refused++
		return nil, ErrTooManyClients
	}
	e.accepted++
	e.lastClientID++
	client := &Client{id: e.lastClientID, peer: peer, link: link, connected: time.Now()}
	client.become(e.users.Initial())
	client.refreshStatus()
	e.clients[client.id] = client
	return client, nil
}

// Disconnect forgets a client whose connection is about to close.
func (e *Engine) Disconnect(client *Client) {
	if client.waiter != nil {
		client.waiter.end()
	}
	e.watches.forget(client)
	e.unsubscribeFromAll(client)
	e.stopTracking(client)
	e.monitors.set(client, false)
	e.pause.forget(client)
	e.longScript.waiting.forget(client)
	e.unlist(client)
}

// kill has another worker's client closed. From now on it is not listed, runs
// no further command and takes no element.
func (e *Engine) kill(client *Client) {
	client.post(0, func(box *mailbox) { box.killed = true })
	if blocked := client.lastStatus().waiter; blocked != nil {
		blocked.end()
	}
	e.unlist(client)
}

func (e *Engine) unlist(client *Client) {
	e.clientsMu.Lock()
	defer e.clientsMu.Unlock()
	delete(e.clients, client.id)
}

// clientByID returns nil if there is no such client.
func (e *Engine) clientByID(id int64) *Client {
	e.clientsMu.Lock()
	defer e.clientsMu.Unlock()
	return e.clients[id]
}

// allClients returns the clients, oldest first.
func (e *Engine) allClients() []*Client {
	e.clientsMu.Lock()
	clients := slices.Collect(maps.Values(e.clients))
	e.clientsMu.Unlock()
	slices.SortFunc(clients, func(a, b *Client) int { return cmp.Compare(a.id, b.id) })
	return clients
}
