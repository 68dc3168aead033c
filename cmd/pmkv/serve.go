package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"runtime/pprof"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"pmkv/internal/cluster/member"
	"pmkv/internal/command"
	"pmkv/internal/config"
	"pmkv/internal/server"
	"pmkv/internal/store"
	"pmkv/internal/version"
	"pmkv/internal/web"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pmkv [config-file]",
		Short: "A durable key-value server that speaks the Redis protocol",
		Long: "pmkv is a durable key-value server that speaks the Redis protocol. With no subcommand it serves.\n\n" +
			"Flags override PMKV_* variables, which override the configuration file.",
		Args: cobra.MaximumNArgs(1),
	}
	flags := config.AddFlags(cmd.Flags())
	completeSettings(cmd)
	cpuProfile := cmd.Flags().String("cpuprofile", "", "Write a CPU profile to this file.")
	cmd.Flags().Lookup("cpuprofile").Hidden = true

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := loadSettings(args, flags)
		if err != nil {
			return err
		}
		return withCPUProfile(*cpuProfile, func() error { return withLog(cmd.Context(), settings) })
	}
	return cmd
}

func loadSettings(files []string, flags *config.Flags) (*config.Config, error) {
	settings := config.Default()
	for _, file := range files {
		if err := settings.ReadFile(file); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%q is neither a subcommand nor a configuration file; see pmkv --help", file)
		} else if err != nil {
			return nil, err
		}
	}
	if err := errors.Join(settings.ReadEnvironment(os.LookupEnv), flags.ApplyTo(settings)); err != nil {
		return nil, err
	}
	settings.Resolve()
	return settings, nil
}

func withCPUProfile(path string, run func() error) error {
	if path == "" {
		return run()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = run()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}

func withLog(ctx context.Context, settings *config.Config) (err error) {
	output := os.Stderr
	if settings.LogFile != "" {
		if output, err = os.OpenFile(settings.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return err
		}
		defer output.Close()
	}
	level := new(slog.LevelVar)
	level.Set(settings.LogLevel)
	log := slog.New(slog.NewTextHandler(output, &slog.HandlerOptions{Level: level}))

	err = serve(ctx, server.Options{Config: settings, Log: log, LogLevel: level})
	if err != nil && output != os.Stderr { // main prints it there
		log.Error(err.Error())
	}
	return err
}

func serve(ctx context.Context, options server.Options) (err error) {
	settings, log, started := options.Config, options.Log, time.Now()
	if ignored := settings.Ignored(); len(ignored) > 0 {
		log.Info("ignoring settings that mean nothing to pmkv", "settings", strings.Join(ignored, " "))
	}
	if settings.Durability != store.Always {
		log.Warn("appendfsync is not always, so a crash can lose acknowledged writes")
	}

	if err := settings.CheckCluster(); err != nil {
		return err
	}
	foreign := settings.RedisData()
	if foreign != nil && settings.StoreIsNew() {
		return foreign
	}

	if err := settings.LoadTLS(); err != nil {
		return err
	}
	listeners, err := server.ListenHTTP(settings, log)
	if err != nil {
		return err
	}
	site := web.Start(listeners, settings.Clone(), log)
	defer site.Close()
	options.Lobby = server.OpenLobby(settings, log)
	defer options.Lobby.Close()
	storage, err := settings.OpenStore(log)
	if err != nil {
		return err
	}
	defer func() {
		site.Close()
		// A store that has failed says so again as it closes.
		if closing := storage.Close(); err == nil {
			err = closing
		}
		if err == nil {
			log.Info("stopped cleanly")
		}
	}()
	if foreign != nil && storage.Store.LiveBytes() == 0 {
		log.Warn(foreign.Error())
	}
	for _, note := range storage.Backend.Notes {
		log.Info(note)
	}

	// Until here a signal ends the process, which recovery is safe against.
	ctx, restoreSignals := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
	defer restoreSignals()
	options.Store, options.Backend = storage.Store, storage.Backend.Info
	if storage.Backend.Path != "" && storage.Backend.FixedSize == 0 {
		options.Folder = settings.Dir
	}
	options.Join = func(engine *command.Engine) (func(), error) {
		m, err := member.Start(engine, storage.Store, options.Folder, log)
		return func() { m.Close() }, err
	}
	s, err := server.Listen(options)
	if err != nil {
		return err
	}
	site.Attach(web.Backend{Engine: s.Engine(), Store: storage.Store, Dial: s.Dial})
	log.Info("ready to accept connections", "version", version.Pmkv(), "on", strings.Join(s.Addresses(), " "),
		"backend", storage.Backend.Kind, "shards", settings.Shards, "took", time.Since(started).Round(time.Millisecond))
	if err := announceReady(); err != nil {
		log.Warn("cannot tell systemd that the server is ready", "error", err)
	}
	return s.Serve(ctx)
}
