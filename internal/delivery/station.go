package delivery

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/work"
)

const (
	outagePrefix = "provider:"
	// idleTimeout is how long a sender with nothing to do keeps its connection.
	idleTimeout = 30 * time.Second
	// longestProbePause bounds how late the end of an outage is noticed.
	longestProbePause = 8 * time.Second
)

// station feeds one provider's senders, which it starts as they are needed.
type station struct {
	ctx         context.Context //nolint:containedctx // the lifetime of its senders
	distributor *Distributor
	route       *Route
	background  *sync.WaitGroup
	changed     chan struct{} // an outage began or ended

	mu sync.Mutex
	// lanes hold each run's share of jobs. Shares take turns, so a large one delays no other.
	lanes     [work.Lanes][][]*job
	senders   int
	connected int
	idle      []chan struct{}
	downSince time.Time
	outage    string
	// closed turns jobs away. During an outage it is lifted now and then to let some try.
	closed bool
}

func newStation(ctx context.Context, d *Distributor, route *Route, background *sync.WaitGroup) *station {
	return &station{ctx: ctx, distributor: d, route: route, background: background, changed: make(chan struct{}, 1)}
}

func (s *station) push(lane work.Lane, share []*job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lanes[lane] = append(s.lanes[lane], share)
	if s.closed || s.ctx.Err() != nil {
		s.turnAway()
		return
	}
	for range share {
		if last := len(s.idle) - 1; last >= 0 {
			close(s.idle[last]) // the latest to rest, so that spare connections can time out
			s.idle = s.idle[:last]
		} else if s.senders < s.route.Concurrency {
			s.senders++
			s.background.Go((&sender{station: s}).work)
		} else {
			break
		}
	}
}

// take returns the next job, or nil when there is none or the server is stopping.
func (s *station) take() *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		s.turnAway()
	}
	for lane, shares := range s.lanes {
		if len(shares) == 0 {
			continue
		}
		share := shares[0]
		shares[0], s.lanes[lane] = nil, shares[1:]
		if len(share) > 1 {
			s.lanes[lane] = append(s.lanes[lane], share[1:])
		}
		return share[0]
	}
	return nil
}

// rest waits for work. When it reports false, the sender has been struck off and must end.
func (s *station) rest() bool {
	wake := make(chan struct{})
	s.mu.Lock()
	if s.hasJobs() {
		s.mu.Unlock()
		return true
	}
	s.idle = append(s.idle, wake)
	s.mu.Unlock()
	select {
	case <-wake:
		return true
	case <-time.After(idleTimeout):
	case <-s.ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.idle, wake)
	if i < 0 {
		return true // woken meanwhile
	}
	s.idle = slices.Delete(s.idle, i, i+1)
	s.senders--
	return false
}

func (s *station) hasJobs() bool {
	return slices.ContainsFunc(s.lanes[:], func(shares [][]*job) bool { return len(shares) > 0 })
}

// turnAway gives back every queued job. The caller holds mu.
func (s *station) turnAway() {
	for lane, shares := range s.lanes {
		for _, j := range slices.Concat(shares...) {
			if s.closed {
				j.Verdict = s.outageVerdict()
			}
			j.done()
		}
		s.lanes[lane] = nil
	}
}

// outageVerdict leaves out the cause, which may name a host or another business unit's address.
func (s *station) outageVerdict() Verdict {
	return Verdict{Reason: ReasonProviderDown, Detail: s.route.Name + " is unavailable; the log and /v1/providers say why", WaitsFor: outagePrefix + s.route.Name}
}

// countSession notes that a sender opened or closed a session, and returns how many are open.
func (s *station) countSession(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connected += change
	return s.connected
}

// reportOutage holds all of the provider's messages, and returns the verdict that they get.
func (s *station) reportOutage(detail string) Verdict {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outage, s.closed = detail, true; s.downSince.IsZero() {
		s.downSince = Now()
		s.distributor.Log.Error("provider is unavailable; its messages wait", "provider", s.route.Name, "cause", detail)
		s.signal()
	}
	s.turnAway()
	return s.outageVerdict()
}

// reportAnswer notes that the provider dealt with a message, which ends an outage.
func (s *station) reportAnswer() {
	s.mu.Lock()
	defer s.mu.Unlock()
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
	backoff := s.distributor.Policy.RetryBackoff
	wake := func(limit int) {
		if err := s.distributor.Ready.Wake(s.ctx, outagePrefix+s.route.Name, limit); err != nil && s.ctx.Err() == nil {
			s.distributor.Log.Warn("waiting messages could not be woken; they wake by themselves", "error", err)
		}
	}
	for probes := 0; s.ctx.Err() == nil; {
		var probe <-chan time.Time
		if !s.health().Available {
			probe = time.After(work.Backoff(min(backoff, time.Second), probes, min(backoff, longestProbePause)))
		}
		select {
		case <-s.ctx.Done():
		case <-probe:
			s.mu.Lock()
			s.closed = false
			s.mu.Unlock()
			probes++
			wake(1)
		case <-s.changed:
			if probes = 0; s.health().Available {
				wake(math.MaxInt32)
			}
		}
	}
}

func (s *station) health() Health {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Health{
		Name: s.route.Name, Kind: s.route.Kind, Channels: s.route.Channels, BusinessUnits: s.route.BusinessUnits,
		Available: s.downSince.IsZero(), DownSince: s.downSince, Detail: s.outage,
	}
}
