package command

import (
	"errors"
	"slices"

	"pmkv/internal/store"
	"pmkv/internal/stream"
)

// A referenceRule is how Redis 8 treats an entry to delete that groups still refer to.
type referenceRule uint8

const (
	keepReferences referenceRule = iota // as Redis 7.2 does
	deleteReferences
	spareReferenced
)

var referenceRules = map[string]referenceRule{"keepref": keepReferences, "delref": deleteReferences, "acked": spareReferenced}

// release reports whether an entry may be deleted, and readies the groups for that.
func (rule referenceRule) release(groups []stream.Group, id stream.ID) bool {
	for i := range groups {
		switch group := &groups[i]; rule {
		case deleteReferences:
			group.Acknowledge(id)
		case spareReferenced:
			if _, pending := group.Pending(id); pending || group.LastDelivered.Before(id) {
				return false
			}
		}
	}
	return true
}

func groupsOf(s stream.Stream) (groups []stream.Group) {
	s.EachGroup(func(group stream.Group) { groups = append(groups, group) })
	return groups
}

// replayTrimming replays XADD and XTRIM.
func (c *Context) replayTrimming() (err error) {
	var (
		rule       trimRule
		references referenceRule
	)
	i := 2
	for used := 1; used > 0 && i < len(c.Args); i += used {
		switch named, isRule := referenceRules[string(c.Option(i))]; {
		case isRule:
			references, used = named, 1
		case c.Is(i, "nomkstream"):
			used = 1
		case c.Is(i, "idmp") || c.Is(i, "idmpauto"):
			return errors.New("pmkv has no idempotent producers")
		default:
			if used, err = rule.parseOption(c, i); err != nil {
				return err
			}
		}
	}
	// A primary makes "~" exact, and leaves in a LIMIT that no longer applies.
	if c.Is(0, "xadd") {
		err = c.repeatAs("xadd", c.Args[1:2], c.Args[i:])
	} else if i < len(c.Args) {
		err = errSyntax
	}
	if err != nil || !rule.byLength && !rule.byID {
		return err
	}
	records, err := c.existingStream(c.Args[1])
	if err != nil {
		return err
	}
	if references == keepReferences {
		rule.apply(c, stream.Of(records))
	} else {
		err = c.trimMindingGroups(stream.Of(records), &rule, references)
	}
	records.Save()
	return err
}

func (c *Context) trimMindingGroups(s stream.Stream, rule *trimRule, references referenceRule) error {
	groups, before, candidates := groupsOf(s), s.Info(), stream.All
	if references == spareReferenced {
		for _, group := range groups { // all later entries are spared
			if group.LastDelivered.Before(candidates.Last) {
				candidates.Last = group.LastDelivered
			}
		}
	}
	var doomed []stream.ID
	excess := before.Len - rule.maxLen
	for rank := 0; !rule.byLength || len(doomed) < excess; rank++ {
		id, found := firstEntry(s, candidates)
		if !found || rule.byID && !id.Before(rule.minID) {
			break
		}
		if references.release(groups, id) {
			// Redis gives up at the end of a block that reaches into the newest maxLen entries.
			if rule.byLength && rank > excess {
				return errors.New("which entries MAXLEN with ACKED removed depends on how Redis has laid them out")
			}
			doomed = append(doomed, id)
		}
		if candidates.First, found = id.Next(); !found {
			break
		}
	}
	if s.Delete(doomed) > 0 {
		s.SetHistory(before) // a trim does not count as a deletion
		c.Notify(EventStream, "xtrim", c.Args[1])
	}
	return nil
}

func firstEntry(s stream.Stream, r stream.Range) (id stream.ID, found bool) {
	s.Each(r, stream.Ascending, func(entry stream.Entry) bool {
		id, found = entry.ID, true
		return false
	})
	return id, found
}

// replayDeletion replays these, whose rule may also come last:
//
//	XDELEX key [rule] IDS count id [id ...]
//	XACKDEL key group [rule] IDS count id [id ...]
func (c *Context) replayDeletion() (err error) {
	var (
		references referenceRule
		named      [][]byte
	)
	acknowledges, i := c.Is(0, "xackdel"), 2
	if acknowledges {
		i++
	}
	for ; i < len(c.Args); i++ {
		if rule, isRule := referenceRules[string(c.Option(i))]; isRule {
			references = rule
		} else if named, err = c.countedArgs(i+1, 1); err != nil || !c.Is(i, "ids") {
			return errSyntax
		} else {
			i += 1 + len(named)
		}
	}
	ids, err := appendStreamIDs(nil, named)
	if err != nil || len(ids) == 0 {
		return errSyntax
	}
	records, err := c.existingStream(c.Args[1])
	if err != nil {
		return err
	}
	if acknowledges {
		if ids, err = c.acknowledgeAll(records, ids); err != nil {
			return err
		}
	}
	s := stream.Of(records)
	groups := groupsOf(s)
	if s.Delete(slices.DeleteFunc(ids, func(id stream.ID) bool { return !references.release(groups, id) })) > 0 {
		c.Notify(EventStream, "xdel", c.Args[1])
	}
	records.Save()
	return nil
}

// acknowledgeAll returns those of the IDs that were pending in XACKDEL's group.
func (c *Context) acknowledgeAll(records *store.Collection, ids []stream.ID) ([]stream.ID, error) {
	group, err := groupIn(records, c.Args[1], c.Args[2], noKeyOrGroup)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(ids, func(id stream.ID) bool { return !group.Acknowledge(id) }), nil
}
