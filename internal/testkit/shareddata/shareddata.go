// Package shareddata finds test data that belongs to others, and so is not in this repository.
package shareddata

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Folder returns a folder under $TIDINGS_TEST_DATA, or else under shared/data beside the repository. Without it the test is skipped.
func Folder(t testing.TB, name string) string {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	folder := filepath.Join(cmp.Or(os.Getenv("TIDINGS_TEST_DATA"), filepath.Join(thisFile, "../../../../../shared/data")), name)
	if _, err := os.Stat(folder); err != nil {
		t.Skipf("set TIDINGS_TEST_DATA to a folder that holds %s", name)
	}
	return folder
}
