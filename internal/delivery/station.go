package delivery

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/work"
)

// idleTimeout is how long a sender with nothing to do keeps its connection.
const idleTimeout = 30 * time.Second

// station feeds one provider's senders, which it starts as they are needed.
type station struct {
	ctx         context.Context //nolint:containedctx // the lifetime of its senders
	lasting     context.Context //nolint:containedctx // for what a shutdown lets finish
	distributor *Distributor
	route       *Route
	background  *sync.WaitGroup
	changed     chan struct{}  // an outage began or ended
	trial       sync.Mutex     // held during a call in an outage
	pace        sync.Mutex     // held while waiting for a turn
	limited     chan time.Time // when the rate limit may next have room

	mu sync.Mutex
	// lanes hold each run's share of jobs. Shares take turns, so a large one delays no other.
	lanes     [work.Lanes][][]*job
	senders   int
	connected int
	idle      []chan struct{}
	downSince time.Time
	outage    string
	// closed turns jobs away. During an outage it is lifted now and then to let some try.
	closed         bool
	wantsProbe     bool
	unknowns       int // in a row
	throttledUntil time.Time
	// probation is how many more messages must be accepted, and not failed afterwards, for an outage to end.
	probation int
	// elsewhere is the outage that another process reports, and suspension a fault that the others have yet to hear of.
	elsewhere  Health
	suspension string
}

func newStation(ctx context.Context, d *Distributor, route *Route, background *sync.WaitGroup) *station {
	return &station{ctx: ctx, lasting: context.WithoutCancel(ctx), distributor: d, route: route, background: background, changed: make(chan struct{}, 1), limited: make(chan time.Time, 1)}
}

func (s *station) push(lane work.Lane, share []*job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A campaign's chunks go one after another, so that each is soon done and the rest are left to other processes.
	if i := slices.IndexFunc(s.lanes[lane], func(queued []*job) bool { return lane == work.Campaign && queued[0].Origin == share[0].Origin }); i >= 0 {
		s.lanes[lane][i] = append(s.lanes[lane][i], share...)
	} else {
		s.lanes[lane] = append(s.lanes[lane], share)
	}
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

func (s *station) isBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hasJobs()
}

// giveBack hands every queued job to a function that must return it to its run.
func (s *station) giveBack(release func(*job)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drain(release)
}

// turnAway gives back every queued job. The caller holds mu.
func (s *station) turnAway() {
	s.drain(func(j *job) {
		if s.closed {
			j.Verdict = s.outageVerdict()
		}
		j.done()
	})
}

func (s *station) drain(release func(*job)) {
	for lane, shares := range s.lanes {
		for _, j := range slices.Concat(shares...) {
			release(j)
		}
		s.lanes[lane] = nil
	}
}

func (s *station) wake(condition string, limit int) {
	if err := s.distributor.Ready.Wake(s.ctx, condition, limit); err != nil && s.ctx.Err() == nil {
		s.distributor.Log.Warn("waiting messages could not be woken; they wake by themselves", "error", err)
	}
}

// countSession notes that a sender opened or closed a session, and returns how many are open.
func (s *station) countSession(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connected += change
	return s.connected
}
