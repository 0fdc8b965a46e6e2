package delivery

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/ids"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/provider"
	"github.com/tidings/tidings/internal/work"
)

const (
	// shutdownGrace is how long a stopping sender keeps trying to record a result.
	shutdownGrace = 20 * time.Second
	// crowdedPause is the wait of a sender that a provider turned away while others are connected.
	crowdedPause = 5 * time.Second
)

// sender has at most one message on the wire. It hands in each result together with its next claim.
type sender struct {
	*station
	session provider.Session
	// openedAt is when the session was.
	openedAt time.Time
	// answered is the job whose result is still to be stored.
	answered *job
	result   *message.Step
	// hasPlace says that it is one of those who may work while campaigns give way.
	hasPlace bool
	lookahead
}

func (s *sender) work() {
	for {
		if s.sendNext() {
			continue
		}
		s.recordResult()
		s.expectOnly(nil)
		if !s.rest() {
			s.disconnect()
			return
		}
	}
}

// sendNext reports false when there is no job that may go.
func (s *sender) sendNext() bool {
	var t *turn
	j, prepared := s.takeHeld()
	switch {
	case j != nil:
	case s.needsTurns():
		s.recordResult() // the wait may be long
		s.expectOnly(nil)
		j, t = s.takePaced()
	default:
		j = s.take()
	}
	if j == nil {
		return false
	}
	defer s.finish(j.Address)
	if t != nil {
		defer t.end()
	}
	s.send(j, t, prepared)
	return true
}

// send renders the job's message, unless it is given.
func (s *sender) send(j *job, t *turn, outgoing *provider.Outgoing) {
	if s.distributor.isMisplaced(j) { // it was on its way here when the providers changed
		s.giveUp(j, nil)
		return
	}
	if s.session != nil && (!s.session.Usable() || s.hasRefusedSince(j.BusinessUnit, s.openedAt)) {
		s.disconnect()
	}
	s.expectOnly(outgoing)
	s.giveWay(j, t)
	defer s.leavePlace()

	var err error
	if outgoing == nil {
		outgoing, err = s.prepareSafely(j)
	}
	if outgoing == nil {
		s.giveUp(j, err)
		return
	}
	s.lookAhead()
	if !s.admit(j) {
		return
	}
	refund, err := s.clear(j)
	if err != nil || j.Verdict.Reason != "" {
		s.giveUp(j, err)
		return
	}
	if outgoing.Untracked != j.RefusesTracking { // the gates have just heard of it
		outgoing, err = s.prepareSafely(j)
		if outgoing == nil {
			s.giveUp(j, err)
			return
		}
	}
	if outcome := s.claimAndCall(j, t, outgoing); refund != nil && outcome.IsRefusal() {
		refund(s.lasting)
	}
}

// prepareSafely fails a message that makes our code panic, since it would do so every time.
func (s *sender) prepareSafely(j *job) (outgoing *provider.Outgoing, err error) {
	panicked := panics.Catch(func() error {
		outgoing, err = s.prepare(j)
		return nil
	})
	if panicked != nil {
		s.distributor.Log.Error("a message could not be made", "message", j.ID, "error", panicked)
		j.Verdict = gate.FailureOf(errors.New("it could not be made; the log says why"))
	}
	return outgoing, err
}

// clear asks the gates for the last time, and takes an SMS's segments from the budget.
func (s *sender) clear(j *job) (refund func(context.Context), err error) {
	if err := s.ctx.Err(); err != nil {
		return nil, err
	}
	if err := s.askAgain(j); err != nil {
		return nil, err
	}
	if j.Verdict.Reason != "" || !j.Channel.HasSegments() {
		return nil, nil //nolint:nilnil // there is nothing to refund
	}
	return s.distributor.Budgets.Spend(s.ctx, &j.Candidate)
}

// giveUp returns a job that is not to be claimed: for its verdict, or after a fault of ours.
func (s *sender) giveUp(j *job, err error) {
	s.recordResult()
	if err != nil && s.ctx.Err() == nil {
		j.abandon(err)
	} else {
		j.done()
	}
}

// claimAndCall returns no outcome when the claim was lost.
func (s *sender) claimAndCall(j *job, t *turn, outgoing *provider.Outgoing) provider.Outcome {
	attempt := message.Attempt{
		Claim:    ids.New(),
		Provider: s.route.Name,
		Tie:      s.route.Tie,
		From:     outgoing.From.Address,
		ReplyTo:  outgoing.UnitReplyTo,
		Segments: outgoing.Segments,
	}
	if !j.Sensitive { // or trying every code would find the one that it was made of
		attempt.Digest = outgoing.Digest()
	}
	if t != nil {
		attempt.Claim = t.claim
	}
	claim := &message.Step{Message: j.Message, Apply: s.distributor.Policy.Claim(attempt)}
	if err := s.record(claim); err != nil {
		j.abandon(err)
		return ""
	}
	if !claim.Applied {
		j.done()
		return ""
	}
	if !t.begin() {
		lapsed := provider.Result{
			Outcome: provider.Unavailable,
			Detail:  "its turn under the rate limit ran out before the call, which was not made",
		}
		s.answered = j
		s.result = &message.Step{
			Message: j.Message,
			Apply:   s.distributor.Policy.Settle(attempt.Claim, message.Answer{Result: lapsed}),
		}
		return lapsed.Outcome
	}
	_, domain, _ := strings.Cut(cmp.Or(j.Attempts[0].From, attempt.From), "@")
	outgoing.Claim = attempt.Claim
	s.giveMessageID(outgoing, s.mailID(j)+"@"+domain)
	s.leavePlace()
	j, result := s.call(j, outgoing)
	if t != nil && !result.Outcome.IsRefusal() {
		t.segments = max(1, outgoing.Segments)
	}
	s.takeResult(j, attempt, message.Answer{Result: result})
	return result.Outcome
}

