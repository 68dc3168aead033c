package replicatest

import (
	"fmt"
	"strconv"
	"testing"

	"pmkv/internal/testenv"
)

func TestLinkLogsIn(t *testing.T) {
	t.Parallel()
	expectLinkToLogIn(t, start(t))
}

func expectLinkToLogIn(t *testing.T, primary *server) {
	primary.expect("OK", "CONFIG SET requirepass secret")
	primary.expect("OK", "ACL SETUSER copier on >word +psync +replconf +ping")
	primary.expect("OK", "ACL SETUSER reader on >word +@read +replconf ~*")
	replica := start(t, "--replicaof", primary.Addr())
	replica.awaitInfo("master_link_error", "NOAUTH")
	replica.expect("OK", "CONFIG SET masterauth wrong")
	replica.awaitInfo("master_link_error", "WRONGPASS")
	replica.expect("OK", "CONFIG SET masteruser reader masterauth word")
	replica.awaitInfo("master_link_error", "NOPERM")
	replica.expect("OK", "CONFIG SET masteruser copier")
	primary.expectMirrored(replica)

	// A user who is removed loses the link.
	primary.expect("1", "ACL DELUSER copier")
	replica.awaitInfo("master_link_error", "WRONGPASS")
	replica.restart("--masterauth", "secret")
	replica.awaitLink()
	primary.expectMirrored(replica)
}

func TestLinkOverTLS(t *testing.T) {
	t.Parallel()
	certificates := testenv.NewCertificates(t)
	for _, transport := range []string{"auto", "portable"} {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			flags := func(port int) []string {
				return append(certificates.Flags(), "--tls-port", strconv.Itoa(port), "--tls-replication", "yes", "--transport", transport)
			}
			primaryPort, replicaPort := testenv.FreePort(t), testenv.FreePort(t)
			primary, address := start(t, flags(primaryPort)...), fmt.Sprint("127.0.0.1:", primaryPort)
			primary.fill("key", 2000, 1000)
			replica := startReplica(t, address, flags(replicaPort)...)
			primary.expectMirrored(replica)
			primary.expect("1", "CLIENT KILL TYPE replica")
			primary.expectMirrored(replica)

			stranger := start(t, append(testenv.NewCertificates(t).Flags(), "--tls-replication", "yes", "--replicaof", address)...)
			stranger.awaitInfo("master_link_error", "certificate")

			primary.await("OK", "FAILOVER TO 127.0.0.1", replicaPort)
			primary.awaitLink()
			replica.expectMirrored(primary)
		})
	}
}
