package delivery

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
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
	composer *plan.Composer // nil when the content cannot be used
	unusable error
	jobs     []*job
	finished chan<- *run
	// place is when the row fell due, which is its place in its flow.
	place time.Time
	// split says that rows in its lines take over from its own.
	split bool
	// leaveLines frees the places that it has taken in lines, if any.
	leaveLines func()
	// wanted says that another row waits to have a pass over the chunk.
	wanted atomic.Bool
	open   atomic.Int64

	failOnce sync.Once
	err      error
}

// job is one message of a run. From start until done it belongs to a station.
type job struct {
	gate.Candidate
	run *run
	due bool
	// revision is the one under which the gates were asked.
	revision int64
	// queuedAt is zero unless it is in a station's queue. While it is, the station's lock guards the job.
	queuedAt  time.Time
	explained bool
	// keepsPlace marks one that was recalled from the queue.
	keepsPlace bool
}

func (j *job) mayGo() bool { return j.due && j.Verdict == gate.Verdict{} }

func (j *job) goesToInbox() bool { return j.mayGo() && j.Route == nil }

func (j *job) isDueForRecheck(now time.Time) bool {
	return !j.NextCheck.IsZero() && !j.NextCheck.After(now)
}

// leaveRun gives the job back, and returns a copy to go on with.
func (j *job) leaveRun() *job {
	alone := &job{Candidate: j.Candidate}
	alone.Message = new(*j.Message)
	j.done()
	return alone
}

// start shares a run's jobs that may go among their stations, and returns those that need none.
func (d *Distributor) start(r *run) (inApp []*job) {
	shares := map[*station][]*job{}
	for _, j := range r.jobs {
		switch {
		case j.Verdict.Reason == message.ReasonHeld && j.Route != nil && j == r.jobs[0]:
			d.stationOf(j.Route, j.Room()).noteWithheld()
		case !j.mayGo():
		case r.unusable != nil:
			j.Verdict = gate.Verdict{End: message.Failed, Reason: message.ReasonOf(r.unusable), Detail: r.unusable.Error()}
		case j.Composer == nil:
			j.Verdict = gate.Verdict{
				End:    message.Failed,
				Reason: message.ReasonContentMissing,
				Detail: "the frozen plan is missing or was erased",
			}
		case j.Route == nil:
			inApp = append(inApp, j)
		default:
			s := d.stationOf(j.Route, j.Room())
			shares[s] = append(shares[s], j)
		}
	}
	r.split = !d.stepIntoLines(r, shares)
	r.open.Store(int64(1 + len(inApp)))
	for s, share := range shares {
		if r.split {
			verdict := s.lineVerdict(share[0])
			for _, j := range share {
				j.Verdict = verdict
			}
			continue
		}
		r.open.Add(int64(len(share)))
		s.push(share)
	}
	r.release()
	return inApp
}

func (r *run) release() {
	if r.open.Add(-1) == 0 {
		r.finished <- r
	}
}

// done gives the job back to its run.
func (j *job) done() {
	if j.run != nil {
		j.run.release()
	}
}

// abandon gives the job back after a fault of ours, which makes the run repeat.
func (j *job) abandon(err error) {
	if j.run != nil {
		j.run.failOnce.Do(func() { j.run.err = err })
	}
	j.done()
}

// conclusion returns what remains to be recorded about a job, or nil.
func (j *job) conclusion() message.Transition {
	switch v := j.Verdict; {
	case v.WaitsFor != "":
		return message.Explain(v.Reason, v.Detail, v.Until)
	case !v.RestoredAt.IsZero():
		return message.Doubt(v.RestoredAt)
	case v.Reason != "":
		return message.End(cmp.Or(v.End, message.Skipped), v.Reason, v.Detail)
	}
	return nil
}

// outcome says when the chunk needs another pass, if it does. A verdict from before a change may have missed its wake.
func (r *run) outcome(isTouched func(*job) bool) work.Outcome {
	var o work.Outcome
	if r.split {
		return o
	}
	now := time.Now()
	for _, j := range r.jobs {
		if !j.Status.Pending() {
			continue
		}
		o.At = work.Earlier(o.At, j.nextLook(now))
		switch condition := j.Verdict.WaitsFor; {
		case condition == "":
		case (j.Verdict.Until.After(now) || condition == gate.HoldLifted) && !isTouched(j):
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
		return work.Earlier(j.Verdict.Until, j.NextCheck)
	case j.Verdict.WaitsFor != "":
		return j.NextCheck
	case j.Status == message.Sending:
		return work.Earlier(j.DueAt, now.Add(claimPoll))
	case j.IsBackingOff(now):
		return j.DueAt
	case j.keepsPlace:
		return j.run.place
	}
	return now
}
