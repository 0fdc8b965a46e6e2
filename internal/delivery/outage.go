package delivery

import (
	"cmp"
	"math"
	"time"

	"github.com/tidings/tidings/internal/clock"
	"github.com/tidings/tidings/internal/work"
)

const (
	// providerPrefix begins the condition of messages that wait for an outage to end, or for a turn.
	providerPrefix = "provider:"
	// longestProbePause bounds how late the end of an outage is noticed.
	longestProbePause = 8 * time.Second
	// So many unknown outcomes in a row are an outage. A probe may then cost a message its certainty, so probes become rarer.
	unknownsInOutage   = 5
	costlyProbeBackoff = 10 // times the policy's backoff
	// longestThrottle bounds how long senders wait on one hint.
	longestThrottle = time.Minute
)

// outageVerdict leaves out the cause, which may name a host or another business unit's address.
func (s *station) outageVerdict() Verdict {
	return Verdict{Reason: ReasonProviderDown, Detail: s.route.Name + " is unavailable; the log and /v1/providers say why", WaitsFor: providerPrefix + s.route.Name}
}

// reportOutage holds all of the provider's messages, and returns the verdict that they get.
func (s *station) reportOutage(detail string) Verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unknowns = 0
	s.close(detail)
	return s.outageVerdict()
}

// Suspend begins an outage of a provider whose receipts tell of a fault in the account.
func (d *Distributor) Suspend(provider, cause string) {
	for _, s := range d.stations {
		if s.route.Name == provider {
			s.mu.Lock()
			s.suspension = cause
			s.mu.Unlock()
			s.suspend(cause)
		}
	}
}

func (s *station) suspend(cause string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.distributor.Standby {
		s.probation = 2
		s.close("it accepts messages and then fails them: " + cause)
	}
}

// close turns jobs away until the next probe. The caller holds mu.
func (s *station) close(detail string) {
	if s.outage, s.closed = detail, true; s.downSince.IsZero() {
		s.downSince = clock.Now()
		s.distributor.Log.Error("provider is unavailable; its messages wait", "provider", s.route.Name, "cause", detail)
		s.signal()
	}
	s.turnAway()
}

// restrictions says how long the provider has asked us to wait, and whether it is in an outage.
func (s *station) restrictions() (wait time.Duration, down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Until(s.throttledUntil), !s.downSince.IsZero()
}

// closure returns the verdict of a job that may not try now, or the zero one.
func (s *station) closure() Verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return s.outageVerdict()
	}
	return Verdict{}
}

// reportAnswer notes how a call ended. Any clear answer ends an outage.
func (s *station) reportAnswer(r Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Outcome == Unknown {
		if s.unknowns++; s.unknowns >= unknownsInOutage || !s.downSince.IsZero() {
			s.close("calls end with no clear answer; the last: " + r.Detail)
		}
		return
	}
	if s.unknowns = 0; r.Throttled {
		s.throttledUntil = time.Now().Add(min(cmp.Or(r.RetryAfter, min(time.Second, s.distributor.Policy.RetryBackoff)), longestThrottle))
	}
	if s.probation > 0 && !s.closed {
		s.probation--
		s.close(s.outage)
	}
	if !s.downSince.IsZero() && !s.closed {
		s.downSince, s.outage = time.Time{}, ""
		s.distributor.Log.Info("provider is available again", "provider", s.route.Name)
		s.signal()
	}
}

func (s *station) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// superviseOutages lets one waiting chunk try now and then, and wakes them all once one gets through.
func (s *station) superviseOutages() {
	condition := providerPrefix + s.route.Name
	all := condition
	if s.distributor.Routes.first(func(r *Route) bool { return r.Failover == s.route.Name }) != nil {
		all = "" // messages that wait for another provider may now come here
	}
	for probes := 0; s.ctx.Err() == nil; {
		var probe <-chan time.Time
		if !s.health().Available {
			probe = time.After(s.probePause(probes))
		}
		select {
		case <-s.ctx.Done():
		case <-probe:
			s.mu.Lock()
			s.closed, s.wantsProbe = false, true
			s.mu.Unlock()
			probes++
			s.wake(condition, 1)
		case <-s.changed:
			if probes = 0; s.health().Available {
				s.wake(all, math.MaxInt32)
			}
		}
	}
}

func (s *station) probePause(probes int) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	backoff := s.distributor.Policy.RetryBackoff
	longest := min(backoff, longestProbePause)
	if s.probation > 0 {
		return work.Backoff(backoff, probes, costlyProbeBackoff*backoff) // time for the last one's receipt
	} else if s.unknowns > 0 {
		longest = costlyProbeBackoff * backoff
	}
	return work.Backoff(min(backoff, time.Second), probes, longest)
}
