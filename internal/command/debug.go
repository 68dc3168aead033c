package command

func init() {
	register(GroupServer, []Command{{
		Name: "debug", Arity: -2, Flags: Admin | NoScript | Loading | Stale, Since: "1.0.0", Syntax: "subcommand [arg [arg ...]]",
		Summary: "Would inspect Redis's internals.", Difference: "Refused.",
		Run: func(*Context) error { return Error("ERR DEBUG command not allowed. pmkv has none.") },
	}})
}
