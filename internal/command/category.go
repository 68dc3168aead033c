package command

// Categories is a set of ACL categories.
type Categories uint32

// The ACL categories, in Redis's order.
const (
	CategoryKeyspace Categories = 1 << iota
	CategoryRead
	CategoryWrite
	CategorySet
	CategorySortedSet
	CategoryList
	CategoryHash
	CategoryString
	CategoryBitmap
	CategoryHyperLogLog
	CategoryGeo
	CategoryStream
	CategoryPubSub
	CategoryAdmin
	CategoryFast
	CategorySlow
	CategoryBlocking
	CategoryDangerous
	CategoryConnection
	CategoryTransaction
	CategoryScripting
)

var categoryNames = []string{
	"@keyspace", "@read", "@write", "@set", "@sortedset", "@list", "@hash", "@string", "@bitmap",
	"@hyperloglog", "@geo", "@stream", "@pubsub", "@admin", "@fast", "@slow", "@blocking",
	"@dangerous", "@connection", "@transaction", "@scripting",
}

// A Group is a family of commands, named as in COMMAND DOCS.
type Group string

// The groups.
const (
	GroupGeneric      Group = "generic"
	GroupString       Group = "string"
	GroupList         Group = "list"
	GroupSet          Group = "set"
	GroupSortedSet    Group = "sorted-set"
	GroupHash         Group = "hash"
	GroupBitmap       Group = "bitmap"
	GroupHyperLogLog  Group = "hyperloglog"
	GroupGeo          Group = "geo"
	GroupStream       Group = "stream"
	GroupPubSub       Group = "pubsub"
	GroupTransactions Group = "transactions"
	GroupScripting    Group = "scripting"
	GroupConnection   Group = "connection"
	GroupServer       Group = "server"
	GroupCluster      Group = "cluster"
)

var groupCategories = map[Group]Categories{
	GroupGeneric: CategoryKeyspace, GroupString: CategoryString, GroupList: CategoryList,
	GroupSet: CategorySet, GroupSortedSet: CategorySortedSet, GroupHash: CategoryHash,
	GroupBitmap: CategoryBitmap, GroupHyperLogLog: CategoryHyperLogLog, GroupGeo: CategoryGeo,
	GroupStream: CategoryStream, GroupTransactions: CategoryTransaction,
	GroupScripting: CategoryScripting, GroupConnection: CategoryConnection,
}

// impliedCategories completes a command's categories by Redis's rules.
func (c *Command) impliedCategories() Categories {
	categories := c.Categories
	if categories == 0 {
		categories = groupCategories[c.group]
	}
	for flag, implied := range map[Flags]Categories{
		Write: CategoryWrite, Admin: CategoryAdmin | CategoryDangerous, PubSub: CategoryPubSub,
		Fast: CategoryFast, Blocking: CategoryBlocking,
	} {
		if c.has(flag) {
			categories |= implied
		}
	}
	if c.has(ReadOnly) && c.group != GroupScripting {
		categories |= CategoryRead
	}
	if !c.has(Fast) {
		categories |= CategorySlow
	}
	return categories
}
