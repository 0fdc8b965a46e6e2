package smtp

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/consent"
	"github.com/tidings/tidings/internal/delivery"
)

// session sends over one connection, and replaces it when the server has let it go.
type session struct {
	provider *Provider
	conn     *connection // nil once broken
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *session) Usable() bool { return s.conn != nil }

func (s *session) Close() {
	if s.conn != nil {
		_ = s.conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = s.conn.command("QUIT") // every message has its answer by now
		s.drop()
	}
}

func (s *session) drop() {
	_ = s.conn.Close()
	s.conn = nil
}

func (s *session) Send(ctx context.Context, m *delivery.Outgoing) delivery.Result {
	const largestPooled = 256 << 10
	buffer := buffers.Get().(*[]byte)
	data := appendMessage((*buffer)[:0], m, time.Now())
	if signer := s.provider.DKIM; signer != nil {
		var err error
		if data, err = signer.sign(data); err != nil {
			return delivery.Result{Outcome: delivery.Unavailable, Detail: "DKIM: " + err.Error()}
		}
	}
	result, stale := s.transact(m, data)
	if stale {
		// Servers close kept connections, and this one took nothing of the message.
		var err error
		if s.conn, err = s.provider.connect(ctx); err != nil {
			result = delivery.Result{Outcome: delivery.Unavailable, Detail: err.Error()}
		} else {
			result, _ = s.transact(m, data)
		}
	}
	if cap(data) <= largestPooled {
		*buffer = data
		buffers.Put(buffer)
	}
	if result.Outcome == delivery.Accepted {
		result.ProviderMessageID = m.MessageID
	}
	result.Detail = s.provider.redact(result.Detail)
	return result
}

// transact offers one message. Stale means that the connection failed before the server had considered it.
func (s *session) transact(m *delivery.Outgoing, data []byte) (result delivery.Result, stale bool) {
	from := "MAIL FROM:<" + m.From.Address + ">"
	if !isASCII(m.From.Address + m.To.Address) {
		if !s.conn.offers("SMTPUTF8") {
			return delivery.Result{Outcome: delivery.Rejected, Detail: "an address is not ASCII, and the server does not offer SMTPUTF8"}, false
		}
		from += " SMTPUTF8"
	}
	if limit, _ := strconv.Atoi(s.conn.extensions["SIZE"]); limit > 0 && len(data) > limit {
		return delivery.Result{Outcome: delivery.Rejected, Detail: fmt.Sprintf("the message has %d bytes, and the server takes %d", len(data), limit)}, false
	}

	_ = s.conn.SetDeadline(time.Now().Add(min(commandTimeout, s.provider.Timeout)))
	replies, err := s.conn.envelope([...]string{from, "RCPT TO:<" + m.To.Address + ">", "DATA"})
	for step, r := range replies {
		if !r.goesOn(step) {
			s.abandon(replies, err)
			return refusal(step, r, m), step == stepMail && r.code == 421
		}
	}
	if err != nil {
		s.drop()
		if len(replies) == 0 {
			return delivery.Result{Outcome: delivery.Unavailable, Detail: "the connection broke: " + err.Error()}, true
		}
		return brokeEarly(err), false
	}
	return s.content(data, m), false
}

// The steps of a transaction.
const (
	stepMail = iota
	stepRecipient
	stepData
	stepContent
)

func (r reply) goesOn(step int) bool {
	if step == stepData {
		return r.code == 354
	}
	return r.code/100 == 2
}

// envelope sends the commands at once where the server allows it (RFC 2920), and else stops at the first refusal.
func (c *connection) envelope(commands [3]string) ([]reply, error) {
	pipelined := c.offers("PIPELINING")
	if pipelined {
		if _, err := io.WriteString(c, strings.Join(commands[:], "\r\n")+"\r\n"); err != nil {
			return nil, err
		}
		commands = [3]string{}
	}
	replies := make([]reply, 0, len(commands))
	for step, command := range commands {
		r, err := c.command(command)
		if err != nil {
			return replies, err
		}
		if replies = append(replies, r); r.code == 421 || (!pipelined && !r.goesOn(step)) {
			break
		}
	}
	return replies, nil
}

// abandon ends a transaction that was refused, and keeps the connection if that is safe.
func (s *session) abandon(replies []reply, err error) {
	last := replies[len(replies)-1]
	// After a 354 only the final dot would end it, and that could deliver an empty message.
	if err != nil || last.code == 354 || last.code == 421 || s.conn.expect("RSET", "RSET", 250) != nil {
		s.drop()
	}
}

func (s *session) content(data []byte, m *delivery.Outgoing) delivery.Result {
	_ = s.conn.SetDeadline(time.Now().Add(s.provider.Timeout))
	// The final dot is at the very end, so a write that fails well short of it has delivered nothing.
	// TLS counts only whole records, which the margin allows for.
	const margin = 32 << 10
	written, err := s.conn.Write(data)
	if err != nil && written+margin < len(data) {
		s.drop()
		return brokeEarly(err)
	}
	var r reply
	if err == nil {
		r, err = s.conn.read()
	}
	switch {
	case err != nil:
		s.drop()
		return delivery.Result{Outcome: delivery.Unknown, Detail: "no answer to the message: " + err.Error()}
	case r.goesOn(stepContent):
		return delivery.Result{Outcome: delivery.Accepted, Code: r.code, Detail: r.String()}
	case r.code < 400:
		s.drop()
		return delivery.Result{Outcome: delivery.Unknown, Code: r.code, Detail: "an answer that makes no sense: " + r.String()}
	}
	s.abandon([]reply{r}, nil)
	return refusal(stepContent, r, m)
}

func brokeEarly(err error) delivery.Result {
	return delivery.Result{Outcome: delivery.Deferred, Detail: "the connection broke before the message was complete: " + err.Error()}
}

// refusal says whose fault a refusal is: the message's for good, the message's for now, or the provider's.
func refusal(step int, r reply, m *delivery.Outgoing) delivery.Result {
	result := delivery.Result{Outcome: delivery.Deferred, Code: r.code, Detail: r.String()}
	permanent := r.code >= 500
	switch {
	case r.code == 530 || r.code == 535:
		// Authentication is needed. After MAIL that may concern one address, which must not hold up the others.
		if step == stepMail {
			result.Outcome = delivery.Unavailable
		}
	case step == stepMail:
		if r.code == 421 || (permanent && !m.OwnSender) {
			result.Outcome = delivery.Unavailable
		}
	case step == stepRecipient && r.code == 552 && !strings.HasPrefix(r.text, "5.2.") && !strings.HasPrefix(r.text, "5.3."):
		// RFC 5321 has this mean too many recipients, for now.
	case step == stepRecipient && blamesSetup(r.text):
		// Postfix reports these faults of ours only now. Mending the set-up must still find the message.
	case permanent:
		// No such mailbox, a mailbox that has moved, and a domain that takes no mail. Policy and a full mailbox may pass.
		status, _, _ := strings.Cut(r.text, " ")
		if result.Outcome = delivery.Rejected; step == stepRecipient && slices.Contains([]string{"5.1.1", "5.1.6", "5.1.10"}, status) {
			result.Suppress = consent.Bounce
		}
	}
	return result
}

func blamesSetup(text string) bool {
	text = strings.ToLower(text)
	for _, phrase := range []string{"relay access denied", "relaying denied", "relay not permitted", "unable to relay", "sender address rejected", "client host rejected"} {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
