package apitest

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the first of some programs that is installed. With none the test is skipped, and in CI it fails.
func Program(t testing.TB, remedy string, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "" {
		t.Skipf("%s is not on PATH: %s", names[0], remedy)
	}
	t.Fatalf("%s is not on PATH: %s", names[0], remedy)
	return ""
}