// mailID returns what stands before the @ of a message's Message-ID.
func (s *sender) mailID(j *job) string {
	if s.distributor.Tags == nil {
		return j.ID
	}
	return s.distributor.Tags.Sealed(j.ID, j.CreatedAt)
}

// admit connects, unless an outage has begun since the job came. If it reports false, it has given the job away.
func (s *sender) admit(j *job) bool {
	if s.session == nil {
		s.recordResult() // connecting may take long
	}
	s.mu.Lock()
	turnedAway := s.turnAway(j)
	s.mu.Unlock()
	return !turnedAway && (s.session != nil || s.connect(j))
}

// takeResult tells the station and the tracker of an answer, and readies it to be stored.
func (s *sender) takeResult(j *job, attempt message.Attempt, result message.Answer) {
	d := s.distributor
	if j.Sensitive && result.Code != 0 && result.Outcome != provider.Unavailable {
		result.Detail = result.Codes() // the text may quote the message
	}
	var misjudged []refusal
	if result.Outcome == provider.Unavailable {
		j.Verdict = s.reportOutage(unavailable, result.Detail)
		result.Detail = j.Verdict.Detail
	} else {
		misjudged = s.reportAnswer(j, attempt.Claim, &result)
	}
	result.FailsOver = d.failsOver(j, result.Result)
	result.HasRecourse = d.hasRecourse(j, result.Result)
	err := s.persist(func(ctx context.Context, _ bool) error {
		if len(misjudged) > 0 {
			return d.reprieve(ctx, misjudged, result.HeldAs)
		}
		return d.Tracker.NoteResult(ctx, s.route, j.Message, attempt, result.Result)
	})
	if err != nil {
		j.abandon(err)
		return
	}
	s.answered = j
	s.result = &message.Step{Message: j.Message, Apply: d.Policy.Settle(attempt.Claim, result)}
}

// reportAnswer notes how a call ended that found the provider there.
func (s *station) reportAnswer(j *job, claim string, r *message.Answer) (misjudged []refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkedAt, s.withheld = clock.Now(), false
	if r.Outcome == provider.Unknown {
		s.reportDoubt(r.Detail)
		return nil
	}
	s.reportClearAnswer(j)
	if r.Outcome == provider.Accepted {
		s.brake.accepted++
		s.activity.countAcceptance(s.checkedAt)
		s.reportAcceptance(j)
		return nil
	}
	if r.Throttled {
		s.brake.apply(time.Now(), cmp.Or(r.RetryAfter, s.distributor.Policy.ShortBackoff()))
	}
	return s.reportRefusal(j, claim, r)
}

// connect opens a session. If it cannot, it gives the job away.
func (s *sender) connect(j *job) bool {
	session, err := s.route.Provider.Open(s.ctx)
	switch {
	case err == nil:
		s.session, s.openedAt = session, time.Now()
		s.countSession(1)
		return true
	case s.ctx.Err() != nil:
		j.done()
	case s.countSession(0) > 0:
		// The provider limits connections, and those that it allowed can do the work.
		s.push([]*job{j})
		work.Pause(s.ctx, min(crowdedPause, s.distributor.Policy.RetryBackoff))
	default:
		j.Verdict = s.reportOutage(unreachable, err.Error())
		j.done()
	}
	return false
}

func (s *sender) disconnect() {
	if s.session != nil {
		s.session.Close()
		s.session, s.announced = nil, nil
		s.countSession(-1)
	}
}

// recordResult stores the last result now, since no claim is about to follow.
func (s *sender) recordResult() {
	_ = s.record(nil) // a failure goes to the answered job's run
}

// record stores the last result, if one is waiting, and a claim, if one is given, in one write.
func (s *sender) record(claim *message.Step) error {
	var steps []*message.Step
	if s.result != nil {
		steps = append(steps, s.result)
	}
	if claim != nil {
		steps = append(steps, claim)
	}
	err := s.persist(func(ctx context.Context, again bool) error {
		return message.Commit(ctx, s.distributor.Store, again, steps...)
	})
	if s.answered != nil {
		if err != nil {
			s.answered.abandon(err)
		} else {
			s.answered.done()
		}
		s.answered, s.result = nil, nil
	}
	return err
}

// persist outlasts a store that is away: the write is retried, never the send.
func (s *sender) persist(write func(ctx context.Context, again bool) error) error {
	var giveUp time.Time
	for failures := 0; ; failures++ {
		err := write(s.lasting, failures > 0)
		if err == nil {
			return nil
		}
		if failures == 0 {
			s.distributor.Log.Warn("a message's state could not be stored; trying again", "error", err)
		}
		if s.distributor.ctx.Err() != nil && giveUp.IsZero() {
			giveUp = time.Now().Add(shutdownGrace)
		}
		if !giveUp.IsZero() && time.Now().After(giveUp) {
			return err
		}
		time.Sleep(work.Backoff(10*time.Millisecond, failures, time.Second))
	}
}
