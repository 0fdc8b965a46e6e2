package delivery

import (
	"cmp"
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
}

// start shares the jobs that may go among their stations, and returns those that need none.
func (r *run) start(stations []*station) (inApp []*job) {
	shares := map[*Route][]*job{}
	r.open.Store(1)
	for _, j := range r.jobs {
		switch {
		case !j.due || j.Verdict != Verdict{}:
		case r.unusable != nil:
			j.Verdict = Verdict{End: Failed, Reason: ReasonOf(r.unusable), Detail: r.unusable.Error()}
		case j.Composer == nil:
			j.Verdict = Verdict{End: Failed, Reason: ReasonContentMissing, Detail: "the frozen plan is missing or was erased"}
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
	switch v := j.Verdict; {
	case v.WaitsFor != "":
		return explain(v.Reason, v.Detail, v.Until)
	case !v.RestoredAt.IsZero():
		return doubt(v.RestoredAt)
	case v.Reason != "":
		return end(cmp.Or(v.End, Skipped), v.Reason, v.Detail)
	}
	return nil
}

// outcome says when the chunk needs another pass, if it does. A verdict from before the revision may have missed its wake.
func (r *run) outcome(revision int64) work.Outcome {
	var o work.Outcome
	now := time.Now()
	for _, j := range r.jobs {
		if !j.Status.Pending() {
			continue
		}
		o.At = work.Earlier(o.At, j.nextLook(now))
		switch condition := j.Verdict.WaitsFor; {
		case condition == "":
		case j.Verdict.Until.After(now) && j.revision == revision:
			if o.WaitsFor == "" {
				o.WaitsFor, o.Patient = condition, true
			}
		case o.WaitsFor == "" || o.Patient || strings.HasPrefix(condition, providerPrefix):
			// A provider comes first, since it wakes only the chunks that name it.
			o.WaitsFor, o.Patient = condition, false
		}
	}
	return o
}

// nextLook is zero for a job that waits with no known end.
func (j *job) nextLook(now time.Time) time.Time {
	switch {
	case j.Verdict.Until.After(now):
		return work.Earlier(j.Verdict.Until, j.recheckAt)
	case j.Verdict.WaitsFor != "":
		return j.recheckAt
	case j.Status == Sending:
		return work.Earlier(j.DueAt, now.Add(claimPoll))
	case j.isBackingOff(now):
		return j.DueAt
	}
	return now
}
