package main

// What pmkv does for the programs that start it.

import (
	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"pmkv/internal/config"
)

// announceReady tells systemd, if it is listening, that the server answers.
func announceReady() error {
	_, err := daemon.SdNotify(false, daemon.SdNotifyReady)
	return err
}

// completeSettings has shells offer the values of the settings that have only a few.
func completeSettings(cmd *cobra.Command) {
	for _, s := range config.Settings() {
		if choices := s.Choices(); choices != nil {
			// It fails only for a flag that is missing or has been through here.
			_ = cmd.RegisterFlagCompletionFunc(s.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
		}
	}
}
