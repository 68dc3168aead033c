package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pmkv/internal/cluster"
	"pmkv/internal/config"
)

var clusterDescriptions = []Command{{
	Name: "info", Arity: 2, Flags: Stale, Since: "3.0.0", Summary: "Sums the cluster up.",
	Difference: "The state is ok while this node holds its lease, even if some group is down.", Run: clusterInfo,
}, {
	Name: "slots", Arity: 2, Flags: Loading | Stale, Since: "3.0.0", Summary: "Lists each range of slots with its nodes.", Run: clusterSlots,
}, {
	Name: "shards", Arity: 2, Flags: Loading | Stale, Since: "7.0.0", Summary: "Lists each group with its slots.",
	Difference: "The offsets of other nodes are 0.", Run: clusterShards,
}, {
	Name: "nodes", Arity: 2, Flags: Stale, Since: "3.0.0", Summary: "Lists the nodes, a line each.",
	Difference: "There is no bus, so its port and the times of pings are 0.", Run: clusterNodes,
}, {
	Name: "replicas", Arity: 3, Flags: Admin | Stale, Since: "5.0.0", Syntax: "node-id", Summary: "Lists a primary's replicas.", Run: clusterReplicas,
}, {
	Name: "slaves", Arity: 3, Flags: Admin | Stale, Since: "3.0.0", Syntax: "node-id", Summary: "Is CLUSTER REPLICAS's old name.", Run: clusterReplicas,
}, {
	Name: "myid", Arity: 2, Flags: Stale, Since: "3.0.0", Summary: "Returns this node's id.",
	Run: func(c *Context) error {
		c.Reply.BulkString(string(c.worker.view.Self))
		return nil
	},
}, {
	Name: "myshardid", Arity: 2, Flags: Stale, Since: "7.2.0", Summary: "Returns the id of this node's group.",
	Run: func(c *Context) error {
		c.Reply.BulkString(cmp.Or(c.worker.view.Group, &cluster.Group{}).ID.String())
		return nil
	},
}}

// groups returns none before the cluster is formed.
func (c *Context) groups() []*cluster.Group {
	return cmp.Or(c.worker.view.Map, &cluster.Map{}).Groups
}

func clusterInfo(c *Context) error {
	view, r := c.worker.view, &report{}
	var assigned, failed, serving, members int
	for _, g := range c.groups() {
		slots := g.SlotCount()
		if assigned, serving, members = assigned+slots, serving+min(slots, 1), members+len(g.Members()); !view.IsAlive(g.Primary) {
			failed += slots
		}
	}
	r.text("cluster_state", map[bool]string{true: "ok", false: "fail"}[assigned > 0 && c.worker.leased])
	r.number("cluster_slots_assigned", assigned)
	r.number("cluster_slots_ok", assigned-failed)
	r.number("cluster_slots_pfail", 0)
	r.number("cluster_slots_fail", failed)
	r.number("cluster_known_nodes", max(members, 1))
	r.number("cluster_size", serving)
	r.number64("cluster_current_epoch", int64(cmp.Or(view.Map, &cluster.Map{}).Epoch))
	r.number64("cluster_my_epoch", int64(cmp.Or(view.Group, &cluster.Group{}).Epoch))
	c.Reply.Verbatim("txt", r.lines.String())
	return nil
}

func clusterSlots(c *Context) error {
	type row struct {
		cluster.Range
		nodes []cluster.NodeID
	}
	var rows []row
	view := c.worker.view
	for _, g := range c.groups() {
		for _, r := range g.Slots {
			rows = append(rows, row{r, append([]cluster.NodeID{g.Primary}, view.Living(g.InSync)...)})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.First, b.First) })
	c.Reply.Array(len(rows))
	for _, row := range rows {
		c.Reply.Array(2 + len(row.nodes))
		c.Reply.Int(int(row.First))
		c.Reply.Int(int(row.Last))
		for _, id := range row.nodes {
			host, port := splitAddress(view.Address(id))
			c.Reply.Array(4)
			c.Reply.BulkString(host)
			c.Reply.Int(port)
			c.Reply.BulkString(string(id))
			c.Reply.Map(0)
		}
	}
	return nil
}

