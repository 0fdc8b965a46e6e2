package smtp

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/provider"
)

// session sends over one connection, and replaces it when the server has let it go.
type session struct {
	provider *Provider
	conn     *connection // nil once broken
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *session) Usable() bool { return s.conn != nil }

func (s *session) Close() {
	if s.conn == nil {
		return
	}
	if s.conn.announced == nil { // or the server would take it for content
		_ = s.conn.SetDeadline(time.Now().Add(time.Second))
		_, _ = s.conn.command("QUIT") // every message has its answer by now
	}
	s.drop()
}

func (s *session) drop() {
	_ = s.conn.Close()
	s.conn = nil
}

func (s *session) Send(ctx context.Context, m *provider.Outgoing) provider.Result {
	return s.SendBefore(ctx, m, nil)
}

// SendBefore implements provider.Announcer.
func (s *session) SendBefore(ctx context.Context, m, next *provider.Outgoing) provider.Result {
	const largestPooled, envelopeRoom = 256 << 10, 1 << 10
	m = s.conn.fitting(m)
	buffer := buffers.Get().(*[]byte)
	room := slices.Grow((*buffer)[:0], m.Size()+m.Size()/8+2*envelopeRoom)
	data, err := s.provider.signed(appendMessage(room, m, time.Now()), m)
	if err != nil {
		return provider.Result{Outcome: provider.Unavailable, Detail: "DKIM: " + err.Error()}
	}
	if m.Original() != nil {
		data = stuffDots(data)
	}
	data = slices.Grow(data, envelopeRoom) // or the next envelope would copy every mail
	m = s.provider.enveloped(m)
	result := s.deliver(ctx, m, s.provider.enveloped(next), data)
	if mayBlameEnvelope(result, m) {
		result = s.offerPlain(ctx, m, data)
	}
	if cap(data) <= largestPooled {
		*buffer = data
		buffers.Put(buffer)
	}
	if result.Outcome == provider.Accepted {
		result.ProviderMessageID = m.MessageID
		s.provider.controls.note(m)
	}
	result.Detail = s.provider.redact(result.Detail)
	return result
}

// deliver is offer, and once more on a new connection if this one took nothing of the message: servers close kept ones.
func (s *session) deliver(ctx context.Context, m, next *provider.Outgoing, data []byte) provider.Result {
	if s.conn != nil {
		if result, stale := s.offer(m, next, data); !stale {
			return result
		}
	}
	var err error
	s.conn, err = s.provider.connect(ctx)
	if err != nil {
		return provider.Result{Outcome: provider.Unavailable, Detail: err.Error()}
	}
	result, _ := s.transact(m, nil, data)
	return result
}

// offer is transact, unless the connection has begun another transaction, or was logged in with a token that is about
// to end, and would end with it.
func (s *session) offer(m, next *provider.Outgoing, data []byte) (result provider.Result, stale bool) {
	isTaken := s.conn.announced != nil && !s.conn.announced.serves(m)
	isEnding := s.conn.token != nil && s.conn.transactions > 0 && s.provider.tokens.isDue(s.conn.token)
	if isTaken || isEnding {
		s.Close()
		return provider.Result{}, true
	}
	return s.transact(m, next, data)
}

