package delivery

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tidings/tidings/internal/catalog"
	"github.com/tidings/tidings/internal/clock"
	"github.com/tidings/tidings/internal/content"
)

// load gives each run its content and pending messages, and makes the delayed checks that are due.
func (d *Distributor) load(ctx context.Context, runs map[string]*run) error {
	pending, err := d.pendingOf(ctx, runs)
	if err != nil {
		return err
	}
	ids := slices.Collect(maps.Keys(runs))
	chunks, err := d.Content.Chunks(ctx, ids)
	if err != nil {
		return err
	}
	for id, chunk := range chunks {
		d.Content.Release(id)
		if runs[id].composer, err = d.Content.Composer(ctx, d.Catalog, chunk); ReasonOf(err) != "" {
			runs[id].unusable = err
		} else if err != nil {
			return err
		}
	}
	slices.SortStableFunc(pending, func(a, b *Message) int { return a.Position - b.Position })
	var stale []*job
	now := clock.Now()
	for _, m := range pending {
		r := runs[m.Chunk()]
		j := &job{run: r, Candidate: candidateOf(m, r.composer)}
		if r.jobs = append(r.jobs, j); m.Status == Sending && !m.DueAt.After(now) {
			stale = append(stale, j)
		}
	}
	return d.checkStale(ctx, stale)
}

// checkStale makes the delayed checks. Each SMS may cost a call to its provider, so past a few they wait for the next pass.
func (d *Distributor) checkStale(ctx context.Context, jobs []*job) error {
	const maxInquiries = 32
	var checks []*step
	var inquiries errgroup.Group
	asked := 0
	for _, j := range jobs {
		composer := j.run.composer
		if j.Channel == catalog.SMS {
			if asked++; asked > maxInquiries {
				continue
			}
			var sent content.Rendered
			if j.Composer != nil {
				sent, _ = composer.Render(j.Position, j.Channel) // without its text, only the ledger is asked
			}
			inquiries.Go(func() error { return d.Tracker.seekEvidence(ctx, j.Message, sent.Text) })
		}
		checks = append(checks, &step{message: j.Message, apply: check(composer != nil && composer.Kit.Type.OnUncertain != "hold")})
	}
	if err := inquiries.Wait(); err != nil {
		return err
	}
	return commitInBatches(ctx, d.Store, checks)
}

// pendingOf reads the messages that the generator did not hand over. One that is stale loses its claim.
func (d *Distributor) pendingOf(ctx context.Context, runs map[string]*run) ([]*Message, error) {
	var pending []*Message
	var unread []string
	for id, r := range runs {
		if made, carried := r.item.Carried.([]*Message); carried {
			pending = append(pending, slices.DeleteFunc(made, func(m *Message) bool { return !m.Status.Pending() })...)
		} else {
			unread = append(unread, id)
		}
	}
	if unread == nil {
		return pending, nil
	}
	stored, err := d.Store.Pending(ctx, unread)
	return append(pending, stored...), err
}