func clusterShards(c *Context) error {
	c.Reply.Array(len(c.groups()))
	for _, g := range c.groups() {
		c.Reply.Map(2)
		c.Reply.BulkString("slots")
		c.Reply.Array(2 * len(g.Slots))
		for _, r := range g.Slots {
			c.Reply.Int(int(r.First))
			c.Reply.Int(int(r.Last))
		}
		c.Reply.BulkString("nodes")
		c.Reply.Array(len(g.Members()))
		for _, id := range g.Members() {
			c.describeShardNode(g, id)
		}
	}
	return nil
}

func (c *Context) describeShardNode(g *cluster.Group, id cluster.NodeID) {
	view, role, health, offset := c.worker.view, "master", "online", 0
	if id != g.Primary {
		if role = "replica"; !slices.Contains(g.InSync, id) {
			health = "loading"
		}
	}
	if !view.IsAlive(id) {
		health = "fail"
	}
	if id == view.Self {
		offset = int(c.engine.node.Position().Offset)
	}
	host, port := splitAddress(view.Address(id))
	c.Reply.Map(7)
	c.writePair("id", string(id))
	c.writeIntPair(portName(c.Config()), port)
	c.writePair("ip", host)
	c.writePair("endpoint", host)
	c.writePair("role", role)
	c.writeIntPair("replication-offset", offset)
	c.writePair("health", health)
}

func portName(settings *config.Config) string {
	if settings.TLS.Cluster {
		return "tls-port"
	}
	return "port"
}

func clusterNodes(c *Context) error {
	var text strings.Builder
	view := c.worker.view
	if view.Group == nil {
		address, _ := c.Config().NodeAddress() // the server would not have started
		fmt.Fprintf(&text, "%s %s@0 myself,master - 0 0 0 connected\n", view.Self, address)
	}
	for _, g := range c.groups() {
		for _, id := range g.Members() {
			text.WriteString(describeNode(view, g, id) + "\n")
		}
	}
	c.Reply.Verbatim("txt", text.String())
	return nil
}

func describeNode(view *cluster.View, g *cluster.Group, id cluster.NodeID) string {
	primary, link, alive := "-", "connected", view.IsAlive(id) || id == view.Self
	if id != g.Primary {
		primary = string(g.Primary)
	}
	if !alive {
		link = "disconnected"
	}
	flags := namesOfSet([]namedFlag{{"myself", id == view.Self}, {"master", id == g.Primary}, {"slave", id != g.Primary}, {"fail", !alive}})
	host, port := splitAddress(view.Address(id))
	line := fmt.Sprintf("%s %s:%d@0 %s %s 0 0 %d %s", id, host, port, strings.Join(flags, ","), primary, g.Epoch, link)
	if id != g.Primary {
		return line
	}
	words := []string{line}
	for _, r := range g.Slots {
		words = append(words, r.String())
	}
	for slot := range cluster.Slot(cluster.Slots) {
		switch move := view.Moving(slot); {
		case move == nil || id != view.Self:
		case move.From == g.ID:
			words = append(words, fmt.Sprintf("[%d->-%s]", slot, view.Map.Group(move.To).Primary))
		default:
			words = append(words, fmt.Sprintf("[%d-<-%s]", slot, view.Map.Group(move.From).Primary))
		}
	}
	return strings.Join(words, " ")
}

func clusterReplicas(c *Context) error {
	view, id := c.worker.view, cluster.NodeID(c.Args[2])
	g := cmp.Or(view.Map, &cluster.Map{}).GroupOf(id)
	switch {
	case g == nil:
		return errorf("ERR Unknown node %s", excerpt(c.Args[2], maxExcerpt))
	case g.Primary != id:
		return Error("ERR The specified node is not a master")
	}
	c.Reply.Array(len(g.Replicas))
	for _, replica := range g.Replicas {
		c.Reply.BulkString(describeNode(view, g, replica))
	}
	return nil
}
