package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"pmkv/internal/backend"
	"pmkv/internal/config"
	"pmkv/internal/store"
	"pmkv/internal/transfer"
)

// withStore gives a subcommand the flags that open a store, and opens it for run.
func withStore(cmd *cobra.Command, create bool, run func(s *store.Store, file string) error) *cobra.Command {
	flags := config.AddNamedFlags(cmd.Flags(), func(name string) bool {
		return name == "dir" || name == "maxmemory" || create && (name == "backend" || name == "capacity" || name == "segment-size")
	})
	cmd.Args = cobra.ExactArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := loadSettings(nil, flags)
		if err != nil {
			return err
		}
		isNew := settings.StoreIsNew()
		if isNew && !create {
			return fmt.Errorf("there is no store in %s; name its folder with --dir", settings.Dir)
		}
		if settings.Backend == backend.InMemory {
			return errors.New("the memory backend keeps nothing")
		}
		settings.Eviction, settings.ResetOnDamage = store.NoEviction, false
		storage, err := settings.OpenStore(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
		if err != nil {
			return err
		}
		if err = errors.Join(run(storage.Store, args[0]), storage.Close()); err != nil && isNew {
			err = errors.Join(err, os.Remove(filepath.Join(settings.Dir, backend.LogFile)))
		}
		return err
	}
	return cmd
}

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE.rdb",
		Short: "Load a dump of Redis or Valkey into a stopped store",
		Long: `Loads a dump of Redis 5 to 8 or Valkey into a stopped store, which it creates if need
be. A file that is damaged, or has data that pmkv cannot hold, changes nothing.`,
		Example: "  pmkv import /var/lib/redis/dump.rdb --dir /var/lib/pmkv",
	}
	replace := cmd.Flags().Bool("replace", false, "Replace all the data of a store that is not empty.")
	return withStore(cmd, true, func(s *store.Store, path string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		bar := progressbar.NewOptions64(info.Size(), progressbar.OptionSetWriter(cmp.Or(progressTerminal(), io.Discard)),
			progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(24))
		imported, err := transfer.Import(s, io.TeeReader(file, bar), *replace)
		if _ = bar.Clear(); errors.Is(err, transfer.ErrNotEmpty) {
			return fmt.Errorf("%w; --replace drops what it holds", err)
		} else if err != nil {
			return fmt.Errorf("%s: %w; nothing was imported", path, err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "imported %d keys and %d function libraries; %d keys had expired\n", imported.Keys, imported.Libraries, imported.Expired)
		if len(imported.Modules) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "passed over the settings of these modules: %q\n", imported.Modules)
		}
		return nil
	})
}

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "export FILE.rdb",
		Short:   "Write a stopped store as a dump that Redis 7.2 loads",
		Long:    "Writes a stopped store as a dump that Redis 7.2 loads. For a running server, use BGSAVE or redis-cli --rdb.",
		Example: "  pmkv export dump.rdb --dir /var/lib/pmkv",
	}
	return withStore(cmd, false, func(s *store.Store, path string) error {
		if err := s.Warm(); err != nil {
			return err
		}
		snapshot, keys := s.Snapshot(nil), 0
		defer snapshot.Close()
		err := transfer.WriteFile(path, func(file *os.File) (err error) {
			keys, err = transfer.Export(file, snapshot)
			return err
		})
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "exported %d keys\n", keys)
		}
		return err
	})
}
