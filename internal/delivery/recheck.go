package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/lib/panics"
)

// askAgain puts jobs of one dispatch through the gates once more, if anything has changed since.
func (d *Distributor) askAgain(ctx context.Context, jobs []*job) error {
	if !slices.ContainsFunc(jobs, d.isOutdated) {
		return lookAgain(ctx, jobs)
	}
	return d.askGates(ctx, jobs)
}

// isOutdated reports whether a gate might now answer differently.
func (d *Distributor) isOutdated(j *job) bool {
	return d.isTouched(j) || j.isDueForRecheck(time.Now())
}

// isTouched reports whether anything that may concern a job has changed since the gates were asked.
func (d *Distributor) isTouched(j *job) bool {
	return j.revision != d.Changes.Latest() && d.Changes.Touch(j.revision, j.Recipient, j.Channel.Fold(j.Address))
}

func (d *Distributor) askGates(ctx context.Context, jobs []*job) error {
	candidates := make([]*gate.Candidate, len(jobs))
	for i, j := range jobs {
		candidates[i] = &j.Candidate
		j.NextCheck = time.Time{}
		j.Rechecked = true
	}
	return panics.Catch(func() error { return gate.Ask(ctx, d.Gates, candidates) })
}

// askAgain is the distributor's, for one job. The senders ask together: one change of a setting outdates every job that
// waits, and asking about each alone would cost more than sending it.
func (s *station) askAgain(j *job) error {
	if !s.distributor.isOutdated(j) {
		return lookAgain(s.ctx, []*job{j})
	}
	return s.rechecks.Do(j, func(jobs []*job, _ func()) error { return s.distributor.askGates(s.ctx, jobs) })
}

func lookAgain(ctx context.Context, jobs []*job) error {
	for _, j := range jobs {
		if j.LastLook == nil || j.Verdict.Reason != "" {
			continue
		}
		verdict, err := j.LastLook(ctx)
		if err != nil {
			return err
		}
		j.Verdict = verdict
	}
	return nil
}
