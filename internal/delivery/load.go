package delivery

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tidings/tidings/internal/gate"
	"github.com/tidings/tidings/internal/lib/clock"
	"github.com/tidings/tidings/internal/lib/panics"
	"github.com/tidings/tidings/internal/message"
	"github.com/tidings/tidings/internal/plan"
)

// load gives each run its content and pending messages, and makes the delayed checks that are due.
func (d *Distributor) load(ctx context.Context, runs map[pass]*run) error {
	pending, err := d.pendingOf(ctx, runs)
	if err != nil {
		return err
	}
	var ids []string
	for p, r := range runs {
		if _, carried := r.item.Carried.(message.Fresh); !carried {
			ids = append(ids, p.chunk)
		}
	}
	chunks, err := d.Content.Chunks(ctx, ids)
	if err != nil {
		return err
	}
	var stale []*job
	now := clock.Now()
	for p, r := range runs {
		if err := d.compose(ctx, r, chunks[p.chunk]); err != nil {
			return err
		}
		slices.SortStableFunc(pending[p], func(a, b *message.Message) int { return a.Position - b.Position })
		for _, m := range pending[p] {
			j := &job{run: r, Candidate: gate.CandidateOf(m, r.composer)}
			r.jobs = append(r.jobs, j)
			if m.Status == message.Sending && !m.DueAt.After(now) {
				stale = append(stale, j)
			}
		}
	}
	return d.checkStale(ctx, stale)
}

// compose gives a run the composer of its chunk, or the reason why there can be none.
func (d *Distributor) compose(ctx context.Context, r *run, chunk *plan.Chunk) (err error) {
	d.Content.Release(r.item.Subject)
	if made, carried := r.item.Carried.(message.Fresh); carried {
		r.composer = made.Composer
		return nil
	}
	if chunk == nil {
		return nil
	}
	r.composer, err = d.Content.Composer(ctx, d.Catalog, chunk)
	if message.ReasonOf(err) != "" {
		r.unusable = err
		return nil
	}
	return err
}

// checkStale makes the delayed checks. Each SMS may cost a call to its provider, so past a few they wait for the next pass.
func (d *Distributor) checkStale(ctx context.Context, jobs []*job) error {
	const maxInquiries = 32
	var checks []*message.Step
	var inquiries errgroup.Group
	asked := 0
	for _, j := range jobs {
		composer := j.run.composer
		if j.Channel.IsBilled() {
			asked++
			if asked > maxInquiries {
				continue
			}
			var sent plan.Rendered
			if j.Composer != nil {
				sent, _ = composer.Render(j.Position, j.Channel) // without its text, only the ledger is asked
			}
			inquiries.Go(func() error {
				return panics.Catch(func() error { return d.Tracker.SeekEvidence(ctx, j.Message, sent.Text) })
			})
		}
		checks = append(
			checks,
			&message.Step{
				Message: j.Message,
				Apply:   message.Check(composer != nil && composer.Kit.Type.OnUncertain != "hold"),
			},
		)
	}
	if err := inquiries.Wait(); err != nil {
		return err
	}
	return message.CommitInBatches(ctx, d.Store, checks)
}

// pendingOf reads the messages that the generator did not hand over. One that is stale loses its claim.
func (d *Distributor) pendingOf(ctx context.Context, runs map[pass]*run) (map[pass][]*message.Message, error) {
	pending := make(map[pass][]*message.Message, len(runs))
	unread := map[string][]pass{}
	for p, r := range runs {
		if made, carried := r.item.Carried.(message.Fresh); carried {
			pending[p] = slices.DeleteFunc(made.Messages, func(m *message.Message) bool { return !m.Status.Pending() })
		} else {
			unread[p.chunk] = append(unread[p.chunk], p)
		}
	}
	if len(unread) == 0 {
		return pending, nil
	}
	stored, err := d.Store.Pending(ctx, slices.Collect(maps.Keys(unread)))
	for _, m := range stored {
		for _, p := range unread[m.Chunk()] {
			if m.StandsIn(p.line) {
				pending[p] = append(pending[p], new(*m)) // a row in no line may have it too
			}
		}
	}
	return pending, err
}
