package notify

import (
	"context"
	"time"

	"github.com/tidings/tidings/internal/work"
)

// The repair sweep's window, batch and pace.
const (
	repairWindow = 30 * 24 * time.Hour
	repairBatch  = 1000
	repairEvery  = time.Minute
	// repairLag covers a record that was stamped before a sweep and stored after it.
	repairLag = time.Minute
)

// Watermarks remembers how far each sweep has come.
type Watermarks interface {
	// Watermark returns the zero time for a sweep that never ran.
	Watermark(ctx context.Context, sweep string) (time.Time, error)
	SetWatermark(ctx context.Context, sweep string, at time.Time) error
}

// KeepRepairing runs Repair at once and then rarely, until ctx ends.
func (p *Pipeline) KeepRepairing(ctx context.Context, marks Watermarks) {
	for running := true; running; running = work.Pause(ctx, repairEvery) {
		if err := p.Repair(ctx, marks); err != nil && ctx.Err() == nil {
			p.Log.Warn("the repair sweep failed and will run again", "error", err)
		}
	}
}

// Repair gives a row to each notification whose server stopped between storing it and adding its row.
// Its caller got no 202, but the record exists and must not stay unfinished.
func (p *Pipeline) Repair(ctx context.Context, marks Watermarks) error {
	const sweep = "notifications"
	now := time.Now()
	from, err := marks.Watermark(ctx, sweep)
	if err != nil {
		return err
	}
	if oldest := now.Add(-repairWindow); from.Before(oldest) {
		from = oldest
	}
	err = p.eachUnplanned(ctx, from, now, func(unplanned []*Notification) error {
		items := make([]work.Item, len(unplanned))
		for i, n := range unplanned {
			items[i] = n.item()
		}
		return p.Ready.Add(ctx, items...)
	})
	if err != nil {
		return err
	}
	return marks.SetWatermark(ctx, sweep, now.Add(-repairLag))
}

// eachUnplanned goes in batches, which may overlap and may lack their requests.
func (p *Pipeline) eachUnplanned(ctx context.Context, from, until time.Time, take func([]*Notification) error) error {
	for {
		unplanned, err := p.Store.Unplanned(ctx, from, until, repairBatch)
		if err == nil {
			err = take(unplanned)
		}
		if err != nil || len(unplanned) < repairBatch {
			return err
		}
		if last := unplanned[repairBatch-1].CreatedAt; last.After(from) {
			from = last
		} else {
			from = from.Add(time.Millisecond)
		}
	}
}
