// Package redistest starts a real Redis on a free loopback port.
package redistest

import (
	"net"
	"os/exec"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/tidings/tidings/internal/testkit/apitest"
)

// Server is a running Redis that keeps nothing on disk.
type Server struct {
	URL    string
	Client *redis.Client

	t       testing.TB
	port    string
	command *exec.Cmd
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	apitest.Program(t, "install Debian's redis-server package", "redis-server")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()
	s := &Server{URL: "redis://" + address, Client: redis.NewClient(&redis.Options{Addr: address}), t: t}
	_, s.port, _ = net.SplitHostPort(address)
	s.Resume()
	t.Cleanup(func() {
		_ = s.Client.Close()
		s.Kill()
	})
	return s
}

// Kill ends the server, and with it all that it held.
func (s *Server) Kill() {
	_ = s.command.Process.Kill() // it may have ended already
	_ = s.command.Wait()
}

// Resume starts an empty server on the same port.
func (s *Server) Resume() {
	s.t.Helper()
	s.command = exec.Command("redis-server", "--bind", "127.0.0.1", "--port", s.port, "--save", "", "--dir", s.t.TempDir())
	if err := s.command.Start(); err != nil {
		s.t.Fatal(err)
	}
	apitest.Eventually(s.t, "Redis to answer", func() bool { return s.Client.Ping(s.t.Context()).Err() == nil })
}
