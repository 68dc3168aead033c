package command

import "math/bits"

// This file holds the parts of replies that several families write.

func (c *Context) writePair(name, value string) {
	c.Reply.BulkString(name)
	c.Reply.BulkString(value)
}

func (c *Context) writeIntPair(name string, value int) {
	c.Reply.BulkString(name)
	c.Reply.Int(value)
}

func (c *Context) writeStrings(texts []string) {
	c.Reply.Array(len(texts))
	for _, text := range texts {
		c.Reply.BulkString(text)
	}
}

// writeFlagSet writes the names of the set bits, of those that have one.
func (c *Context) writeFlagSet(set uint, names []string) {
	set &= 1<<len(names) - 1
	c.Reply.Set(bits.OnesCount(set))
	for ; set != 0; set &= set - 1 {
		c.Reply.Status(names[bits.TrailingZeros(set)])
	}
}
