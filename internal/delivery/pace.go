package delivery

import (
	"sync/atomic"
	"time"

	"github.com/tidings/tidings/internal/allowance"
	"github.com/tidings/tidings/internal/key"
	"github.com/tidings/tidings/internal/work"
)

const (
	// turnLease is how long the turn of a process that died still counts as a call under way.
	turnLease = 5 * time.Second
	// longestTurnWait is how long jobs stay at a station for a turn. Beyond it they go back to the ready list.
	longestTurnWait = 2 * time.Second
)

// turn is one call's place under a provider's rate limit. It counts from before the call until a window after its end,
// so the provider never sees too many, however long each took to reach it.
type turn struct {
	station *station
	use     allowance.Use
	// called says that the provider may have seen the call.
	called bool
	// sureUntil is the Unix time in milliseconds until which it counts as under way.
	sureUntil    atomic.Int64
	stopRenewing func()
}

func (r *Route) askTurn(holder string, now time.Time) allowance.Ask {
	until := now.Add(turnLease + time.Duration(r.RateLimit.Window))
	return allowance.Ask{Limit: r.RateLimit.Limit, Use: allowance.Use{Scope: key.Derive("rate", r.Name), Holder: holder, Weight: 1, Until: until}}
}

func (r *Route) limitVerdict() Verdict {
	return Verdict{Reason: ReasonRateLimited, Detail: r.Name + " takes " + r.RateLimit.String(), WaitsFor: providerPrefix + r.Name}
}

// takePaced returns the next job with its turn, or nil. The turn comes first, so that it goes to the most pressing job of that moment.
func (s *station) takePaced() (*job, *turn) {
	s.pace.Lock()
	defer s.pace.Unlock()
	for s.ctx.Err() == nil && s.isBusy() {
		t, wait, err := s.takeTurn()
		switch {
		case t != nil:
			j := s.take()
			if j == nil {
				t.end()
			}
			return j, t
		case err != nil:
			s.giveBack(func(j *job) { j.abandon(err) })
		case wait > longestTurnWait:
			s.giveBack(func(j *job) {
				j.Verdict = s.route.limitVerdict()
				j.done()
			})
			select {
			case s.limited <- time.Now().Add(wait):
			default:
			}
		default:
			work.Pause(s.ctx, wait)
		}
	}
	if s.ctx.Err() != nil {
		s.giveBack((*job).done)
	}
	return nil, nil
}

// takeTurn returns a turn, or else how long it is until one may be free.
func (s *station) takeTurn() (*turn, time.Duration, error) {
	allowances, now := s.distributor.Allowances, time.Now()
	ask := s.route.askTurn(key.New(), now)
	granted, err := allowances.Take(s.ctx, []allowance.Ask{ask}, false, now)
	if err != nil {
		return nil, 0, err
	} else if !granted[0] {
		end, err := allowances.NextEnd(s.ctx, ask.Scope)
		return nil, min(time.Until(end), time.Duration(s.route.RateLimit.Window)), err // a call under way may end at once
	}
	t := &turn{station: s, use: ask.Use}
	t.sureUntil.Store(now.Add(turnLease).UnixMilli())
	t.stopRenewing = every(turnLease/3, func() {
		if now := time.Now(); t.keepUntil(now.Add(turnLease + time.Duration(s.route.RateLimit.Window))) {
			t.sureUntil.Store(now.Add(turnLease).UnixMilli())
		}
	})
	return t, 0, nil
}

func (t *turn) keepUntil(until time.Time) bool {
	t.use.Until = until
	kept, _ := t.station.distributor.Allowances.Keep(t.station.lasting, t.use, time.Now()) // or else it counts a little longer
	return kept
}

// begin reports whether the call may be made. It is true of no turn.
func (t *turn) begin() bool {
	if t == nil {
		return true
	}
	t.called = time.Now().UnixMilli() < t.sureUntil.Load()
	return t.called
}

// end starts the window, or gives back a turn that was not used.
func (t *turn) end() {
	t.stopRenewing()
	if t.called {
		t.keepUntil(time.Now().Add(time.Duration(t.station.route.RateLimit.Window) + time.Millisecond))
	} else {
		t.keepUntil(time.Now())
	}
}

// wakeWhenFree wakes the chunks that the rate limit sent back: few at first, so that a long line is not read for each turn.
func (s *station) wakeWhenFree() {
	const stepEvery = 100 * time.Millisecond
	var next <-chan time.Time
	for count := 1; ; {
		select {
		case <-s.ctx.Done():
			return
		case at := <-s.limited:
			next, count = time.After(time.Until(at)), 1
		case <-next:
			s.wake(providerPrefix+s.route.Name, count)
			if next = nil; count < 1<<20 {
				next, count = time.After(stepEvery), 2*count
			}
		}
	}
}
