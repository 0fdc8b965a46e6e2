package main

import (
	"bufio"
	"bytes"
	"net"
	"sync/atomic"
)

// sink is an SMTP server that only counts, so that it costs the machine as little as it can.
type sink struct {
	listener net.Listener
	messages atomic.Int64
	bytes    atomic.Int64
	// arrived, when set, is told each message's recipient.
	arrived atomic.Pointer[func(recipient string)]
}

func startSink() (*sink, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &sink{listener: listener}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn)
		}
	}()
	return s, nil
}

func (s *sink) port() int { return s.listener.Addr().(*net.TCPAddr).Port }

func (s *sink) serve(conn net.Conn) {
	defer conn.Close()
	in, out := bufio.NewReaderSize(conn, 16<<10), []byte("220 sink\r\n")
	var recipient string
	for inData, size := false, 0; ; {
		if in.Buffered() == 0 && len(out) > 0 {
			if _, err := conn.Write(out); err != nil {
				return
			}
			out = out[:0]
		}
		line, err := in.ReadSlice('\n')
		reply := "250 ok\r\n"
		switch {
		case err != nil:
			return
		case inData && string(line) != ".\r\n":
			size, reply = size+len(line), ""
		case inData:
			if arrived := s.arrived.Load(); arrived != nil {
				(*arrived)(recipient)
			}
			s.bytes.Add(int64(size))
			s.messages.Add(1)
			inData, size = false, 0
		case bytes.HasPrefix(line, []byte("EHLO")):
			reply = "250-sink\r\n250 PIPELINING\r\n"
		case bytes.HasPrefix(line, []byte("RCPT")):
			recipient = string(bytes.Trim(line[len("RCPT TO:"):], "<>\r\n"))
		case bytes.HasPrefix(line, []byte("DATA")):
			inData, reply = true, "354 go on\r\n"
		case bytes.HasPrefix(line, []byte("QUIT")):
			reply = "221 bye\r\n"
		}
		out = append(out, reply...)
	}
}
