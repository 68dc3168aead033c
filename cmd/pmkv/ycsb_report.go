package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pmkv/ycsb"
)

func writeHTMLReport(path string, results ycsb.Results) error {
	var page bytes.Buffer
	if err := results.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o644)
}

func newYCSBReportCommand() *cobra.Command {
	var page string
	cmd := &cobra.Command{
		Use:     "report RESULTS.json...",
		Short:   "Put runs that were saved with --json side by side on one page",
		Example: "  pmkv ycsb report pmkv.json redis.json --report both.html",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			var all ycsb.Results
			for _, path := range paths {
				text, err := os.ReadFile(path)
				if err != nil {
					return err
				}
				var results ycsb.Results
				if err := json.Unmarshal(text, &results); err != nil {
					return fmt.Errorf("%s is not the output of pmkv ycsb --json: %w", path, err)
				}
				all = append(all, results...)
			}
			if err := writeHTMLReport(page, all); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "wrote", page)
			return nil
		},
	}
	cmd.Flags().StringVar(&page, "report", "ycsb.html", "the `file` to write")
	return cmd
}
