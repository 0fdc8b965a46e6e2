package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
)

// client keeps connections and writes its requests by hand. It shares the
// machine with the server, and http.Client would take a fifth of it.
type client struct {
	address string
	idle    chan *connection
}

type connection struct {
	net.Conn
	answers *bufio.Reader
}

func newClient(address string) *client {
	return &client{address: address, idle: make(chan *connection, 1000)}
}

// call takes a call such as "GET /healthz", and further header lines. It returns the answer's body.
func (c *client) call(call, headers, body string) ([]byte, error) {
	return c.callAs(adminKey, call, headers, body)
}

func (c *client) callAs(bearer, call, headers, body string) ([]byte, error) {
	var conn *connection
	select {
	case conn = <-c.idle:
	default:
		fresh, err := net.Dial("tcp", c.address)
		if err != nil {
			return nil, err
		}
		conn = &connection{fresh, bufio.NewReader(fresh)}
	}
	if _, err := fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: tidings\r\nAuthorization: Bearer %s\r\n%sContent-Length: %d\r\n\r\n%s", call, bearer, headers, len(body), body); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(conn.answers, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s: %s %v", call, answer, err) //nolint:errorlint // it may be nil
	}
	c.idle <- conn
	return answer, nil
}
