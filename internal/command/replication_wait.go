package command

import (
	"context"
	"time"

	"pmkv/internal/store"
	"pmkv/proto"
)

func init() {
	register(GroupGeneric, []Command{{
		Name: "wait", Arity: 3, Categories: CategoryConnection, Since: "3.0.0", Syntax: "numreplicas timeout",
		Summary:    "Waits until replicas have the writes so far.",
		Difference: "Waits for every client's writes so far, and until they are durable on the replicas.", Run: waitForReplicas,
	}, {
		Name: "waitaof", Arity: 4, Flags: NoScript, Categories: CategoryConnection, Since: "7.2.0", Syntax: "numlocal numreplicas timeout",
		Summary: "Waits until every write so far is durable, here and on replicas, whatever `appendfsync` says.", Run: waitUntilDurable,
	}})
}

func waitForReplicas(c *Context) error {
	if following, _ := c.engine.node.Following(); following {
		return Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is " +
			"configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	replicas, err := c.Int(1)
	if err != nil {
		return err
	}
	return c.awaitReplicas(replicas, (*proto.Writer).Int)
}

func waitUntilDurable(c *Context) error {
	if _, err := c.IntBetween(1, 0, 1); err != nil {
		return err
	}
	replicas, err := c.Count(2)
	if err != nil {
		return err
	}
	if following, _ := c.engine.node.Following(); following {
		return Error("ERR WAITAOF cannot be used with replica instances. " +
			"Please also note that writes to replicas are just local and are not propagated.")
	}
	c.client.Receipt = max(c.client.Receipt, c.engine.store.Latest())
	return c.awaitReplicas(replicas, func(reply *proto.Writer, count int) {
		reply.Array(2)
		reply.Int(1)
		reply.Int(count)
	})
}

// awaitReplicas waits for no longer than the timeout in the last argument.
func (c *Context) awaitReplicas(wanted int, answer func(reply *proto.Writer, count int)) error {
	timeout, err := c.TimeoutMillis(len(c.Args) - 1)
	if err != nil {
		return err
	}
	node := c.engine.node
	if count := node.CountLevel(); count >= wanted || !c.CanBlock() {
		answer(c.Reply, count)
		return nil
	}
	ctx, cancel := context.WithCancel(c.engine.running)
	err = c.Block(store.None, nil, 0)
	w := c.client.waiter
	w.whenOver(cancel)
	c.engine.background.Go(func() {
		if timeout > 0 {
			defer time.AfterFunc(timeout, cancel).Stop()
		}
		count := node.AwaitReplicas(ctx, wanted)
		w.interrupt(func(reply *proto.Writer) { answer(reply, count) })
	})
	return err
}
