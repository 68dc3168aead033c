package clitest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pmkv/bench/endure"
	"pmkv/bench/wide"
	"pmkv/internal/testenv"
)

// expectFiles fails unless a folder has these files, none of them empty.
func expectFiles(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || info.Size() == 0 {
			t.Errorf("%s is missing or empty: %v", name, err)
		}
	}
}

const briefly = " --no-pin --keys 2000 --value-size 2000 --connections 4 --rounds 1 --duration 10ms --warmup 0 --out "

func TestWideComparisonWithRedis(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	report := measured[wide.Report](t, "bench compare --wide --json --cells ^(tls/get|chore/.*)$ --peer "+testenv.Redis72(t)+briefly+out)
	if len(report.Cells) != 5 || report.Mean == nil {
		t.Fatalf("%+v", report)
	}
	for _, cell := range report.Cells {
		if cell.Ratios == nil || cell.Ratios.Throughput <= 0 {
			t.Errorf("%+v", cell)
		}
	}
	expectFiles(t, out, "wide.md", "wide.json", "wide.svg")
}

func TestAWideCellCanBeProfiledThoughAnotherFails(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	// This user may not load the first cell's data.
	if err := os.WriteFile(filepath.Join(out, "users"), []byte("user default on nopass ~* +@all -incr\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	command := "bench compare --wide --no-peers --cells ^(counter/incr|unix/get|http/put:1)$" + briefly + ". -- --cpuprofile cpu.prof --aclfile users"
	stdout, stderr, err := measureIn(t, out, command)
	if err == nil || !strings.Contains(stderr, "no figures for counter/incr") ||
		!strings.Contains(string(stdout), "| unix/get |") || !strings.Contains(string(stdout), "| http/put:1 |") {
		t.Errorf("%v\n%s%s", err, stdout, stderr)
	}
	expectFiles(t, out, "cpu.prof")
}

func TestScalingStudies(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	command := "bench scaling embedded profile growth --backends memory --profile-shards 16 --sizes 1000,3000"
	if stdout, stderr, err := measureIn(t, out, command+briefly+"."); err != nil {
		t.Fatalf("%v\n%s%s", err, stdout, stderr)
	}
	expectFiles(t, out, "embedded.svg", "growth-time.csv", "growth-bytes.svg", "set-16.cpu.prof", "get-16.mutex.prof")
	if left, _ := filepath.Glob(filepath.Join(out, "pmkv-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestEnduranceRunEndsWithACheck(t *testing.T) {
	t.Parallel()
	out := t.TempDir()
	report := measured[endure.Report](t, "bench endure --json --no-pin --capacity 16mb --duration 1500ms --interval 250ms --out "+out)
	if report.Filled < 0.7 || report.Filled > 0.85 || report.Commands == 0 || !strings.HasSuffix(report.Check, "no damage") {
		t.Errorf("%+v", report)
	}
	expectFiles(t, out, "endure.md", "endure-throughput.svg", "endure-space.svg")
}

func TestStudiesRefuseBadFlags(t *testing.T) {
	for command, want := range map[string]string{
		"bench compare --cells get":             "needs --wide",
		"bench compare --wide --cells absent":   "no cell's name matches",
		"bench compare --wide --cells (":        "missing closing )",
		"bench scaling --no-pin --sizes 5,5":    "larger than the last",
		"bench scaling --no-pin sideways":       "no study",
		"bench endure --no-pin --duration 1s":   "at least 4 intervals",
		"bench endure --no-pin --capacity lots": "capacity",
	} {
		if _, stderr, err := measureIn(t, t.TempDir(), command); err == nil || !strings.Contains(stderr, want) {
			t.Errorf("%s: %v, want %q in %s", command, err, want, stderr)
		}
	}
}
