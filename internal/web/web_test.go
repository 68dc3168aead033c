package web

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"pmkv/internal/testenv"
)

var screenshot = flag.String("screenshot", "", "save a picture of the status page in this file")

type site struct {
	*testenv.Server
	t      *testing.T
	url    string
	client *http.Client
	redis  *redis.Client
}

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, flags ...string) *site {
	t.Parallel()
	port := strconv.Itoa(testenv.FreePort(t))
	s := &site{Server: testenv.StartPmkv(t, append(flags, "--http-port", port)...), t: t, url: "http://127.0.0.1:" + port, client: &http.Client{}}
	s.redis = redis.NewClient(&redis.Options{Addr: s.Addr(), ReadTimeout: time.Minute})
	t.Cleanup(func() { _ = s.redis.Close() })
	return s
}

// expect sends a request such as "PUT /path body". The headers are names and values in turn.
func (s *site) expect(line string, status int, headers ...string) (body string) {
	s.t.Helper()
	words := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(s.t.Context(), words[0], s.url+words[1], strings.NewReader(words[2]))
	must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	if name, password, given := strings.Cut(request.Header.Get("Login"), ":"); given {
		request.SetBasicAuth(name, password)
	}
	response, err := s.client.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if must(s.t, err); response.StatusCode != status {
		s.t.Errorf("%.60s with %q: got %s, %.200s", line, headers, response.Status, text)
	}
	return string(text)
}

func TestKeys(t *testing.T) {
	s, value := start(t, "--proto-max-bulk-len", "4mb"), strings.Repeat("\x00\xff\r\n", 1<<19)
	s.expect("PUT /v1/keys/a%2Fb//../%00%20?ttl=100 "+value, http.StatusNoContent)
	s.Restart()
	if ttl := s.redis.TTL(t.Context(), "a/b//../\x00 ").Val(); ttl <= 0 || s.expect("GET /v1/keys/a%2Fb//../%00%20", http.StatusOK) != value {
		t.Errorf("the value differs, or its time to live is %v", ttl)
	}
	must(t, s.redis.LPush(t.Context(), "list", 1).Err())
	s.expect("GET /v1/keys/list", http.StatusConflict)
	s.expect("GET /v1/keys/list?db=1", http.StatusNotFound)
	s.expect("DELETE /v1/keys/list", http.StatusNoContent)
	s.expect("DELETE /v1/keys/list", http.StatusNotFound)
	s.expect("PUT /v1/keys/k?ttl=0 v", http.StatusBadRequest)
	s.expect("PUT /v1/keys/k?tll=1 v", http.StatusBadRequest)
	s.expect("POST /v1/keys/k v", http.StatusMethodNotAllowed)
	s.expect("GET /v1/keys/k", http.StatusNotFound)
}

func TestRefusalsOfReplicationAreNoInternalErrors(t *testing.T) {
	s := start(t, "--min-replicas-to-write", "1", "--replica-serve-stale-data", "no")
	s.expect("PUT /v1/keys/k v", http.StatusServiceUnavailable)
	primary := testenv.StartPmkv(t)
	primary.Stop()
	must(t, s.redis.Do(t.Context(), "REPLICAOF", "127.0.0.1", primary.Port).Err())
	s.expect("PUT /v1/keys/k v", http.StatusMisdirectedRequest)
	s.expect("GET /v1/keys/k", http.StatusServiceUnavailable)
}