// transact offers one message. Stale means that it did not go, and that a new connection may fare better.
func (s *session) transact(m, next *provider.Outgoing, data []byte) (result provider.Result, stale bool) {
	if !s.conn.takesAddressesOf(m) {
		return unfit("an address is not ASCII, and the server does not offer SMTPUTF8"), false
	}
	if limit, _ := strconv.Atoi(s.conn.extensions["SIZE"]); limit > 0 && len(data) > limit {
		return unfit(fmt.Sprintf("the message has %d bytes, and the server takes %d", len(data), limit)), false
	}

	s.conn.transactions++
	_ = s.conn.SetDeadline(time.Now().Add(min(commandTimeout, s.provider.Timeout)))
	replies, err := s.conn.envelope(m)
	for step, r := range replies {
		if !r.goesOn(step) {
			return s.refused(step, r, replies, err, m)
		}
	}
	if err != nil {
		s.drop()
		if len(replies) == 0 {
			return provider.Result{Outcome: provider.Unavailable, Detail: "the connection broke: " + err.Error()}, true
		}
		return brokeEarly(err), false
	}
	return s.content(data, m, next)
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

func needsUTF8(m *provider.Outgoing) bool {
	return !isASCII(m.From.Address) || !isASCII(m.ReturnPath) || !isASCII(m.To.Address)
}

func (c *connection) takesAddressesOf(m *provider.Outgoing) bool {
	return !needsUTF8(m) || c.offers("SMTPUTF8")
}

func commandsFor(m *provider.Outgoing) [3]string {
	from := "MAIL FROM:<" + senderOf(m) + ">"
	if has8Bits(m) {
		from += " BODY=8BITMIME"
	}
	if needsUTF8(m) {
		from += " SMTPUTF8"
	}
	return [...]string{from, "RCPT TO:<" + m.To.Address + ">", "DATA"}
}

func appendEnvelope(b []byte, m *provider.Outgoing) []byte {
	for _, command := range commandsFor(m) {
		b = appendAll(b, command, "\r\n")
	}
	return b
}

// envelope sends the commands at once where the server allows it (RFC 2920), and else stops at the first refusal.
func (c *connection) envelope(m *provider.Outgoing) ([]reply, error) {
	if announced := c.announced; announced != nil {
		c.announced = nil
		return announced.replies, nil
	}
	if c.offers("PIPELINING") {
		if _, err := c.Write(appendEnvelope(nil, m)); err != nil {
			return nil, err
		}
		return c.readEnvelopeReplies()
	}
	var replies []reply
	for step, command := range commandsFor(m) {
		r, err := c.command(command)
		if err != nil {
			return replies, err
		}
		replies = append(replies, r)
		if !r.goesOn(step) {
			break
		}
	}
	return replies, nil
}

// readEnvelopeReplies stops early at one that ends the session, or after which the server waits for content.
func (c *connection) readEnvelopeReplies() ([]reply, error) {
	replies := make([]reply, 0, stepContent)
	for range stepContent {
		r, err := c.read()
		if err != nil {
			return replies, err
		}
		replies = append(replies, r)
		if r.code == 421 || r.code == 354 {
			break
		}
	}
	return replies, nil
}

// refused ends a transaction, and keeps the connection if that is safe and of any use.
func (s *session) refused(
	step int,
	r reply,
	replies []reply,
	err error,
	m *provider.Outgoing,
) (result provider.Result, stale bool) {
	result = refusal(step, r, m)
	// Servers end a session that is idle or has had many messages, and each has its own words for that.
	isKept := s.conn.transactions > 1
	isSpent := r.code == 421 || (step == stepMail && r.code < 500) || sessionWords.MatchString(r.text)
	stale = isSpent && !result.Throttled && (isKept || (step == stepMail && r.code == 421))
	if s.conn.token != nil && r.refusesToken() {
		s.provider.tokens.discard(s.conn.token)
		s.drop()
		return result, isKept
	}
	last := replies[len(replies)-1]
	switch {
	// After a 354 only the final dot would end it, and that could deliver an empty message.
	case stale || err != nil || last.code == 354 || last.code == 421:
		s.drop()
	case s.conn.announced != nil: // the server has gone on to the next
	case s.conn.expect("RSET", "RSET", 250) != nil:
		s.drop()
	case step == stepRecipient:
		s.judgeByControl(&result, m)
	}
	return result, stale
}

// content sends the message, and behind it the envelope of the next if there is one.
func (s *session) content(data []byte, m, next *provider.Outgoing) (result provider.Result, stale bool) {
	_ = s.conn.SetDeadline(time.Now().Add(s.provider.Timeout))
	announces := next != nil && s.CanAnnounce() && s.conn.takesAddressesOf(next) && !has8Bits(next)
	wire := data
	if announces {
		wire = appendEnvelope(data, next)
	}
	// The final dot is at the very end, so a write that fails well short of it has delivered nothing.
	// TLS counts only whole records, which the margin allows for.
	const margin = 32 << 10
	written, err := s.conn.Write(wire)
	if err != nil && written+margin < len(data) {
		s.drop()
		return brokeEarly(err), false
	}
	var r reply
	if err == nil {
		r, err = s.conn.read()
	}
	if err != nil {
		if announces {
			s.provider.beWary()
		}
		s.drop()
		return provider.Result{Outcome: provider.Unknown, Detail: "no answer to the message: " + err.Error()}, false
	}
	if announces {
		return s.hearAnnouncement(r, m, next)
	}
	return s.answered(r, m)
}

// answered judges the reply to the content.
func (s *session) answered(r reply, m *provider.Outgoing) (result provider.Result, stale bool) {
	switch {
	case r.goesOn(stepContent):
		return accepted(r), false
	case r.code < 400:
		s.drop()
		return senseless(r), false
	}
	return s.refused(stepContent, r, []reply{r}, nil, m)
}

func accepted(r reply) provider.Result {
	return provider.Result{Outcome: provider.Accepted, Code: r.code, Detail: r.String()}
}

func senseless(r reply) provider.Result {
	return provider.Result{
		Outcome: provider.Unknown,
		Code:    r.code,
		Detail:  "an answer that makes no sense: " + r.String(),
	}
}

func brokeEarly(err error) provider.Result {
	return provider.Result{
		Outcome: provider.Deferred,
		Detail:  "the connection broke before the message was complete: " + err.Error(),
	}
}

func unfit(detail string) provider.Result {
	return provider.Result{Outcome: provider.Rejected, Specific: true, Detail: detail}
}
