package apitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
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
	lacks(t, names[0]+" is not on PATH: "+remedy)
	return ""
}

// Root returns the folder of the repository.
var Root = sync.OnceValue(func() string {
	module, _ := exec.Command("go", "env", "GOMOD").Output() // without it, no file is found
	return filepath.Dir(string(module))
})

// NodeFile returns the path of a file that npm installs for the project, or ends the test as Program does.
func NodeFile(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		lacks(t, name+" is not installed: run npm ci")
	}
	return path
}

func lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "" {
		t.Skip(what)
	}
	t.Fatal(what)
}
