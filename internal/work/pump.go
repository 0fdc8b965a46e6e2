package work

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tidings/tidings/internal/key"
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
			err = cmp.Or(l.survey(ctx), l.forgetFinishedElsewhere(ctx))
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

// wanted shares the free places among the flows that are due, the least served first.
// It also returns when the next flow falls due, if that is before next.
func (l *List) wanted(now, next time.Time) (map[Flow]int, time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var taken [Lanes]int
	for flow, count := range l.outIn {
		taken[flow.Lane] += count
	}
	wanted := map[Flow]int{}
	for _, flow := range slices.SortedFunc(maps.Keys(l.due), func(a, b Flow) int { return l.outIn[a] - l.outIn[b] }) {
		if at := l.due[flow]; at.After(now) {
			next = Earlier(next, at)
			continue
		}
		limit := limits[flow.Lane]
		if room := min(limit.total-taken[flow.Lane], limit.perUnit-l.outIn[flow], limit.batch); room > 0 {
			wanted[flow] = room
			taken[flow.Lane] += room
			delete(l.due, flow)
			l.nudge() // places that this flow leaves unused go to the next
		}
	}
	return wanted, next
}

// isLarge reports whether each item of a lane is a batch of its own. A process takes those only when it can begin them,
// and not through the queue, which would give them to whoever asks first, however busy.
func (l Lane) isLarge() bool { return limits[l].batch == 1 }

func (l *List) take(ctx context.Context, wanted map[Flow]int, lease string, now, until time.Time) (items []Item, err error) {
	small, large := maps.Clone(wanted), maps.Clone(wanted)
	maps.DeleteFunc(small, func(flow Flow, _ int) bool { return flow.Lane.isLarge() })
	maps.DeleteFunc(large, func(flow Flow, _ int) bool { return !flow.Lane.isLarge() })
	if len(small) > 0 {
		items, err = l.store.Lease(ctx, small, lease, now, until)
	}
	if len(large) == 0 || len(l.handlers) == 0 || err != nil {
		return items, err
	}
	own, err := l.store.Lease(ctx, large, lease, now, until, slices.Collect(maps.Keys(l.handlers))...)
	return append(items, own...), err
}

func (l *List) handOut(ctx context.Context, wanted map[Flow]int, now time.Time, start func([]Item)) (int, error) {
	lease, until := key.New(), now.Add(l.lease)
	items, err := l.take(ctx, wanted, lease, now, until)
	if err != nil {
		return 0, err
	}
	type group struct {
		stage Stage
		lane  Lane
		alone string
	}
	groups := map[group][]Item{}
	l.mu.Lock()
	for _, item := range items {
		l.out[item.ticket()] = item.Flow
		l.outIn[item.Flow]++
		if wanted[item.Flow]--; wanted[item.Flow] == 0 {
			l.expect(item.Flow, now) // there may be more
		}
		if item.Lane.isLarge() {
			item.WaitsFor, l.working[item.ticket()] = "", &held{item: item, until: until}
			start([]Item{item})
			continue
		}
		g := group{stage: item.Stage, lane: item.Lane}
		if item.Repeats > 1 && item.WaitsFor == "" {
			g.alone = item.Key // so that one item which always fails spoils no batch
		}
		groups[g] = append(groups[g], item)
	}
	l.mu.Unlock()
	for g, members := range groups {
		for part := range slices.Chunk(members, limits[g.lane].batch) {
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
