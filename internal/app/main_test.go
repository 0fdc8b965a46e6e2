package app_test

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/tidings/tidings/internal/testkit/azuritetest"
)

// These tests mostly wait, for leases and backoffs, so more run at once than there are cores.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	code := m.Run()
	if azurite.server != nil {
		azurite.server.Close()
	}
	os.Exit(code)
}

var azurite struct {
	sync.Mutex
	server *azuritetest.Server
}

func sharedAzurite(t *testing.T) *azuritetest.Server {
	azurite.Lock()
	defer azurite.Unlock()
	if azurite.server == nil {
		azurite.server = azuritetest.Launch(t)
	}
	return azurite.server
}
