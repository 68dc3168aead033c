package formattest

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pmkv/internal/devicetest"
	"pmkv/internal/testenv"
)

const checkpointFile = "pmkv.checkpoint"

// unpack returns a folder with a copy of a version's store.
func unpack(t *testing.T, version string) string {
	t.Helper()
	archive, err := zip.OpenReader(filepath.Join("testdata", version+".zip"))
	devicetest.Must(t, err)
	defer archive.Close()
	dir := t.TempDir()
	devicetest.Must(t, os.CopyFS(dir, archive))
	return dir
}

func expectContents(t *testing.T, server *testenv.Server, version string) {
	t.Helper()
	listing, err := os.ReadFile(filepath.Join("testdata", version+".txt"))
	devicetest.Must(t, err)
	got, want := strings.Split(connect(t, server).contents(), "\n"), strings.Split(string(listing), "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d of %s.txt:\n got %s\nwant %s", i+1, version, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("the contents take %d lines, not the %d of %s.txt", len(got), len(want), version)
	}
}

func TestReleasedStoresOpenWithAllTheirContents(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.zip")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no stores: %v", err)
	}
	for _, archive := range archives {
		version := strings.TrimSuffix(filepath.Base(archive), ".zip")
		for name, start := range map[string]struct {
			checkpoint bool
			flags      []string
		}{
			"from its checkpoint": {true, nil},
			"from its log alone":  {false, nil},
			"as emulated pmem":    {false, []string{"--backend", "pmem-emulated", "--index", "hotring"}},
		} {
			t.Run(version+" "+name, func(t *testing.T) {
				dir := unpack(t, version)
				if !start.checkpoint {
					devicetest.Must(t, os.Remove(filepath.Join(dir, checkpointFile)))
				}
				testenv.Output(t, testenv.Binary(t), "check", "--dir", dir)
				server := testenv.StartPmkv(t, append([]string{"--dir", dir}, start.flags...)...)
				expectContents(t, server, version)
				if start.checkpoint && strings.Contains(server.Log(), "level=WARN") {
					t.Error("the checkpoint was passed over")
				}

				// What this version adds to the old log must leave it readable.
				client := connect(t, server)
				client.do("RPUSH", append([]any{"added"}, numbered(200, "element %d")...)...)
				client.do("DEL", "added")
				server.Restart()
				expectContents(t, server, version)
			})
		}
	}
}
