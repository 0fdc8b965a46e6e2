package delivery

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/tidings/tidings/internal/lib/gather"
	"github.com/tidings/tidings/internal/provider"
)

// idleTimeout is how long a sender with nothing to do keeps its connection.
const idleTimeout = 30 * time.Second

// station feeds the senders of one provider, or of one room at a provider, and starts them as they are needed.
type station struct {
	ctx         context.Context //nolint:containedctx // the lifetime of its senders
	lasting     context.Context //nolint:containedctx // for what a shutdown lets finish
	stop        context.CancelFunc
	distributor *Distributor
	route       *provider.Route
	room        string
	pace        sync.Mutex    // held while waiting for a turn
	nudged      chan struct{} // whoever waits for a turn should look again
	rechecks    gather.Batches[*job]

	mu    sync.Mutex
	queue queue
	// behind has an entry for each address of a scattered provider that is being called, with the jobs that are next.
	behind   map[string]*addressQueue
	attended bool
	senders  int
	busy     int
	sessions int
	idle     []chan struct{}
	// nextTurn is when a rate limit that is used up will have room.
	nextTurn time.Time
	// turns are the times of those that were lately given.
	turns []time.Time
	brake brake
	// urgentAt is when an urgent job last came.
	urgentAt time.Time
	stalls
	outages
	streaks  streaks
	activity activity
}

// name is for people.
func (s *station) name() string {
	if s.room != "" {
		return "the room " + s.room + " of " + s.route.Name
	}
	return s.route.Name
}

// push takes jobs of one run, and gives back those that an outage bars.
func (s *station) push(jobs []*job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.current) > 0 {
		// Any of them may be the probe, so that a stretch of bad addresses is not tried one by one.
		rand.Shuffle(len(jobs), func(a, b int) { jobs[a], jobs[b] = jobs[b], jobs[a] })
		jobs = slices.DeleteFunc(jobs, s.turnAway)
		slices.SortFunc(jobs, func(a, b *job) int { return a.Position - b.Position })
	}
	s.enqueue(jobs)
}

// enqueue needs mu.
func (s *station) enqueue(jobs []*job) {
	if s.ctx.Err() != nil {
		giveBack(jobs)
		return
	}
	if len(jobs) == 0 {
		return
	}
	now := time.Now()
	for _, j := range jobs {
		j.queuedAt = now
	}
	if jobs[0].IsUrgent() {
		s.urgentAt = now
		signal(s.nudged)
	}
	s.queue.push(jobs)
	s.staff(len(jobs))
	if !s.attended {
		s.attended = true
		s.distributor.background.Go(s.attend)
	}
}

// staff wakes or starts up to so many senders. It needs mu.
func (s *station) staff(count int) {
	for range min(count, s.queue.size) {
		if last := len(s.idle) - 1; last >= 0 {
			close(s.idle[last]) // the latest to rest, so that spare connections can time out
			s.idle = s.idle[:last]
		} else if s.senders < s.mostSenders() {
			s.senders++
			s.distributor.background.Go((&sender{station: s}).work)
		} else {
			return
		}
	}
}

// take returns the next job, or nil when there is none or the server is stopping. The caller must call finish.
func (s *station) take() *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		giveBack(s.queue.remove(everyJob))
	}
	for s.busy < s.mostSenders() {
		j := s.queue.pop()
		if j == nil {
			break
		}
		j.queuedAt = time.Time{}
		if s.takeAddress(j) {
			s.busy++
			return j
		}
	}
	return nil
}

// finish says that the sender is done with a job's address.
func (s *station) finish(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy--
	s.freeAddress(address)
}

// rest waits for work. When it reports false, the sender has been struck off and must end.
func (s *station) rest() bool {
	wake := make(chan struct{})
	s.mu.Lock()
	if s.senders > s.mostSenders() {
		s.senders--
		s.mu.Unlock()
		return false
	}
	if s.queue.size > 0 {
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

// isPrompt reports whether so many more jobs would soon be done.
func (s *station) isPrompt(more int) bool {
	const rounds = 4
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.route.IsPaced() {
		return false
	}
	return s.queue.size+more <= rounds*s.route.Concurrency
}

// takeOut returns the queued jobs that match.
func (s *station) takeOut(matches func(*job) bool) []*job {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.queue.remove(matches)
}

func everyJob(*job) bool { return true }

func giveBack(jobs []*job) {
	for _, j := range jobs {
		j.done()
	}
}

func signal(waiting chan struct{}) {
	select {
	case waiting <- struct{}{}:
	default:
	}
}

// countSession notes that a sender opened or closed a session, and returns how many are open.
func (s *station) countSession(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions += change
	return s.sessions
}
