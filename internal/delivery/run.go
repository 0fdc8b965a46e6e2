package delivery

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidings/tidings/internal/content"
	"github.com/tidings/tidings/internal/work"
)

const (
	// busyPause is the wait of an item whose chunk this process is already delivering.
	busyPause = 250 * time.Millisecond
	// recountEvery is how far the counts of a chunk that is being sent may lag.
	recountEvery = time.Second
	// claimPoll is how often a message claimed elsewhere is looked at, as its holder may leave it to be retried.
	claimPoll = 5 * time.Second
)

// run is one pass over a chunk's pending messages.
type run struct {
	item     work.Item
	composer *content.Composer // nil when the content cannot be used
	unusable error
	jobs     []*job
	finished chan<- *run
	open     atomic.Int64

	failOnce sync.Once
	err      error
}

// job is one message of a run. From start until done it belongs to a station.
type job struct {
	Candidate
	run *run
	due bool
	// revision is the one under which the gates were asked.
	revision int64
	// failure is why the message can never be sent.
	failure Verdict
}

// start shares the jobs that may go among their stations, and returns those that need none.
func (r *run) start(stations []*station) (inApp []*job) {
	shares := map[*Route][]*job{}
	r.open.Store(1)
	for _, j := range r.jobs {
		switch {
		case !j.due || j.Verdict != Verdict{}:
		case r.unusable != nil:
			j.failure = Verdict{Reason: ReasonOf(r.unusable), Detail: r.unusable.Error()}
		case r.composer == nil || j.Position >= len(r.composer.Targets) || r.composer.Targets[j.Position].Erased:
			j.failure = Verdict{Reason: ReasonContentMissing, Detail: "the frozen plan is missing or was erased"}
		default:
			shares[j.Route] = append(shares[j.Route], j)
			r.open.Add(1)
		}
	}
	for _, s := range stations {
		if share := shares[s.route]; share != nil {
			s.push(r.item.Lane, share)
		}
	}
	r.release()
	return shares[nil]
}

func (r *run) release() {
	if r.open.Add(-1) == 0 {
		r.finished <- r
	}
}

// done gives the job back to its run.
func (j *job) done() { j.run.release() }

// abandon gives the job back after a fault of ours, which makes the run repeat.
func (j *job) abandon(err error) {
	j.run.failOnce.Do(func() { j.run.err = err })
	j.done()
}

// conclusion returns what remains to be recorded about a job, or nil.
func (j *job) conclusion() transition {
	switch {
	case j.failure.Reason != "":
		return end(Failed, j.failure.Reason, j.failure.Detail)
	case j.Verdict.WaitsFor != "":
		return explain(j.Verdict.Reason, j.Verdict.Detail)
	case !j.Verdict.RestoredAt.IsZero():
		return doubt(j.Verdict.RestoredAt)
	case j.Verdict.Cancel:
		return end(Cancelled, j.Verdict.Reason, j.Verdict.Detail)
	case j.Verdict.Reason != "":
		return end(Skipped, j.Verdict.Reason, j.Verdict.Detail)
	}
	return nil
}

// outcome says when the chunk needs another pass, if it does.
func (r *run) outcome() work.Outcome {
	var o work.Outcome
	now := time.Now()
	for _, j := range r.jobs {
		if !j.Status.Pending() {
			continue
		}
		if condition := j.Verdict.WaitsFor; condition != "" {
			// An outage comes first, since its end wakes only the chunks that name it.
			if o.WaitsFor == "" || strings.HasPrefix(condition, outagePrefix) {
				o.WaitsFor = condition
			}
			continue
		}
		at := j.DueAt
		if at.IsZero() {
			at = now
		} else if j.Status == Sending && at.Sub(now) > claimPoll {
			at = now.Add(claimPoll)
		}
		if o.At.IsZero() || at.Before(o.At) {
			o.At = at
		}
	}
	return o
}
