// Command pmkv is a durable key-value server that speaks the Redis protocol.
package main

import "os"

func main() {
	root := newServeCommand()
	root.SilenceUsage = true
	root.SetErrPrefix("pmkv:")
	root.AddCommand(
		newBenchCommand(),
		newCheckCommand(),
		newClusterCommand(),
		newExportCommand(),
		newImportCommand(),
		newVersionCommand(),
		newYCSBCommand(),
	)
	if root.Execute() != nil {
		os.Exit(1)
	}
}
