package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/redcon"
)

// DefaultTimeout is how long a server may stay silent when a [Server] sets no other limit.
const DefaultTimeout = 30 * time.Second

// A Server says how to reach a server that speaks the Redis protocol.
type Server struct {
	Network        string // "tcp" or "unix"
	Address        string
	TLS            *tls.Config   // nil for none
	User, Password string        // AUTH is sent if there is a password
	Timeout        time.Duration // the longest silence while a reply is awaited
}

func (s Server) timeout() time.Duration { return cmp.Or(s.Timeout, DefaultTimeout) }

// Dial opens a connection, and authenticates it.
func (s Server) Dial(ctx context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: s.timeout()}
	dial := dialer.DialContext
	if s.TLS != nil {
		dial = (&tls.Dialer{NetDialer: dialer, Config: s.TLS}).DialContext
	}
	conn, err := dial(ctx, s.Network, s.Address)
	if err != nil || s.Password == "" {
		return conn, err
	}
	auth := []string{"AUTH", s.Password}
	if s.User != "" {
		auth = slices.Insert(auth, 1, s.User)
	}
	if _, err := s.Call(ctx, conn, auth...); err != nil {
		return nil, errors.Join(fmt.Errorf("authenticating: %w", err), conn.Close())
	}
	return conn, nil
}

// Do is [Server.Call] on a connection of its own.
func (s Server) Do(ctx context.Context, args ...string) (redcon.RESP, error) {
	conn, err := s.Dial(ctx)
	if err != nil {
		return redcon.RESP{}, err
	}
	defer conn.Close()
	return s.Call(ctx, conn, args...)
}

// Call sends one command and returns its reply. An error reply is a [RefusalError].
func (s Server) Call(ctx context.Context, conn net.Conn, args ...string) (redcon.RESP, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout())
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if _, err := conn.Write(AppendCommand(nil, args...)); err != nil {
		return redcon.RESP{}, err
	}
	var data []byte
	for {
		data = slices.Grow(data, 16<<10)
		n, err := conn.Read(data[len(data):cap(data)])
		if err != nil {
			return redcon.RESP{}, fmt.Errorf("awaiting the reply to %s: %w", args[0], err)
		}
		data = data[:len(data)+n]
		switch reply, err := NextReply(data); {
		case err != nil:
			return redcon.RESP{}, err
		case reply.Type == redcon.Error:
			return redcon.RESP{}, RefusalError(reply.Data)
		case reply.Exists():
			return reply, nil
		}
	}
}

// A RefusalError is a server's error reply.
type RefusalError string

func (e RefusalError) Error() string { return string(e) }

// AppendCommand appends a request to dst.
func AppendCommand(dst []byte, args ...string) []byte {
	dst = redcon.AppendArray(dst, len(args))
	for _, arg := range args {
		dst = redcon.AppendBulkString(dst, arg)
	}
	return dst
}

// NextReply parses the RESP2 reply at the start of data. Its Raw is empty until
// all of it has arrived.
func NextReply(data []byte) (redcon.RESP, error) {
	_, reply := redcon.ReadNextRESP(data)
	if !reply.Exists() && len(data) > 0 && strings.IndexByte("+-:$*", data[0]) < 0 {
		return reply, fmt.Errorf("the server sent %.40q, which is not the Redis protocol", data)
	}
	return reply, nil
}

// Info holds the fields of a server's reply to INFO.
type Info map[string]string

// Info asks the server about itself.
func (s Server) Info(ctx context.Context) (Info, error) {
	conn, err := s.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	reply, err := s.Call(ctx, conn, "INFO")
	info := Info{}
	for line := range strings.SplitSeq(reply.String(), "\r\n") {
		if name, value, ok := strings.Cut(line, ":"); ok {
			info[name] = value
		}
	}
	return info, err
}

// Describe is Info for a server that need not offer INFO: a refusal gives no fields.
func (s Server) Describe(ctx context.Context) (Info, error) {
	info, err := s.Info(ctx)
	if _, refused := errors.AsType[RefusalError](err); refused && info != nil {
		return info, nil
	}
	return info, err
}

// Product is the server's name and version. The others also report a Redis
// version, for clients' sake, so that one comes last.
func (i Info) Product() string {
	for _, name := range []string{"pmkv", "Valkey", "Redis"} {
		if version, ok := i[strings.ToLower(name)+"_version"]; ok {
			return name + " " + version
		}
	}
	return "unknown server"
}

// Number is a field's value, or zero if the server does not report it.
func (i Info) Number(field string) float64 {
	value, _ := strconv.ParseFloat(i[field], 64)
	return value
}

// CPU is the time that the server and its finished children have used.
func (i Info) CPU() time.Duration {
	seconds := i.Number("used_cpu_user") + i.Number("used_cpu_sys") +
		i.Number("used_cpu_user_children") + i.Number("used_cpu_sys_children")
	return time.Duration(seconds * float64(time.Second))
}

// Meter calls run, and also returns the CPU time that the server reports having
// used meanwhile, or zero if it does not say.
func (s Server) Meter(ctx context.Context, run func() (*Result, error)) (*Result, time.Duration, error) {
	before, err := s.Describe(ctx)
	if err != nil {
		return nil, 0, err
	}
	result, err := run()
	if err != nil {
		return nil, 0, err
	}
	after, err := s.Describe(ctx)
	return result, after.CPU() - before.CPU(), err
}
