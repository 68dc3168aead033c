package command

import (
	"slices"
	"time"

	"pmkv/internal/version"
)

func init() {
	register(GroupServer, []Command{{
		Name: "time", Arity: 1, Flags: Loading | Stale | Fast, Since: "2.6.0",
		Summary: "Returns the server's clock.", Run: serverTime,
	}, {
		Name: "shutdown", Arity: -1, Flags: Admin | NoScript | Loading | Stale | NoMulti | AllowBusy, Since: "1.0.0",
		Syntax:     "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]",
		Summary:    "Makes every write durable and stops the server.",
		Difference: "The options change nothing: SAVE writes no snapshot, and NOSAVE loses nothing.", Run: shutdown,
	}, {
		Name: "lolwut", Arity: -1, Flags: ReadOnly | Fast, Since: "5.0.0", Syntax: "[VERSION version]",
		Summary: "Gives the server's version.", Difference: "Draws nothing.", Run: lolwut,
	}})
}

func serverTime(c *Context) error {
	now := time.Now()
	c.Reply.Array(2)
	c.Reply.BulkInt(now.Unix())
	c.Reply.BulkInt(int64(now.Nanosecond() / 1000))
	return nil
}

func shutdown(c *Context) error {
	given := map[string]bool{}
	for i := 1; i < len(c.Args); i++ {
		option := string(c.Option(i))
		if !slices.Contains([]string{"nosave", "save", "now", "force", "abort"}, option) {
			return errSyntax
		}
		given[option] = true
	}
	switch {
	case given["abort"] && len(given) > 1, given["nosave"] && given["save"]:
		return errSyntax
	case given["abort"]:
		return Error("ERR No shutdown in progress.")
	}
	// The only answer is that the connection closes, as the server stops.
	c.client.state = Blocked
	c.engine.shutdown()
	return nil
}

func lolwut(c *Context) error {
	if len(c.Args) >= 3 && c.Is(1, "version") {
		if _, err := c.Int(2); err != nil {
			return err
		}
	}
	c.Reply.Verbatim("txt", "pmkv "+version.Pmkv()+", answering as Redis ver. "+version.Redis+"\n")
	return nil
}
