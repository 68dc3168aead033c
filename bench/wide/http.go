package wide

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"strconv"

	"pmkv/bench"
	"pmkv/bench/keygen"
	"pmkv/bench/load"
)

// overHTTP does a command through pmkv's key API, one request at a time on each connection.
func overHTTP(command bench.Command) work {
	return func(ctx context.Context, c *bench.Client, plan load.Plan) (*load.Result, error) {
		setting, err := c.Server.Do(ctx, "CONFIG", "GET", "http-port")
		if err != nil {
			return nil, err
		}
		host, _, err := net.SplitHostPort(c.Server.Address)
		if err != nil {
			return nil, err
		}
		site := load.Server{Network: "tcp", Address: net.JoinHostPort(host, setting.MapGet("http-port").String())}
		keys := c.Distribution()
		return load.Drive(ctx, site, c.Connections, plan, func(w *load.Worker, conn int) load.Session {
			return &httpSession{worker: w, host: site.Address, puts: command == bench.Set, entry: c.NewEntry(), keys: keys, random: keygen.NewRand(c.Seed, conn)}
		})
	}
}

type httpSession struct {
	worker *load.Worker
	host   string
	puts   bool
	entry  bench.Entry
	keys   keygen.Distribution
	random keygen.Rand

	batch   load.Batch
	request []byte // empty once it is answered
}

func (s *httpSession) Begin(batch load.Batch) {
	s.batch = batch
	s.entry.Renumber(s.keys.Next(&s.random))
	if s.puts {
		s.request = fmt.Appendf(s.request, "PUT /v1/keys/%s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", s.entry.Key, s.host, len(s.entry.Value), s.entry.Value)
	} else {
		s.request = fmt.Appendf(s.request, "GET /v1/keys/%s HTTP/1.1\r\nHost: %s\r\n\r\n", s.entry.Key, s.host)
	}
}

func (s *httpSession) Requests() []byte { return s.request }

func (s *httpSession) Receive(data []byte, now load.Instant) (used int, complete bool, err error) {
	header, body, whole := bytes.Cut(data, []byte("\r\n\r\n"))
	length := 0
	if _, field, found := bytes.Cut(header, []byte("\r\nContent-Length: ")); whole && found {
		field, _, _ = bytes.Cut(field, []byte("\r\n"))
		length, err = strconv.Atoi(string(field))
	}
	if !whole || err != nil || len(body) < length {
		return 0, false, err
	}
	status, due := "HTTP/1.1 200 ", s.entry.Value
	if s.puts {
		status, due = "HTTP/1.1 204 ", nil
	}
	if bytes.HasPrefix(header, []byte(status)) && bytes.Equal(body, due) {
		s.worker.RecordBatch(0, s.batch, 0, 1, now)
	} else {
		s.worker.Fail(0, fmt.Errorf("the response %.300q to %.50q", data, s.request))
	}
	s.request = s.request[:0]
	return len(data), true, nil
}
