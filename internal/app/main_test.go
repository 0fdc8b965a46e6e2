package app_test

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"
)

// These tests mostly wait, for leases and backoffs, so more run at once than there are cores.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
