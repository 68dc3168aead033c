package main

// What the commands that measure a server have in common.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"pmkv/bench/load"
	"pmkv/bench/plot"
)

// targetFlags name a running server.
type targetFlags struct {
	host, socket   string
	port           uint16
	user, password string
	timeout        time.Duration
}

func (f *targetFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.host, "host", "127.0.0.1", "the server's host")
	flags.Uint16Var(&f.port, "port", 6379, "the server's port")
	flags.StringVar(&f.socket, "unixsocket", "", "the server's Unix socket, instead of a host and port")
	flags.StringVar(&f.user, "user", "", "user name for AUTH")
	flags.StringVar(&f.password, "password", "", "password for AUTH")
	flags.DurationVar(&f.timeout, "timeout", load.DefaultTimeout, "give up when a reply takes this long")
}

func (f *targetFlags) server() load.Server {
	server := load.Server{Network: "unix", Address: f.socket, User: f.user, Password: f.password, Timeout: f.timeout}
	if f.socket == "" {
		server.Network, server.Address = "tcp", net.JoinHostPort(f.host, strconv.Itoa(int(f.port)))
	}
	return server
}

// interruptible gives a command a context that the first signal cancels, so
// that it can clean up. Another ends the process, but not within a second,
// as timeout(1) sends each signal twice.
func interruptible(run func(context.Context, *cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
		return run(ctx, cmd, args)
	}
}

// progressTerminal is where progress bars go. It is nil when they would end up in a file.
func progressTerminal() io.Writer {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		return os.Stderr
	}
	return nil
}

// onlyPmkvFlags accepts no arguments but those after --, which go to a server.
func onlyPmkvFlags(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return fmt.Errorf("unexpected argument %q: flags for pmkv go after --", args[0])
	}
	return nil
}

type textReport interface{ WriteText(io.Writer) error }

// saveReport writes a report whose text is Markdown to name.md and name.json in a folder.
func saveReport(dir, name string, report textReport) error {
	var text, data bytes.Buffer
	if err := errors.Join(printReport(&text, report, false), printReport(&data, report, true)); err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	return errors.Join(os.WriteFile(path+".md", text.Bytes(), 0o644), os.WriteFile(path+".json", data.Bytes(), 0o644))
}

func printReport(w io.Writer, report textReport, asJSON bool) error {
	if !asJSON {
		return report.WriteText(w)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// showChart prints a chart's figures, and saves it in a folder.
func showChart(w io.Writer, chart *plot.Table, dir, name string) error {
	err := errors.Join(chart.WriteText(w), chart.Save(dir, name))
	fmt.Fprintln(w)
	return err
}

func parseEach[T any](texts []string, parse func(string) (T, error)) ([]T, error) {
	values := make([]T, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = parse(text); err != nil {
			return nil, err
		}
	}
	return values, nil
}
