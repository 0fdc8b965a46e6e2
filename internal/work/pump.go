package work

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/lib/ids"
)

// Once busyBatch rows come at a time, the list lets them gather for gatherTime. Large batches cost far less for each row.
const (
	busyBatch  = 8
	gatherTime = 40 * time.Millisecond
)

// pump starts reserved items and leases due rows until ctx ends. This process tells it of its own rows at once.
// A survey finds those of other processes, and those whose lease has run out.
func (l *List) pump(ctx context.Context, start func([]Item)) {
	surveyEvery := l.lease / 5
	timer := time.NewTimer(0)
	defer timer.Stop()
	var nextSurvey time.Time
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-l.poke:
		}
		begun, handled := l.takeBegun()
		for _, items := range begun {
			start(items)
		}
		var err error
		if !time.Now().Before(nextSurvey) {
			nextSurvey = time.Now().Add(surveyEvery)
			err = l.survey(ctx)
			if err == nil {
				err = l.forgetFinishedElsewhere(ctx)
			}
		}
		now := time.Now()
		wanted, next := l.wanted(now, nextSurvey)
		if err == nil && len(wanted) > 0 {
			var leased int
			leased, err = l.handOut(ctx, wanted, now, start)
			handled += leased
		}
		if handled >= busyBatch && handled < limits[Transactional].batch {
			Pause(ctx, gatherTime)
		}
		if err != nil && ctx.Err() == nil {
			if !failing {
				l.log.Error("the ready list cannot be read; work resumes when it can", "error", err)
			}
			Pause(ctx, surveyEvery)
		}
		failing = err != nil
		timer.Reset(time.Until(next))
	}
}

func (l *List) survey(ctx context.Context) error {
	earliest, err := l.store.Survey(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	for flow, at := range earliest {
		l.expect(flow, at)
	}
	maps.DeleteFunc(l.served, func(flow Flow, _ time.Time) bool { return earliest[flow].IsZero() })
	return err
}

// forgetFinishedElsewhere frees the places of items that another process finished, or that the queue lost.
func (l *List) forgetFinishedElsewhere(ctx context.Context) error {
	var away []ticket
	var keys []string
	l.mu.Lock()
	for t := range l.out {
		if l.working[t] == nil {
			away, keys = append(away, t), append(keys, t.key)
		}
	}
	l.mu.Unlock()
	if len(away) == 0 {
		return nil
	}
	leases, err := l.store.Leases(ctx, keys, time.Now())
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range away {
		if leases[t.key] != t.lease {
			l.release(t)
		}
	}
	return nil
}

// isDirect reports whether a process takes a flow's items only to work on them itself.
// The queue would give them to whoever asks first, however busy.
func (f Flow) isDirect() bool { return f.Lane.isLarge() || f.Line != "" }

func (l *List) take(
	ctx context.Context,
	wanted map[Flow]int,
	lease string,
	now, until time.Time,
) (items []Item, err error) {
	queued, direct := map[Flow]int{}, map[Flow]int{}
	for flow, count := range wanted {
		switch {
		case !flow.isDirect():
			queued[flow] = count
		case flow.Lane.isLarge() || l.handlers[Deliver] != nil: // small items stand in line for no other stage
			direct[flow] = count
		}
	}
	if len(queued) > 0 {
		items, err = l.store.Lease(ctx, queued, lease, now, until)
	}
	if len(direct) == 0 || len(l.handlers) == 0 || err != nil {
		return items, err
	}
	own, err := l.store.Lease(ctx, direct, lease, now, until, slices.Collect(maps.Keys(l.handlers))...)
	return append(items, own...), err
}

func (l *List) handOut(ctx context.Context, wanted map[Flow]int, now time.Time, start func([]Item)) (int, error) {
	lease, until := ids.New(), now.Add(l.lease)
	items, err := l.take(ctx, wanted, lease, now, until)
	if err != nil {
		return 0, err
	}
	type group struct {
		stage  Stage
		lane   Lane
		direct bool
		alone  string
	}
	groups := map[group][]Item{}
	l.mu.Lock()
	for _, item := range items {
		l.occupy(item)
		l.served[item.Flow] = now
		wanted[item.Flow]--
		if wanted[item.Flow] == 0 {
			l.expect(item.Flow, now) // there may be more
		}
		g := group{stage: item.Stage, lane: item.Lane, direct: item.isDirect()}
		if item.Repeats > 1 && item.WaitsFor == "" {
			g.alone = item.Key // so that one item which always fails spoils no batch
		}
		if g.direct {
			item.WaitsFor = ""
			l.working[item.ticket()] = &held{item: item, until: until}
		}
		groups[g] = append(groups[g], item)
	}
	l.mu.Unlock()
	for g, members := range groups {
		if !g.direct {
			continue
		}
		for part := range slices.Chunk(members, limits[g.lane].batch) {
			start(part)
		}
		delete(groups, g)
	}
	for g, members := range groups {
		for part := range slices.Chunk(members, limits[g.lane].batch) {
			// An ample batch comes of a backlog, which the other processes find by themselves.
			if l.handlers[g.stage] != nil && len(part) > Few {
				start(l.keep(part, until))
				continue
			}
			body, err := json.Marshal(batch{Lease: lease, Until: until, Items: part})
			if err == nil {
				err = l.queue.Send(ctx, string(g.stage), body)
			}
			if err != nil {
				return 0, err
			}
		}
	}
	return len(items), nil
}

// keep takes leased items for this process's handlers, without the queue.
func (l *List) keep(items []Item, until time.Time) []Item {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := range items {
		items[i].WaitsFor = ""
		l.working[items[i].ticket()] = &held{item: items[i], until: until}
	}
	return items
}
