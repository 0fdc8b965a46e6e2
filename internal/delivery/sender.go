package delivery

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/key"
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
	session Session
	// answered is the job whose result is still to be stored.
	answered *job
	result   *step
}

func (s *sender) work() {
	for {
		if s.sendNext() {
			continue
		}
		s.recordResult()
		if !s.rest() {
			s.disconnect()
			return
		}
	}
}

// sendNext reports false when there is no job that may go.
func (s *sender) sendNext() bool {
	var j *job
	var t *turn
	if s.route.RateLimit == nil {
		j = s.take()
	} else {
		s.recordResult() // the wait may be long
		if j, t = s.takePaced(); j != nil {
			defer t.end()
		}
	}
	if j != nil {
		s.send(j, t)
	}
	return j != nil
}

func (s *sender) send(j *job, t *turn) {
	if s.session != nil && !s.session.Usable() {
		s.disconnect()
	}
	outgoing, err := s.prepare(j)
	if outgoing != nil {
		leave, admitted := s.admit(j)
		defer leave()
		if !admitted {
			return
		}
		err = cmp.Or(s.ctx.Err(), s.distributor.askAgain(s.ctx, []*job{j}))
	}
	var refund func(context.Context)
	if err == nil && j.Verdict.Reason == "" && j.Channel == catalog.SMS {
		refund, err = s.distributor.Budgets.spend(s.ctx, &j.Candidate)
	}
	if err != nil || j.Verdict.Reason != "" {
		s.recordResult()
		if err != nil {
			j.abandon(err)
		} else {
			j.done()
		}
		return
	}
	if outcome := s.claimAndCall(j, t, outgoing); refund != nil && outcome.isRefusal() {
		refund(s.lasting)
	}
}

// claimAndCall returns no outcome when the claim was lost.
func (s *sender) claimAndCall(j *job, t *turn, outgoing *Outgoing) Outcome {
	attempt := Attempt{Claim: key.New(), Provider: s.route.Name, From: outgoing.From.Address, Segments: outgoing.Segments}
	claim := &step{message: j.Message, apply: s.distributor.Policy.claim(attempt)}
	if err := s.record(claim); err != nil {
		j.abandon(err)
		return ""
	}
	if !claim.applied {
		j.done()
		return ""
	}
	if !t.begin() {
		lapsed := Result{Outcome: Unavailable, Detail: "its turn under the rate limit ran out before the call, which was not made"}
		s.answered, s.result = j, &step{message: j.Message, apply: s.distributor.Policy.settle(attempt.Claim, lapsed)}
		return lapsed.Outcome
	}
	_, domain, _ := strings.Cut(cmp.Or(j.Attempts[0].From, attempt.From), "@")
	outgoing.Claim, outgoing.MessageID = attempt.Claim, j.ID+"@"+domain
	result := s.call(j, attempt.Claim, outgoing)
	s.takeResult(j, attempt, result)
	return result.Outcome
}

// admit waits until the provider may be called, and connects. If it cannot, it gives the job away.
func (s *sender) admit(j *job) (leave func(), admitted bool) {
	leave = func() {}
	if wait, down := s.restrictions(); wait > 0 || down || s.session == nil {
		s.recordResult()
		work.Pause(s.ctx, wait)
		if down {
			// A call that finds the outage still on may cost its message an unknown outcome, so one tries at a time.
			s.trial.Lock()
			if _, down = s.restrictions(); down {
				leave = s.trial.Unlock
			} else {
				s.trial.Unlock()
			}
		}
		if j.Verdict = s.closure(); j.Verdict != (Verdict{}) {
			j.done()
			return leave, false
		}
	}
	return leave, s.session != nil || s.connect(j)
}

// takeResult tells the station and the tracker of an answer, and readies it to be stored.
func (s *sender) takeResult(j *job, attempt Attempt, result Result) {
	if j.Sensitive && result.Code != 0 && result.Outcome != Unavailable {
		result.Detail = strconv.Itoa(result.Code) // the text may quote the message
	}
	if result.Outcome == Unavailable {
		j.Verdict = s.reportOutage(result.Detail)
		result.Detail = j.Verdict.Detail
	} else {
		s.reportAnswer(result)
	}
	result.failsOver, result.hasRecourse = s.distributor.failsOver(j, result), s.distributor.hasRecourse(j, result)
	err := s.persist(func(ctx context.Context, _ bool) error {
		return s.distributor.Tracker.noteResult(ctx, j.Message, attempt, result)
	})
	if err != nil {
		j.abandon(err)
		return
	}
	s.answered, s.result = j, &step{message: j.Message, apply: s.distributor.Policy.settle(attempt.Claim, result)}
}

// connect opens a session. If it cannot, it gives the job away.
func (s *sender) connect(j *job) bool {
	session, err := s.route.Provider.Open(s.ctx)
	switch {
	case err == nil:
		s.session = session
		s.countSession(1)
		return true
	case s.ctx.Err() != nil:
		j.done()
	case s.countSession(0) > 0:
		// The provider limits connections, and those that it allowed can do the work.
		s.push(j.run.item.Lane, []*job{j})
		work.Pause(s.ctx, min(crowdedPause, s.distributor.Policy.RetryBackoff))
	default:
		j.Verdict = s.reportOutage(err.Error())
		j.done()
	}
	return false
}

func (s *sender) disconnect() {
	if s.session != nil {
		s.session.Close()
		s.session = nil
		s.countSession(-1)
	}
}

// recordResult stores the last result now, since no claim is about to follow.
func (s *sender) recordResult() {
	_ = s.record(nil) // a failure goes to the answered job's run
}

// record stores the last result, if one is waiting, and a claim, if one is given, in one write.
func (s *sender) record(claim *step) error {
	var steps []*step
	if s.result != nil {
		steps = append(steps, s.result)
	}
	if claim != nil {
		steps = append(steps, claim)
	}
	err := s.persist(func(ctx context.Context, again bool) error { return commit(ctx, s.distributor.Store, again, steps...) })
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
		if s.ctx.Err() != nil && giveUp.IsZero() {
			giveUp = time.Now().Add(shutdownGrace)
		}
		if !giveUp.IsZero() && time.Now().After(giveUp) {
			return err
		}
		time.Sleep(work.Backoff(10*time.Millisecond, failures, time.Second))
	}
}
