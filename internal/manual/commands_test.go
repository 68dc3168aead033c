package manual

import (
	"slices"
	"strings"
	"testing"

	"pmkv/internal/command"
)

var sections = []struct {
	group command.Group
	title string
}{
	{command.GroupString, "Strings"},
	{command.GroupGeneric, "Keys"},
	{command.GroupHash, "Hashes"},
	{command.GroupList, "Lists"},
	{command.GroupSet, "Sets"},
	{command.GroupSortedSet, "Sorted sets"},
	{command.GroupStream, "Streams"},
	{command.GroupBitmap, "Bitmaps"},
	{command.GroupHyperLogLog, "HyperLogLog"},
	{command.GroupGeo, "Geo"},
	{command.GroupTransactions, "Transactions"},
	{command.GroupPubSub, "Pub/sub"},
	{command.GroupScripting, "Scripts and functions"},
	{command.GroupConnection, "Connections"},
	{command.GroupServer, "Server"},
	{command.GroupCluster, "Cluster"},
}

func TestCommandsPage(t *testing.T) {
	var commands []*command.Command
	for _, c := range command.All() {
		commands = append(commands, c)
		for i := range c.Subcommands {
			commands = append(commands, &c.Subcommands[i])
		}
	}
	inRedis := strings.Fields(read(t, "testdata/redis-commands.txt")) // COMMAND LIST of Redis 7.2
	checkPage(t, "commands.md", differences(commands)+missing(commands, inRedis)+listing(commands))
}

// spoken returns a full name, such as "client|list", as it is typed.
func spoken(fullName string) string { return strings.ToUpper(strings.ReplaceAll(fullName, "|", " ")) }

// differences has one row for the commands that differ in the same way.
func differences(commands []*command.Command) string {
	var order []string
	names := map[string][]string{}
	for _, c := range commands {
		if c.Difference != "" {
			if names[c.Difference] == nil {
				order = append(order, c.Difference)
			}
			names[c.Difference] = append(names[c.Difference], spoken(c.FullName()))
		}
	}
	var page strings.Builder
	page.WriteString("\n## Differences in single commands\n\n" + header("Command", "Difference"))
	for _, difference := range order {
		page.WriteString(row(strings.Join(names[difference], ", "), difference))
	}
	return page.String()
}

func missing(commands []*command.Command, inRedis []string) string {
	has := func(fullName string) bool {
		return slices.ContainsFunc(commands, func(c *command.Command) bool { return c.FullName() == fullName })
	}
	var names []string
	for _, name := range inRedis {
		// A missing container stands for its subcommands.
		if container, _, isSub := strings.Cut(name, "|"); !has(name) && (!isSub || has(container+"|help")) {
			names = append(names, spoken(name))
		}
	}
	slices.Sort(names)
	return "\n## Commands that pmkv lacks\n\nEach is refused as an unknown command. They serve the append-only file, the testing of Redis itself, " +
		"or the managing of a cluster by hand, which here is [`pmkv cluster`](cluster.md)'s job.\n\n" + strings.Join(names, ", ") + ".\n"
}

func listing(commands []*command.Command) string {
	var page strings.Builder
	for _, section := range sections {
		heading := "\n## " + section.title + "\n\n" + header("Command", "What it does")
		for _, c := range commands {
			if c.Group() == section.group && c.Run != nil && c.Name != "help" {
				page.WriteString(heading + row("`"+strings.TrimSpace(spoken(c.FullName())+" "+c.Syntax)+"`", c.Summary))
				heading = ""
			}
		}
	}
	return page.String()
}
