package command

func init() {
	const admin, noModules = Admin | NoScript | NoAsyncLoading, "Refused: modules are C code for Redis's internals."
	register(GroupServer, []Command{{
		Name: "module", Arity: -2, Since: "4.0.0", Summary: "Says that there are no modules.",
		Subcommands: []Command{{
			Name: "list", Arity: 2, Flags: Admin | NoScript, Since: "4.0.0", Summary: "Lists the modules: none.", Run: moduleList,
		}, {
			Name: "load", Arity: -3, Flags: admin, Since: "4.0.0", Syntax: "path [arg [arg ...]]",
			Summary: "Would load a module.", Difference: noModules, Run: refuseModule,
		}, {
			Name: "loadex", Arity: -3, Flags: admin, Since: "7.0.0", Syntax: "path [arg [arg ...]]",
			Summary: "Would load a module with settings.", Difference: noModules, Run: refuseModule,
		}, {
			Name: "unload", Arity: 3, Flags: admin, Since: "4.0.0", Syntax: "name",
			Summary: "Would unload a module.", Difference: noModules, Run: refuseModule,
		}},
	}})
}

func moduleList(c *Context) error {
	c.Reply.Array(0)
	return nil
}

func refuseModule(*Context) error { return Error("ERR pmkv cannot load modules") }
