package web

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"pmkv/internal/acl"
	"pmkv/proto"
)

// A login is who a request is from.
type login struct {
	user           *acl.User
	given          bool // the request has a name and a password
	name, password string
}

// authenticate judges each request by itself, as a proxy may send the requests of
// several users on one connection, and keep it open after a password has changed.
func (r *request) authenticate() error {
	engine, l := r.backend.Engine, &r.login
	if engine.Protected() && !r.RemoteIP().IsLoopback() {
		return refuse(http.StatusForbidden, "DENIED pmkv has no password, so in protected mode it serves only the loopback interface")
	}
	header := r.Request.Header.Peek("Authorization")
	if l.given = len(header) > 0; !l.given {
		if l.user = engine.Users().Initial(); l.user == acl.Anonymous {
			return refuse(http.StatusUnauthorized, "NOAUTH Authentication required.")
		}
		return nil
	}

	scheme, encoded, _ := bytes.Cut(header, []byte(" "))
	decoded, err := base64.StdEncoding.DecodeString(string(bytes.TrimSpace(encoded)))
	name, password, found := strings.Cut(string(decoded), ":")
	if err != nil || !found || !bytes.EqualFold(scheme, []byte("basic")) {
		return refuse(http.StatusUnauthorized, "NOAUTH Only Basic authentication is supported.")
	}
	l.name, l.password = cmp.Or(name, "default"), password
	if l.user = engine.Users().Authenticate([]byte(l.name), []byte(l.password)); l.user == nil {
		// Let the server refuse it, and so count and log it.
		return cmp.Or(r.startSession(), refuse(http.StatusUnauthorized, "WRONGPASS invalid username-password pair"))
	}
	return nil
}

// may reports whether the user may run a command. It leaves no trace in ACL LOG.
func (r *request) may(words ...string) bool { return r.backend.Engine.Permits(r.login.user, words) }

// statuses gives the status for an error reply, by how it starts.
var statuses = []struct {
	status int
	starts []string
}{
	{http.StatusBadRequest, []string{"ERR value is not", "ERR invalid expire", "ERR DB index", "ERR SELECT"}},
	{http.StatusUnauthorized, []string{"NOAUTH", "WRONGPASS"}},
	{http.StatusForbidden, []string{"NOPERM", "DENIED"}},
	{http.StatusConflict, []string{"WRONGTYPE"}},
	{http.StatusMisdirectedRequest, []string{"READONLY", "MOVED", "ASK"}},
	{http.StatusServiceUnavailable, []string{"LOADING", "BUSY", "ERR max number", "MASTERDOWN", "NOREPLICAS", "CLUSTERDOWN", "TRYAGAIN"}},
	{http.StatusInsufficientStorage, []string{"OOM"}},
}

// refusalOf returns nil unless the reply is an error.
func (l *login) refusalOf(reply proto.Reply) error {
	if reply.Kind != proto.Failure {
		return nil
	}
	text := string(reply.Text)
	if !l.given && strings.HasPrefix(text, "NOPERM") { // so that a browser asks for a password
		return &refusal{http.StatusUnauthorized, text}
	}
	for _, row := range statuses {
		for _, start := range row.starts {
			if strings.HasPrefix(text, start) {
				return &refusal{row.status, text}
			}
		}
	}
	return &refusal{http.StatusInternalServerError, text}
}
