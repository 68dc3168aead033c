package command

import (
	"bytes"
	"errors"
	"fmt"

	"pmkv/internal/script"
	"pmkv/internal/store"
)

// An Error is an error reply, starting with its code. Any other error that a
// handler returns is sent with the code ERR in front.
type Error string

func (e Error) Error() string { return string(e) }

// The errors that several families share.
const (
	errSyntax      Error = "ERR syntax error"
	errWrongType   Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	errNotInteger  Error = "ERR value is not an integer or out of range"
	errNotPositive Error = "ERR value is out of range, must be positive"
	errNotFloat    Error = "ERR value is not a valid float"
	errNoSuchKey   Error = "ERR no such key"
	errDBRange     Error = "ERR DB index is out of range"
	errFull        Error = "OOM command not allowed when used memory > 'maxmemory'."
)

func errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

func arityError(command *Command) error {
	return errorf("ERR wrong number of arguments for '%s' command", command.fullName)
}

// replyText returns the text of the error reply for err.
func replyText(err error) string {
	if reply, ok := errors.AsType[Error](err); ok {
		return string(reply)
	}
	if failure, ok := errors.AsType[*script.Error](err); ok {
		return failure.Text
	}
	if errors.Is(err, store.ErrFull) {
		return string(errFull)
	}
	if errors.Is(err, store.ErrPassive) {
		return string(errReadOnly)
	}
	return "ERR " + err.Error()
}

// maxExcerpt is how much of an argument Redis quotes in an error.
const maxExcerpt = 128

// excerpt cuts an argument as C's printf does: at the limit or the first NUL.
func excerpt(arg []byte, limit int) []byte {
	text, _, _ := bytes.Cut(arg[:min(len(arg), limit)], []byte{0})
	return text
}
