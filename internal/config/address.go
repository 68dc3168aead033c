package config

import (
	"errors"
	"math"
	"net"
	"net/netip"
	"regexp"
	"strings"
)

// plainName matches the name of a host or of a cluster, or none.
var plainName = regexp.MustCompile(`^[\w.-]*$`)

func hostName(f field[string]) value { return convert(f, "host", parseHost, verbatim) }

// parseHost reads a name or an IP address, which may be in brackets as in a URL.
func parseHost(text string) (string, error) {
	bare := strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
	if _, err := netip.ParseAddr(bare); err == nil {
		return bare, nil
	}
	if !plainName.MatchString(text) {
		// Without the text, which may be a URL with a password.
		return "", errors.New("the host must be only a name or an IP address, such as db.example or 10.0.0.1")
	}
	return text, nil
}

// joinAddress checks a host and a port, and returns them as "host:port".
func joinAddress(host, port string) (string, error) {
	host, err := parseHost(host)
	if err != nil {
		return "", err
	}
	number, err := between(1, math.MaxUint16, parseInteger)(port)
	if err != nil {
		return "", errors.New("the port must be between 1 and 65535")
	}
	return net.JoinHostPort(host, decimal(number)), nil
}