func TestNoPathGetsPastAPasswordOrARule(t *testing.T) {
	s := start(t)
	must(t, s.redis.Do(t.Context(), "ACL", "SETUSER", "reader", "on", ">word", "~mine", "+get").Err())
	must(t, s.redis.ConfigSet(t.Context(), "requirepass", "secret").Err())
	for _, line := range []string{"GET /", "GET /status.json", "GET /metrics", "GET /v1/keys/k", "PUT /v1/keys/k v", "DELETE /v1/keys/k"} {
		s.expect("GET /metrics", http.StatusOK, "Login", ":secret") // on the same connection
		s.expect(line, http.StatusUnauthorized)
		s.expect(line, http.StatusUnauthorized, "Login", "default:wrong")
		if line != "GET /" {
			s.expect(line, http.StatusForbidden, "Login", "reader:word")
		}
	}
	s.expect("GET /v1/keys/mine", http.StatusNotFound, "Login", "reader:word")
	if got := s.expect("GET /healthz", http.StatusOK) + s.expect("GET /readyz", http.StatusOK); got != "ok\nok\n" {
		t.Errorf("the probes say %q", got)
	}
}

func TestABodyThatIsRefusedIsNeverTakenForARequest(t *testing.T) {
	s := start(t)
	must(t, s.redis.Set(t.Context(), "k", "v", 0).Err())
	for _, padding := range []int{0, 4 << 10, 8 << 10, 8<<10 + 1} {
		body := strings.Repeat("\n", padding) + "DELETE /v1/keys/k HTTP/1.1\r\nHost: localhost\r\n\r\n"
		s.expect("POST /v1/keys/other "+body, http.StatusMethodNotAllowed)
		s.expect("GET /v1/keys/k", http.StatusOK)
	}
}

func TestPagesOfOtherOriginsAreRefused(t *testing.T) {
	s := start(t)
	s.expect("PUT /v1/keys/k v", http.StatusForbidden, "Origin", "http://other.example")
	s.expect("GET /v1/keys/k", http.StatusForbidden, "Sec-Fetch-Site", "cross-site")
	s.expect("GET /v1/keys/k", http.StatusMisdirectedRequest, "Host", "rebound.example")
	s.expect("GET /v1/keys/k", http.StatusNotFound, "Origin", s.url)
}

func TestHTTPSSharesTheServersCertificates(t *testing.T) {
	certificates := testenv.NewCertificates(t)
	s := start(t, append(certificates.Flags(), "--tls-port", strconv.Itoa(testenv.FreePort(t)))...)
	s.url, s.client.Transport = strings.Replace(s.url, "http", "https", 1), &http.Transport{TLSClientConfig: certificates.Client()}
	s.expect("PUT /v1/keys/k v", http.StatusNoContent)
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	check := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), "check", "metrics")
	s := start(t)
	s.expect("PUT /v1/keys/k v", http.StatusNoContent)
	s.redis.Eval(t.Context(), `return redis.error_reply('A"\\\255 code')`, nil)
	metrics := s.expect("GET /metrics", http.StatusOK)
	check.Stdin = strings.NewReader(metrics)
	if output, err := check.CombinedOutput(); err != nil || !strings.Contains(metrics, `pmkv_commands_total{command="set"} 1`) {
		t.Errorf("%v: %s in\n%s", err, output, metrics)
	}
}

func TestStatusPageShowsAKeyAsText(t *testing.T) {
	const key = `<script>document.title="taken"</script>`
	chromium, s := testenv.Program(t, "chromium"), start(t, "--segment-size", "256kb", "--slowlog-log-slower-than", "0")
	go func() {
		for i := 0; t.Context().Err() == nil; i++ {
			s.redis.MSet(t.Context(), key, i, fmt.Sprint("user:", i*i%20011), strings.Repeat("v", 2000))
		}
	}()
	args := []string{
		"--headless", "--no-sandbox", "--no-proxy-server", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--window-size=1280,900", "--virtual-time-budget=30000", "--dump-dom", s.url,
	}
	if *screenshot != "" {
		time.Sleep(5 * time.Second)
		args = append(args, "--screenshot="+*screenshot)
	}
	page := testenv.Output(t, chromium, args...)
	for _, want := range []string{"<title>pmkv</title>", `<td>&lt;script&gt;document.title="taken"`, "commands/s", `class="cell open"`, `<p id="problem" role="alert"></p>`} {
		if !strings.Contains(page, want) {
			t.Errorf("%s is not in %s", want, page)
		}
	}
}
