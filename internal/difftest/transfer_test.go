package difftest

var _ = register(family{
	name:   "transfers",
	create: "SET <key> <value>",
	forms: []form{
		{syntax: "DUMP <key>", run: restoreEachOthers, weight: 8, intact: true},
		{syntax: "RESTORE <key> (0|-1|junk) junk [REPLACE] [ABSTTL] [IDLETIME (1|-1)] [FREQ (1|256)]", intact: true},
		// The key is absent, so nothing is dialled.
		{syntax: "MIGRATE 127.0.0.1 1 absent (0|junk) (10|junk) [COPY] [REPLACE] [AUTH word] [KEYS absent]", intact: true},
		{syntax: "(SAVE|DEBUG|BGSAVE junk|SYNC junk|REPLCONF (capa eof|junk|junk 1)|CONFIG REWRITE)", intact: true},
		{syntax: "(LASTSAVE|ROLE)", same: sameKind, intact: true},
		{syntax: "CLUSTER (INFO|SLOTS|SHARDS|NODES|MYID|MYSHARDID|FAILOVER|HELP|RESET|(REPLICAS|SLAVES|KEYSLOT|COUNTKEYSINSLOT|FORGET) 1|(GETKEYSINSLOT|MEET) 1 1)", intact: true},
		{syntax: "((REPLICAOF|SLAVEOF) (NO ONE|127.0.0.1 (junk|-1))|FAILOVER [ABORT|junk|TIMEOUT (0|1)|TO 127.0.0.1 1]|PSYNC)", intact: true},
		{syntax: "(READONLY|READWRITE|ASKING|WAIT (0|1|junk) (1|-1)|WAITAOF (2|junk) 0 0)", intact: true},
	},
})

// restoreEachOthers replaces a key on each server by the other's dump of it.
func restoreEachOthers(p *pair, args []string) {
	ours, theirs := p.pmkv.do(args...), p.redis.do(args...)
	if p.compare(args, ours, theirs, sameKind); !theirs.Null {
		restore := []string{"RESTORE", args[1], "0"}
		p.compare(restore, p.pmkv.do(append(restore, string(theirs.Text), "REPLACE")...),
			p.redis.do(append(restore, string(ours.Text), "REPLACE")...), exactly)
	}
}
