package acl

import (
	"bytes"
	"slices"
	"strings"
)

// A Selector is one set of commands, keys and channels that go together.
type Selector struct {
	allKeys, allChannels bool
	keys                 []keyPattern
	channels             [][]byte

	commands       []bool // by CommandID
	firstArguments []firstArgument
	// The commands as they were given: all or none, and then each rule that no
	// later one has replaced.
	fromAll      bool
	commandRules []string
}

type keyPattern struct {
	glob  []byte
	gives Access
}

// A firstArgument allows a command that has no subcommands only as in "+select|0".
type firstArgument struct {
	command CommandID
	text    string // in lower case
}

// A RuleError says what is wrong with a rule, in Redis's words. It does not
// quote the rule, which may be a password.
type RuleError string

func (e RuleError) Error() string { return string(e) }

const (
	errSyntax        RuleError = "Syntax error"
	errUnknownName   RuleError = "Unknown command or category name in ACL"
	errFirstArgument RuleError = "Allowing first-arg of a subcommand is not supported"
	errNoSuchHash    RuleError = "The password you are trying to remove from the user does not exist"
	errBadHash       RuleError = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
	errAfterAllKeys  RuleError = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any " +
		"effect. Try 'resetkeys' to start with an empty list of patterns"
	errAfterAllChannels RuleError = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any " +
		"effect. Try 'resetchannels' to start with an empty list of channels"
)

func (d Dialect) newSelector() Selector {
	return Selector{allChannels: d.AllChannels, commands: make([]bool, len(d.Commands))}
}

func (s Selector) clone() Selector {
	s.keys, s.channels, s.commands = slices.Clone(s.keys), slices.Clone(s.channels), slices.Clone(s.commands)
	s.firstArguments, s.commandRules = slices.Clone(s.firstArguments), slices.Clone(s.commandRules)
	return s
}

func (s *Selector) unrestricted() bool {
	return s.allKeys && s.allChannels && !slices.Contains(s.commands, false)
}

// spaces cannot be in a name or a pattern, since files divide words by them.
const spaces = " \t\n\v\f\r\x00"

func fields(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(spaces, r) })
}

func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// apply applies a rule, which is not empty.
func (s *Selector) apply(catalog *Catalog, rule string) error {
	switch word := lowerASCII(rule); {
	case word == "allkeys" || word == "~*" || word == "resetkeys":
		s.allKeys, s.keys = word != "resetkeys", nil
	case word == "allchannels" || word == "&*" || word == "resetchannels":
		s.allChannels, s.channels = word != "resetchannels", nil
	case word == "allcommands" || word == "+@all" || word == "nocommands" || word == "-@all":
		s.fromAll, s.commandRules, s.firstArguments = word == "allcommands" || word == "+@all", nil, nil
		s.commands = slices.Repeat([]bool{s.fromAll}, len(s.commands))
	case rule[0] == '~' || rule[0] == '%':
		return s.addKeyPattern(rule)
	case rule[0] == '&':
		return s.addChannel([]byte(rule[1:]))
	case rule[0] == '+' || rule[0] == '-':
		return s.applyCommandRule(catalog, word)
	default:
		return errSyntax
	}
	return nil
}

var accessLetters = map[string]Access{"": Read | Write, "%r": Read, "%w": Write, "%rw": Read | Write, "%wr": Read | Write}

func (s *Selector) addKeyPattern(rule string) error {
	if s.allKeys {
		return errAfterAllKeys
	}
	letters, pattern, _ := strings.Cut(rule, "~")
	gives, known := accessLetters[lowerASCII(letters)]
	if !known || strings.ContainsAny(pattern, spaces) {
		return errSyntax
	}
	if i := slices.IndexFunc(s.keys, func(p keyPattern) bool { return string(p.glob) == pattern }); i >= 0 {
		s.keys[i].gives |= gives
	} else {
		s.keys = append(s.keys, keyPattern{[]byte(pattern), gives})
	}
	// Written out, it would be ~*, which no pattern may follow.
	if slices.ContainsFunc(s.keys, func(p keyPattern) bool { return string(p.glob) == "*" && p.gives == Read|Write }) {
		s.allKeys, s.keys = true, nil
	}
	return nil
}

func (s *Selector) addChannel(pattern []byte) error {
	switch {
	case s.allChannels:
		return errAfterAllChannels
	case bytes.ContainsAny(pattern, spaces):
		return errSyntax
	case !s.allowsChannel(pattern, true):
		s.channels = append(s.channels, pattern)
	}
	return nil
}

func (s *Selector) applyCommandRule(catalog *Catalog, rule string) error {
	allow, name := rule[0] == '+', rule[1:]
	ids, known := catalog.InCategory(name)
	if id, found := catalog.find(name); found {
		ids, known = []CommandID{id}, true
	}
	if !known {
		if err := s.addFirstArgument(catalog, rule); err != nil {
			return err
		}
	}
	for _, id := range ids {
		s.commands[id] = allow
		for _, sub := range catalog.Commands[id].Subcommands {
			s.commands[sub] = allow
		}
		s.firstArguments = slices.DeleteFunc(s.firstArguments, func(f firstArgument) bool { return f.command == id })
	}
	s.commandRules = append(slices.DeleteFunc(s.commandRules, func(earlier string) bool {
		return earlier[1:] == name || strings.HasPrefix(earlier[1:], name+"|")
	}), rule)
	return nil
}

func (s *Selector) addFirstArgument(catalog *Catalog, rule string) error {
	name, argument, hasArgument := strings.CutLast(rule[1:], "|")
	if rule[0] != '+' || !hasArgument {
		return errUnknownName
	}
	switch id, found := catalog.find(name); {
	case !found:
		return errUnknownName
	case strings.Contains(name, "|"):
		return errFirstArgument
	case argument == "" || strings.ContainsAny(argument, spaces):
		return errSyntax
	case len(catalog.Commands[id].Subcommands) > 0:
		return errUnknownName
	case !slices.Contains(s.firstArguments, firstArgument{id, argument}):
		s.firstArguments = append(s.firstArguments, firstArgument{id, argument})
	}
	return nil
}

// Commands returns the rules that give the selector its commands.
func (s *Selector) Commands() []string {
	if s.fromAll {
		return append([]string{"+@all"}, s.commandRules...)
	}
	return append([]string{"-@all"}, s.commandRules...)
}

// Keys returns the rules that give the selector its keys.
func (s *Selector) Keys() (rules []string) {
	if s.allKeys {
		return []string{"~*"}
	}
	for _, p := range s.keys {
		rules = append(rules, [...]string{Read: "%R~", Write: "%W~", Read | Write: "~"}[p.gives]+string(p.glob))
	}
	return rules
}

// Channels returns the rules that give the selector its channels.
func (s *Selector) Channels() (rules []string) {
	if s.allChannels {
		return []string{"&*"}
	}
	for _, pattern := range s.channels {
		rules = append(rules, "&"+string(pattern))
	}
	return rules
}

func (s *Selector) words() []string {
	words := s.Keys()
	if !s.allChannels {
		words = append(words, "resetchannels")
	}
	return slices.Concat(words, s.Channels(), s.Commands())
}
